"""The text that the judge reads: what changed, the date, then a fair share of each source."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from typesafe_client.kit.redact import redact
from typesafe_client.kit.text import one_line

from .._definition import Definition
from .._sources import Observation
from .._sources.base import SNAPSHOT_CHARS, Excerpt
from .._storage.state import State

_LEAD_CHARS = 600
_LABEL_CHARS = 160
_CUT = "[...]"
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


@dataclass(frozen=True)
class Snapshot:
    """`question` and `state` are all that leaves the machine."""

    question: str
    state: str
    unseen: tuple[str, ...]  # sources that changed where `state` does not show it


def build(gate: Definition, seen: Observation, state: State, now: float) -> Snapshot:
    """Raises SourceError if a source is not text."""
    changed = seen.changed(state)
    labels = {
        source: _end(one_line(redact(source.label)), _LABEL_CHARS) for source in seen.readings
    }
    lead = _lead([labels[source] for source in changed], state, now)

    sections = []
    for source, reading in seen.readings.items():
        excerpt = reading.excerpt(state.mark(source.id))
        notes = ["changed" if source in changed else "unchanged"]
        if reading.modified is not None:
            notes.append(f"modified {_ago(now - reading.modified)}")
        if source.written_by_job:
            notes.append("written by the job itself")
        sections.append(_Section(f"{labels[source]} ({', '.join(notes)})", excerpt))

    shares = fair_shares([section.wanted for section in sections], SNAPSHOT_CHARS - len(lead))
    parts, unseen = [lead], []
    for source, section, share in zip(seen.readings, sections, shares, strict=True):
        text, shows_change = section.fit(share)
        parts.append(text)
        if source in changed and not shows_change:
            unseen.append(labels[source])
    return Snapshot(redact(gate.question or ""), "".join(parts), tuple(unseen))


def fair_shares(wants: Sequence[int], total: int) -> list[int]:
    """Equal shares of `total`, with what a small want leaves over going to the larger ones."""
    shares = [0] * len(wants)
    for served, index in enumerate(sorted(range(len(wants)), key=wants.__getitem__)):
        shares[index] = min(wants[index], total // (len(wants) - served))
        total -= shares[index]
    return shares


class _Section:
    def __init__(self, title: str, excerpt: Excerpt) -> None:
        self._title = title
        self._excerpt = excerpt
        # A source's own line must not pass for a heading.
        self._text = f"\n{excerpt.text}".replace("\n===", "\n ==")[1:] or "(empty)"
        self.wanted = len(self._heading(title)) + len(self._text)

    @staticmethod
    def _heading(title: str) -> str:
        return f"\n\n=== {title}\n"

    def fit(self, share: int) -> tuple[str, bool]:
        """At most `share` characters, and whether they show all that is new in the source."""
        if share >= self.wanted:
            shown = self._excerpt.whole or self._excerpt.fresh <= len(self._excerpt.text)
            return self._heading(self._title) + self._text, shown
        heading = self._heading(_end(self._title, share // 2))
        text = _end(self._text, share - len(heading))
        return heading + text, self._excerpt.fresh <= len(text) - len(_CUT)


def _lead(changed: Sequence[str], state: State, now: float) -> str:
    names = ", ".join(changed) or "nothing"
    if len(names) > _LEAD_CHARS:
        names = f"{len(changed)} sources, each marked below"
    last = _ago(now - state.baseline.time) if state.baseline else "never"
    return (
        f"Changed since the last successful run: {names}\n"
        f"Now: {time.strftime('%A %Y-%m-%d %H:%M %z', time.localtime(now))}\n"
        f"Last successful run: {last}"
    )


def _end(text: str, most: int) -> str:
    return text if len(text) <= most else _CUT + text[len(text) - most + len(_CUT) :]


def _ago(seconds: float) -> str:
    for unit, size in _UNITS:
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}s ago"
    return "just now"
