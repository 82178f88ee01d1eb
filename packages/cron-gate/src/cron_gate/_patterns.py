"""Users' patterns. A regular expression runs within a time limit, which `re` has no way to set."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from time import monotonic
from typing import TYPE_CHECKING

from ._errors import SourceError

if TYPE_CHECKING:
    import jmespath
    import regex

SECONDS = 1.0
MAX_REPEATS = 100_000
ESCAPE_CODE = r"\x1b(?:\[[0-9;:?]*[A-Za-z]|\(B)"  # as for colours

_SLOW_LINE = 0.05  # seconds
_COUNT = re.compile(r"(\)?)\{(\d+)[,}]")


@lru_cache(maxsize=256)
def compiled(pattern: str) -> "regex.Pattern[str]":
    """Raises SourceError. `^` and `$` match at each line."""
    import math

    import regex

    # Compiling has no time limit, and unrolls counted repeats, nested ones many times over.
    counts = [(bool(group), max(1, int(count))) for group, count in _COUNT.findall(pattern)]
    plain = max((count for group, count in counts if not group), default=1)
    if plain * math.prod(count for group, count in counts if group) > MAX_REPEATS:
        raise SourceError(f"the pattern {pattern!r} repeats more than {MAX_REPEATS:,} times")
    try:
        return regex.compile(pattern, regex.MULTILINE)
    except (regex.error, RecursionError) as error:
        raise SourceError(f"{pattern!r} is not a regular expression: {error}") from None


def without(patterns: Sequence[str], text: str, *, keep_lines: bool = False) -> str:
    """`text` less every match. With `keep_lines`, a match leaves its line breaks behind."""
    for pattern in patterns:
        with _in_time(pattern) as finder:
            left = _line_breaks if keep_lines else ""
            text = finder.sub(left, text, timeout=SECONDS, concurrent=True)
    return text


def matches(patterns: Sequence[str], text: str) -> list[str]:
    """All that the patterns match in `text`."""
    every = []
    for pattern in patterns:
        with _in_time(pattern) as finder:
            every += [match[0] for match in finder.finditer(text, timeout=SECONDS)]
    return every


def matching(patterns: Sequence[str], lines: Sequence[str]) -> set[int]:
    """The indexes of the lines in which any of the patterns is found, with or without colours."""
    indexes = set()
    forms = list(enumerate(lines)) if patterns else []
    forms += [(index, re.sub(ESCAPE_CODE, "", line)) for index, line in forms if "\x1b" in line]
    for pattern in patterns:
        with _in_time(pattern) as finder:
            search, end = finder.search, monotonic() + SECONDS
            for index, line in forms:
                # Once the time is up, only a line that is itself slow ends the search.
                if search(line, timeout=max(end - monotonic(), _SLOW_LINE)):
                    indexes.add(index)
    return indexes


def found(pattern: str, text: str) -> bool | None:
    """Whether `text` holds a match; None if the pattern is broken or too slow to tell."""
    try:
        return bool(matching([pattern], [text]))
    except SourceError:
        return None


def expression(text: str) -> "jmespath.parser.ParsedResult":
    """A JMESPath expression. Raises SourceError."""
    import jmespath

    try:
        return jmespath.compile(text)
    except (ValueError, RecursionError):
        raise SourceError(f"{text!r} is not a JMESPath expression, as `items[].id` is") from None


def select(text: str, value: object) -> object:
    """The part of a JSON value that a JMESPath expression picks. Raises SourceError."""
    try:
        return expression(text).search(value)
    except (ValueError, TypeError, RecursionError) as error:  # Its message may quote the data.
        raise SourceError(f"{text!r} does not fit this JSON ({type(error).__name__})") from None


@contextmanager
def _in_time(pattern: str) -> Iterator["regex.Pattern[str]"]:
    try:
        yield compiled(pattern)
    except (TimeoutError, MemoryError):
        raise SourceError(
            f"the pattern {pattern!r} took more than {SECONDS:g} s: simplify it"
        ) from None


def _line_breaks(match: "regex.Match[str]") -> str:
    return "\n" * match[0].count("\n")
