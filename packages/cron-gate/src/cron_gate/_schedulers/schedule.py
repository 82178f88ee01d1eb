"""Read `--schedule`, so that each scheduler can put it in its own form."""

import re
from dataclasses import dataclass
from typing import Self

from .._errors import GateError

DEFAULT = "every 1h"
AT_BOOT = "@reboot"

_FORMS = 'give five fields, as in "*/15 * * * *", a name such as @daily, or "every 30m"'
_NAMED = {
    "hourly": "0 * * * *",
    "daily": "0 0 * * *",
    "midnight": "0 0 * * *",
    "weekly": "0 0 * * 0",
    "monthly": "0 0 1 * *",
    "yearly": "0 0 1 1 *",
    "annually": "0 0 1 1 *",
}
_INTERVAL = re.compile(r"(?:every )?([0-9]{1,6})? ?(m|mins?|minutes?|h|hrs?|hours?|d|days?)")
_ITEM = re.compile(r"(?:\*|([0-9]{1,4})(?:-([0-9]{1,4}))?)(?:/([0-9]{1,4}))?")
_MINUTES = {"m": 1, "h": 60, "d": 24 * 60}
_MONTH_DAYS = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)

WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_FIELDS: dict[str, tuple[int, int, tuple[str, ...]]] = {  # lowest, highest, names
    "minute": (0, 59, ()),
    "hour": (0, 23, ()),
    "day": (1, 31, ()),
    "month": (1, 12, _MONTHS),
    "weekday": (0, 7, WEEKDAYS),  # Both 0 and 7 are Sunday.
}

Times = dict[str, list[int]]  # the values of each field that is restricted; all must match


class UnknownFormError(GateError):
    """A schedule is in none of our forms. It may be in a scheduler's own."""


@dataclass(frozen=True)
class Calendar:
    """The times that a crontab's five fields name.

    Attributes:
        cron: the fields, in numbers, as every cron reads them.
        times: what they restrict.
    """

    cron: str
    times: Times

    @classmethod
    def parse(cls, line: str) -> Self:
        """Read five fields. Raises GateError."""
        texts, times = [], {}
        for field, given in zip(_FIELDS, line.split(), strict=True):
            text, values = _read_field(field, given)
            texts.append(text)
            if text not in ("*", "*/1"):
                times[field] = values
        longest = max(_MONTH_DAYS[month - 1] for month in times.get("month", [1]))
        if "weekday" not in times and times.get("day", [1])[0] > longest:
            raise GateError(f"the schedule {line!r} never comes: no such month has that day")
        return cls(" ".join(texts), times)

    def calendar(self) -> Self:
        """Itself, if it means the same to schedulers other than cron. Raises GateError."""
        _, _, day, _, weekday = self.cron.split()
        if "*" not in (day, weekday) and "*" in (day[0], weekday[0]):
            raise GateError(
                f"schedulers disagree on whether {self.cron!r} needs both the day and the weekday: "
                "put a plain * for one of them"
            )
        return self

    def alternatives(self) -> list[Times]:
        """Cron takes a day or a weekday, when both are given. Here they are set apart."""
        if not {"day", "weekday"} <= self.times.keys():
            return [self.times]
        return [
            {field: values for field, values in self.times.items() if field != other}
            for other in ("weekday", "day")
        ]


@dataclass(frozen=True)
class Interval:
    """So many minutes from one start to the next."""

    minutes: int

    @property
    def cron(self) -> str | None:
        """The five fields that keep this interval, if any do. `*/7` would start anew each hour."""
        hours, odd_minutes = divmod(self.minutes, 60)
        if not hours:
            return None if 60 % odd_minutes else f"*/{odd_minutes} * * * *"
        if odd_minutes:
            return None
        named = {1: "hourly", 24: "daily", 7 * 24: "weekly"}.get(hours)
        return _NAMED[named] if named else None if 24 % hours else f"0 */{hours} * * *"

    def calendar(self) -> Calendar:
        """The same, for a scheduler that goes by the clock. Raises GateError."""
        if self.cron is None:
            raise GateError(
                f"this scheduler goes by the clock, and can't start a job every {self.minutes} "
                "minutes: take an interval that divides an hour or a day, or give five fields"
            )
        return Calendar.parse(self.cron)


def parse(text: str) -> Calendar | Interval:
    """Read five fields, a name such as `@daily`, or an interval. Raises GateError."""
    line = " ".join(text.lower().split())
    line = _NAMED.get(line.removeprefix("@"), line)
    if interval := _INTERVAL.fullmatch(line):
        if minutes := int(interval[1] or 1) * _MINUTES[interval[2][0]]:
            return Interval(minutes)
    elif len(line.split()) == len(_FIELDS) and ":" not in line:
        return Calendar.parse(line)
    raise UnknownFormError(f"{text!r} is not a schedule for this scheduler: {_FORMS}")


def _read_field(field: str, given: str) -> tuple[str, list[int]]:
    """A field in numbers, and the values that it stands for."""
    lowest, highest, names = _FIELDS[field]
    text = re.sub(r"(?<!sun)(?<!0)-sun", "-7", given) if field == "weekday" else given
    for number, name in enumerate(names, lowest):
        text = re.sub(rf"\b{name}\b", str(number), text)
    values: set[int] = set()
    spelled_out = False
    for item in text.split(","):
        if not (match := _ITEM.fullmatch(item)):
            raise GateError(f"the schedule's {field} can't be {given!r}: {_FORMS}")
        start, end, step = match.groups()
        first = int(start or lowest)
        last = int(end) if end else highest if step or not start else first
        if not lowest <= first <= last <= highest or not 0 < int(step or 1) <= highest + 1:
            raise GateError(
                f"the schedule's {field} can't be {given!r}: it counts from {lowest} to {highest}"
            )
        values.update(range(first, last + 1, int(step or 1)))
        spelled_out |= bool(start and step and not end)  # Not every cron reads 5/10.
    if field == "weekday":
        spelled_out |= "7" in text  # Nor does each take 7 for Sunday.
        values = {value % 7 for value in values}
    return ",".join(map(str, sorted(values))) if spelled_out else text, sorted(values)
