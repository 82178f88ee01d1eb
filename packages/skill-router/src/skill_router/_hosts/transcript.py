"""Read a host's transcript, a file of JSON lines, as events that mean the same for every host."""

import json
import mmap
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from enum import StrEnum, auto
from typing import Any, NamedTuple

from .._discovery import ListedSkill


class Kind(StrEnum):
    """What happened, and so what an event's `text` is."""

    PROMPT = auto()  # a turn's text, with whatever the host wrapped around it
    CONTEXT = auto()  # what a hook added to the turn, such as our hint
    LOAD = auto()  # the name or path of a skill that the model loaded
    SUBAGENT_LOAD = auto()  # the same, by a subagent, whose context is its own
    INVOCATION = auto()  # the name of a skill, or of any command, that the person called
    LISTING = auto()  # the whole list of skills, as the model read it
    CUT_LISTING = auto()  # the same, but the host may have left skills out for want of room
    ADDITION = auto()  # more entries for that list


class Event(NamedTuple):
    """One thing that a transcript records. Lists and additions have `skills`."""

    kind: Kind
    text: str
    skills: tuple[ListedSkill, ...] = ()


def read_events(
    path: str,
    events_of: Callable[[dict[str, Any]], Iterable[Event]],
    marks: Sequence[bytes] = (),
    since: bytes = b"",
) -> Iterator[Event]:
    """A transcript's events, in order. A missing file or a torn row has none.

    Args:
        path: the transcript.
        events_of: the host's `events`.
        marks: if given, only rows that hold one are parsed, which is far quicker.
        since: if given, only rows after the last that holds it are.
    """
    if not os.path.isfile(path):  # Opening a named pipe would wait for ever.
        return
    with (
        suppress(OSError, ValueError),  # An empty file can't be mapped.
        open(path, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        start = max(data.rfind(since), 0) if since else 0
        lines = _marked_lines(data, marks, start) if marks else iter(data.readline, b"")
        for row in parse_rows(lines):
            yield from events_of(row)


def parse_rows(lines: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    """The rows in a transcript's `lines`, less any that is torn."""
    for line in lines:
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(row, dict):
            yield row


def replay(events: Iterable[Event]) -> tuple[tuple[ListedSkill, ...] | None, frozenset[str]]:
    """The host's list of skills after `events`, if they give it whole, and the skills loaded."""
    listing: tuple[ListedSkill, ...] | None = None
    loaded = set()
    for kind, text, skills in events:
        if kind in (Kind.LOAD, Kind.INVOCATION):
            loaded.add(text)
        elif kind is Kind.LISTING:
            listing = skills or None  # A list that we can't read is not an empty one.
        elif kind is Kind.CUT_LISTING:
            listing = None
        elif kind is Kind.ADDITION and listing:
            listing += skills
    return listing, frozenset(loaded)


def _marked_lines(data: mmap.mmap, marks: Sequence[bytes], start: int) -> Iterator[bytes]:
    spans = set()
    for mark in marks:
        end = start
        while (found := data.find(mark, end)) >= 0:
            end = data.find(b"\n", found) + 1 or len(data)
            spans.add((data.rfind(b"\n", 0, found) + 1, end))
    return (data[first:last] for first, last in sorted(spans))
