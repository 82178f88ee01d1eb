"""`due`: find the lines in which an ISO date or time has come."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime

from .base import Line

_WHEN = re.compile(
    r"(?<!\d)(\d{4}-\d\d-\d\d)"
    r"(?:([Tt ])(\d\d?:\d\d(?::\d\d)?)(?:[.,]\d+)?( ?(?:[Zz]|UTC)\b| ?[+-]\d\d(?::?\d\d)?)?)?"
)


def due_lines(lines: Iterable[Line], since: float, until: float) -> list[Line]:
    """The lines that name a moment after `since`, and no later than `until`."""
    return [line for line in lines if any(since < when <= until for when in _moments(line.text))]


def _moments(text: str) -> Iterator[float]:
    """A date with no time starts at midnight, and a time with no zone is local."""
    for day, separator, clock, zone in _WHEN.findall(text):
        if not re.fullmatch(r"([01]?\d|2[0-3])(:[0-5]\d)+", clock):
            clock = zone = ""
        zones = [zone.strip().upper().replace("UTC", "Z")]
        if separator == " " and "-" in zone:  # "10:00-11:00" may as well be an hour's meeting.
            zones.append("")
        for each in zones:
            with suppress(ValueError, OverflowError, OSError):
                time = re.sub(r"^\d:", r"0\g<0>", clock or "00:00")
                yield datetime.fromisoformat(f"{day}T{time}{each}").timestamp()
