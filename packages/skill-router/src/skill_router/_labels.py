"""Read a file of labelled prompts, for `eval` and `teach --from`."""

import re
from typing import NamedTuple

from typesafe_client import InputError
from typesafe_client.kit.tables import Row, Table, find_column

from ._discovery import Roster

MAX_ROWS = 200_000
_NO_SKILL = ("", "null", "none", "-")


class Labelled(NamedTuple):
    """A prompt, and the skills that fit it.

    Attributes:
        line: where it is in its file.
        text: the prompt.
        right: the `gold` skill, then those in `also`; empty if it needs no skill.
    """

    line: int
    text: str
    right: tuple[str, ...]

    @property
    def gold(self) -> str | None:
        """The skill that fits best, if any does."""
        return self.right[0] if self.right else None


def read_labels(table: Table, roster: Roster) -> tuple[list[Labelled], dict[int, str]]:
    """The rows of `table`, and by line why one was left out. Raises InputError.

    Skills get the names by which `roster` routes to them.
    """
    exact = {skill.name: roster.twins.get(skill.name, skill.name) for skill in roster.skills}
    names = {name.casefold(): routed for name, routed in exact.items()} | exact
    rows: list[Labelled] = []
    left_out: dict[int, str] = {}
    for row in table:
        if list(row.cells) == ["version"]:  # The first line of someone's taught examples.
            continue
        if len(rows) + len(left_out) == MAX_ROWS:
            raise InputError(f"{table.name} has more than the limit of {MAX_ROWS:,} rows")
        try:
            text, given = _cells(row)
        except InputError as error:
            raise InputError(f"{table.name}, line {row.line}: {error}") from None
        found = [names.get(name) or names.get(name.casefold()) for name in given]
        if not found[0] and given[0].casefold() in _NO_SKILL:
            rows.append(Labelled(row.line, text, ()))
        elif right := tuple(dict.fromkeys(filter(None, found))):
            rows.append(Labelled(row.line, text, right))
        else:
            left_out[row.line] = f"{given[0]} is not in the roster"
    if not rows:
        why = "no row names a skill in the roster" if left_out else "it has no rows"
        raise InputError(f"{table.name} can't be used: {why}")
    return rows, left_out


def _cells(row: Row) -> tuple[str, list[str]]:
    """The prompt, and the names in `gold` and `also`."""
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
    return text.replace("\r\n", "\n").strip(), [name.strip() for name in (gold or "", *also)]
