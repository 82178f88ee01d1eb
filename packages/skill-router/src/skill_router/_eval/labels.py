"""Read a file of labelled prompts."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from typesafe_client import InputError
from typesafe_client.kit.tables import Row, Table, find_column

MAX_ROWS = 100_000
_NO_SKILL = ("", "null", "none", "-")


class Labelled(NamedTuple):
    line: int
    text: str
    right: tuple[str, ...]  # the gold skill, then any that are as good; none if no skill fits


def read_labels(path: Path, names: Iterable[str]) -> tuple[list[Labelled], list[Labelled]]:
    """The rows, and apart from them those whose skills are not among `names`. Raises InputError."""
    known = set(names)
    by_case = {name.casefold(): name for name in known}
    is_table = path.suffix.lower() in (".csv", ".tsv", ".tab")
    usable: list[Labelled] = []
    strange: list[Labelled] = []
    for row in Table(path, ["text"], format="csv" if is_table else "jsonl"):
        if len(usable) + len(strange) == MAX_ROWS:
            raise InputError(f"{path} has more than the limit of {MAX_ROWS:,} rows")
        try:
            text, given = _cells(row)
        except InputError as error:
            raise InputError(f"{path}, line {row.line}: {error}") from None
        named = [name if name in known else by_case.get(name.casefold(), name) for name in given]
        if named[0] not in known and named[0].casefold() in _NO_SKILL:
            usable.append(Labelled(row.line, text, ()))
        elif right := tuple(name for name in named if name in known):
            usable.append(Labelled(row.line, text, right))
        else:
            strange.append(Labelled(row.line, text, (named[0],)))
    if not usable:
        why = "no row names a skill in the roster" if strange else "it has no rows"
        raise InputError(f"{path} can't be measured: {why}")
    return usable, strange


def _cells(row: Row) -> tuple[str, list[str]]:
    text, gold, also = row.get("text"), row.get("gold"), row.get("also") or []
    if absent := [name for name in ("text", "gold") if find_column(row.cells, name) is None]:
        raise InputError(f'it needs a column "{absent[0]}", and has: {", ".join(row.cells):.200}')
    if not isinstance(text, str) or not text.strip():
        raise InputError('"text" must hold the prompt')
    if not isinstance(gold, str | None):
        raise InputError('"gold" must hold a skill\'s name, or be empty or null where none fits')
    also = re.split(r"[,;|]", also) if isinstance(also, str) else also
    if not isinstance(also, list) or not all(isinstance(name, str) for name in also):
        raise InputError('"also" must list skills\' names')
    return text, [name.strip() for name in (gold or "", *also)]
