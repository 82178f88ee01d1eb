"""Read all of a host's past conversations as turns, for `report` and `teach --history`."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from ._discovery import Roster
from ._hint import carries_hint, hinted_names
from ._hosts import Host
from ._hosts.transcript import Event, Kind, parse_rows

_HEAD_BYTES = 600  # A row says what it is within these.


@dataclass
class PastTurn:
    """A prompt, and what came of it. Skills have the names by which the roster routes to them.

    Attributes:
        transcript: its conversation's file.
        prompt: as the host recorded it; empty for a command.
        hinted: the skills in our hint.
        loaded: those that the model loaded.
        unhinted: those of `loaded` that the conversation had not been told of, nor had already.
        invoked: the skills and commands that the person called, or that a subagent loaded.
        listings: the host's lists of skills, and its additions to them.
    """

    transcript: Path
    prompt: str = ""
    hinted: set[str] = field(default_factory=set)
    loaded: set[str] = field(default_factory=set)
    unhinted: set[str] = field(default_factory=set)
    invoked: set[str] = field(default_factory=set)
    listings: list[Event] = field(default_factory=list)


def transcripts_of(host: Host) -> list[Path]:
    """The files of `host`'s conversations, oldest first; none if we can't read its kind."""
    dated = []
    for path in Path(host.home()).glob(host.transcripts) if host.transcripts else ():
        with suppress(OSError):
            if path.is_file():  # Opening a named pipe would wait for ever.
                dated.append((path.stat().st_mtime, path))
    return [path for _, path in sorted(dated)]


def past_turns(paths: Iterable[Path], host: Host, roster: Roster) -> Iterator[PastTurn]:
    """The turns in `host`'s transcripts at `paths`, in order. One row is in memory at a time."""

    @cache
    def name_of(reference: str) -> str:
        # A file that is not the roster's may be a copy of one that is, or another project's.
        name = os.path.basename(reference.removesuffix("/SKILL.md"))
        return min(roster.names_of([reference]) or roster.names_of([name]), default=name)

    seen: set[int] = set()
    for path in paths:
        for row_id, turn in _turns(path, host, name_of):
            # A conversation that was forked starts with a copy of the old one's rows.
            if row_id is None or hash(row_id) not in seen:
                seen.add(hash(row_id))
                yield turn


def _turns(
    path: Path, host: Host, name_of: Callable[[str], str]
) -> Iterator[tuple[str | None, PastTurn]]:
    """One conversation's turns, each after the id of its first row, if the host gives one."""
    row_id, turn = None, PastTurn(path)
    known: set[str] = set()  # hinted, loaded or invoked so far
    for row in _rows(path, host):
        for event in host.events(row):
            if event.kind in (Kind.PROMPT, Kind.INVOCATION):
                yield row_id, turn
                row_id, turn = str(row["uuid"]) if "uuid" in row else None, PastTurn(path)
            match event.kind:
                case Kind.PROMPT:
                    turn.prompt = event.text
                case Kind.INVOCATION | Kind.SUBAGENT_LOAD:
                    turn.invoked.add(name_of(event.text))
                case Kind.CONTEXT if carries_hint(event.text):
                    turn.hinted.update(map(name_of, hinted_names(event.text)))
                case Kind.LOAD if "*" not in event.text:  # A pattern is a search of all skills.
                    turn.loaded.add(name_of(event.text))
                    turn.unhinted |= turn.loaded - known
                case Kind.LISTING | Kind.CUT_LISTING | Kind.ADDITION:
                    turn.listings.append(event)
            known.update(turn.hinted, turn.loaded, turn.invoked)
    yield row_id, turn


def _rows(path: Path, host: Host) -> Iterator[dict[str, Any]]:
    """The rows that may hold an event. Most bytes are tools' output, which is not parsed."""
    bulk = re.compile(b"|".join(map(re.escape, host.bulk_marks))).search
    with suppress(OSError), path.open("rb", buffering=1 << 20) as file:
        yield from parse_rows(
            line for line in file if not bulk(line, 0, _HEAD_BYTES) or host.load_mark in line
        )
