"""Fit several texts into one, for the judge's snapshot and the job's news alike."""

from collections.abc import Sequence

from .._sources.base import Line

CUT = "[...]"


def fair_shares(wants: Sequence[int], total: int) -> list[int]:
    """Equal shares of `total`, with what a small want leaves over going to the larger ones."""
    shares = [0] * len(wants)
    for served, index in enumerate(sorted(range(len(wants)), key=wants.__getitem__)):
        shares[index] = min(wants[index], total // (len(wants) - served))
        total -= shares[index]
    return shares


def last_lines(lines: Sequence[Line], chars: int) -> list[Line]:
    """The last `chars` characters of some lines. The first that is kept may lose its start."""
    kept = []
    for line in reversed(lines):
        if chars <= 0:
            break
        kept.append(line._replace(text=line.text[-chars:]))
        chars -= len(line.text) + 1
    return kept[::-1]


def end_of(text: str, chars: int) -> str:
    """At most `chars` characters from the end of `text`, marked as cut if it was."""
    if len(text) <= chars:
        return text
    return CUT + text[len(text) - chars + len(CUT) :] if chars >= len(CUT) else ""


def unforged(text: str) -> str:
    """A source's own line must not pass for a heading."""
    return f"\n{text}".replace("\n===", "\n ==")[1:]
