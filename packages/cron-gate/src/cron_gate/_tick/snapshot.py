"""The text that the judge reads: the date, then each source with its new lines first.

A skip needs every change to have been shown to the judge, at this tick or at an earlier one that it
called idle. So the snapshot also tells what it had to leave out, and the gate then wakes.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from typesafe_client.kit.redact import redact
from typesafe_client.kit.text import one_line

from .._definition import Definition, Source
from .._errors import SourceError
from .._sources import Observation
from .._sources.base import Excerpt, Line, Reading
from .._sources.secrets import printable, sendable
from .._storage.state import State
from .layout import end_of, fair_shares, last_lines, unforged

_LABEL_CHARS = 160
_NAMES_CHARS = 300
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))
_TOO_NEW = "its new lines do not fit. Keep fewer with match or drop, or raise snapshot_chars"
_TOO_LARGE = (
    "it does not fit in the snapshot. Give it a tail, watch it as a log, keep less of it with "
    "match, drop or select, or raise snapshot_chars"
)


@dataclass(frozen=True)
class Snapshot:
    """What a tick would put to the judge. `question` and `state` are all that leaves the machine.

    Attributes:
        question: the gate's question.
        state: the text that the question is about.
        unseen: the sources that have a change which `state` does not show.
        problems: for each source that `state` shows too little of, a sentence that says why. If
            there is any, the tick wakes without asking.
    """

    question: str
    state: str
    unseen: tuple[str, ...]
    problems: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Section:
    """One source's part of the snapshot, before it is cut to its share."""

    label: str
    title: str
    is_new: bool  # to the judge
    new: str = ""  # the new lines, under their own heading
    rest: str = ""
    needs_rest: bool = False  # A source with no tail has not been read unless all of it has.
    problem: str = ""  # one that no amount of room would cure

    def text(self, rest: str) -> str:
        body = "\n[the rest]\n".join(filter(None, [self.new, rest]))
        return f"\n\n=== {self.title}\n{body}"

    @property
    def needed(self) -> int:
        return len(self.text(self.rest if self.needs_rest else ""))

    @property
    def wanted(self) -> int:
        return len(self.text(self.rest))

    def fit(self, share: int) -> str:
        """At most `share` characters. The rest gives way before the new lines do."""
        if share >= self.needed:
            return self.text(end_of(self.rest, len(self.rest) - (self.wanted - share)))
        heading = f"\n\n=== {end_of(self.title, share // 2)}\n"[:share]
        return heading + end_of(self.new or self.rest, share - len(heading))


def build(gate: Definition, seen: Observation, state: State, now: float) -> Snapshot:
    """The snapshot of `seen` at the time `now`. Raises SourceError if a source is not text."""
    changed = seen.changes(state.marks)
    reach = 2 * gate.snapshot_chars  # Masking shortens a text, so start with more than can fit.
    sections = [
        _section(source, reading, state, _notes(source, reading, source in changed, now), reach)
        for source, reading in seen.readings.items()
    ]
    lead = _lead([_label(source) for source in changed], state, now)

    room = gate.snapshot_chars - len(lead)
    shares = fair_shares([section.needed for section in sections], room)
    pairs = list(zip(sections, shares, strict=True))
    extras = fair_shares([section.wanted - share for section, share in pairs], room - sum(shares))

    parts, unseen, problems = [lead], [], []
    for (section, share), extra in zip(pairs, extras, strict=True):
        parts.append(section.fit(share + extra))
        problem = section.problem
        if share < section.needed:
            problem = _TOO_LARGE if section.needs_rest else _TOO_NEW
        if problem:
            problems.append(f"the judge can't be shown enough of {section.label}: {problem}")
            unseen += [section.label] * section.is_new
    return Snapshot(redact(gate.question or ""), "".join(parts), tuple(unseen), tuple(problems))


