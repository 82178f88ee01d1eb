"""Create or update a definition, keeping what is not given, comments included."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from typesafe_client import InputError
from typesafe_client.kit import schemas
from typesafe_client.kit.files import read_text, write_whole
from typesafe_client.kit.settings import MAX_BYTES

from . import _patterns, _sources
from ._advice import advice
from ._definition import KINDS, ON_DISK, SEAL, Definition, kind_of, parse, seal_of, validate
from ._errors import GateError
from ._sources import ignore
from ._storage import Store

VERSION = 1


@dataclass(frozen=True)
class Defined:
    """What came of `Gates.define`.

    Attributes:
        path: the definition's file.
        warnings: a sentence for each thing that will not work as the user may expect.
    """

    path: Path
    warnings: tuple[str, ...]


def define(
    store: Store,
    settings: Mapping[str, Any],
    sources: Sequence[Mapping[str, Any]],
    *,
    clear: Collection[str] = (),
    written_by_job: Collection[str] = (),
    by_model: bool = False,
) -> Defined:
    """Do as `Gates.define` says. With `by_model`, seal the gate as one that a model may change."""
    path = store.definition
    document, where = _read(path), f"gate {path.stem}"
    given = [{key: _plain(value) for key, value in entry.items()} for entry in sources]
    if given:
        validate({"sources": given}, where)
    warnings = [text for entry in given for text in _sources.kind(kind_of(entry)).prepare(entry)]

    _check_clear(clear)
    for name in (*clear, SEAL):
        document.pop(name, None)
    document.update({name: _plain(value) for name, value in settings.items() if value is not None})
    entries, replaced = _merged(document.pop("sources", []), given, clear)
    warnings += [
        f"{entry[kind]} is no longer watched: give every {kind} source that you want to keep"
        for entry in replaced
        if (kind := kind_of(entry)) in ON_DISK
    ]
    if not entries:
        raise GateError(f"{where} needs a source: one of {', '.join(KINDS)}")
    for target in written_by_job:
        _find(entries, target)["written_by_job"] = True
    document["sources"] = tomlkit.aot()
    document["sources"].extend(entries)

    content = document.unwrap()
    validate(content, where)
    gate = parse(content, path)
    _check_patterns(gate)
    if by_model:
        document[SEAL] = seal_of(content)
    write_whole(path, _encoded(document, where))
    return Defined(path, (*warnings, *advice(gate, content, store)))


def _read(path: Path) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(read_text(path, limit=MAX_BYTES).replace("\r\n", "\n"))
    except FileNotFoundError:
        return tomlkit.parse(f"version = {VERSION}\n")
    except (InputError, TOMLKitError, RecursionError) as error:
        raise GateError(f"{path} can't be updated ({error}): mend it, or forget the gate") from None


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _check_patterns(gate: Definition) -> None:
    for pattern in filter(None, [gate.idle_pattern, gate.failure_pattern]):
        _patterns.compiled(pattern)
    for source in gate.sources:
        ignore.matcher(source.ignore)
        for pattern in (*source.mask, *source.match, *source.drop):
            _patterns.compiled(pattern)
        if source.select:
            _patterns.expression(source.select)


def _check_clear(names: Collection[str]) -> None:
    known = [*schemas.load("cron_gate", "gate")["properties"], *KINDS]
    if unknown := set(names).difference(known):
        raise GateError(f"{min(unknown)} can't be cleared; there are: {', '.join(known)}")


def _merged(
    held: Any, given: Sequence[dict[str, Any]], clear: Collection[str]
) -> tuple[list[Any], list[Any]]:
    """The sources that stay, and those that the given ones of their kinds replace.

    One that is given again keeps its masks.
    """
    if not (isinstance(held, list) and all(isinstance(entry, dict) for entry in held)):
        raise GateError("the definition's sources must be [[sources]] tables: mend it")
    entries = [_table(entry) for entry in held if kind_of(entry) not in clear]
    replaced = set(map(kind_of, given))
    unclaimed = [entry for entry in entries if kind_of(entry) in replaced]
    for new in given:
        kind = kind_of(new)
        old = next((entry for entry in unclaimed if entry.get(kind) == new[kind]), None)
        if old is None:
            entries.append(_table(new))
            continue
        unclaimed = [entry for entry in unclaimed if entry is not old]
        if "tail" not in new:
            old.pop("tail", None)
        old.update(new)
    return [entry for entry in entries if not any(entry is gone for gone in unclaimed)], unclaimed


def _table(entry: Any) -> Any:
    """An entry as a [[sources]] table, also one that was written inline."""
    return entry if isinstance(entry, tomlkit.items.Table) else tomlkit.item(dict(entry))


def _find(entries: Sequence[Any], target: str) -> Any:
    spellings = (target, os.path.abspath(os.path.expanduser(target)))
    for entry in entries:
        if entry.get(kind_of(entry)) in spellings:
            return entry
    raise GateError(f"{target} is not the path or URL of one of the gate's sources")


def _encoded(document: tomlkit.TOMLDocument, where: str) -> bytes:
    # One blank line above each source, wherever tomlkit moved it.
    text = re.sub(r"(?m)^([^#\n].*\n)\n*(?=\[\[sources]]$)", r"\1\n", tomlkit.dumps(document))
    try:
        data = text.encode()
    except UnicodeError:
        raise GateError(f"{where}: a path or text is not valid UTF-8") from None
    if len(data) > MAX_BYTES:
        raise GateError(f"{where} would be larger than the limit of {MAX_BYTES:,} bytes")
    return data