def _section(source: Source, reading: Reading, state: State, notes: str, reach: int) -> _Section:
    """No more than `reach` characters of new lines, and as many of old ones, are looked at."""
    label, judged = _label(source), state.judged_marks.get(source.id)
    title, is_new = f"{label} ({notes})", bool(reading.changes(judged))
    excerpt = reading.excerpt(judged)
    if excerpt.is_key_file:
        problem = "it may hold keys, so it is never sent" * is_new
        return _Section(label, title, is_new, rest="(not sent: it may hold keys)", problem=problem)

    in_tail = last_lines(excerpt.lines, source.tail) if source.tail else excerpt.lines
    new, problem = _new_lines(source, excerpt, in_tail, reach)
    needs_rest = excerpt.is_document and not source.tail
    if excerpt.is_document:
        shown = last_lines(in_tail, reach)
        rest = _rest_of_document(source, excerpt, shown)
        if needs_rest and shown != in_tail:
            problem = _TOO_LARGE
    else:  # What has come since the last successful run, and was called idle.
        earlier = reading.excerpt(state.marks.get(source.id))
        again = {line.text for line in excerpt.lines}
        shown = last_lines([line for line in earlier.lines if line.text not in again], reach)
        rest = "\n".join(_texts(source, earlier, shown))
    if not (new or rest):
        rest = "(empty)" if excerpt.is_document else "(nothing new)"
    return _Section(label, title, is_new, new, unforged(rest), needs_rest, problem)


def _new_lines(
    source: Source, excerpt: Excerpt, in_tail: Sequence[Line], reach: int
) -> tuple[str, str]:
    """The new lines under their heading, and why they show less than the change, if they do."""
    every, allowed = ([line for line in lines if line.new] for lines in (excerpt.lines, in_tail))
    shown = last_lines(allowed, reach)
    texts = _texts(source, excerpt, shown)
    problem = ""
    if allowed != every:
        problem = "a new line lies before its tail. Watch it as a log"
    elif shown != every:
        problem = _TOO_NEW
    elif texts != [printable(line.text) for line in shown]:
        problem = "a new line holds a secret, and the change may be under its mask"
    heading = f"[new or changed lines: {len(every)}, removed: {excerpt.removed}]"
    text = "\n".join([heading, *(f"+ {text}" for text in texts)])
    return text if every or excerpt.removed else "", excerpt.gap or problem


def _rest_of_document(source: Source, excerpt: Excerpt, lines: Sequence[Line]) -> str:
    """The old lines, and where the new ones stand: the heading above one may give it its sense."""
    old = iter(_texts(source, excerpt, [line for line in lines if not line.new]))
    runs = [(is_new, len(list(run))) for is_new, run in groupby(line.new for line in lines)]
    number = sum(line.new for line in excerpt.lines) - sum(line.new for line in lines)
    parts = []
    for is_new, count in runs[:-1] if runs and runs[-1][0] else runs:
        if is_new:
            span = f"s {number + 1}-{number + count}" if count > 1 else f" {number + 1}"
            parts.append(f"[new line{span}]")
            number += count
        else:
            parts += [next(old) for _ in range(count)]
    return "\n".join(parts)


def _texts(source: Source, excerpt: Excerpt, lines: Sequence[Line]) -> list[str]:
    if any("\0" in line.text for line in lines):  # Nor could secrets be found in it.
        raise SourceError(f"{source.label} is not UTF-8 text: save it as UTF-8")
    return sendable(source, excerpt, lines)


def _label(source: Source) -> str:
    return end_of(one_line(redact(source.label)), _LABEL_CHARS)


def _notes(source: Source, reading: Reading, is_changed: bool, now: float) -> str:
    notes = ["changed" if is_changed else "unchanged"]
    if reading.modified is not None:
        notes.append(f"modified {_ago(now - reading.modified)}")
    if source.written_by_job:
        notes.append("written by the job itself")
    return ", ".join(notes)


def _lead(changed: Sequence[str], state: State, now: float) -> str:
    names = ", ".join(changed) or "nothing"
    if len(names) > _NAMES_CHARS:
        names = f"{len(changed)} sources, each marked below"
    last = _ago(now - state.baseline.time) if state.baseline else "never"
    return (
        f"Changed since the last successful run: {names}\n"
        f"Now: {time.strftime('%A %Y-%m-%d %H:%M %z', time.localtime(now))}\n"
        f"Last successful run: {last}"
    )


def _ago(seconds: float) -> str:
    for unit, size in _UNITS:
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}s ago"
    return "just now"
