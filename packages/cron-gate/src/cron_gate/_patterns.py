"""Users' patterns. A regular expression runs within a time limit, which `re` has no way to set."""

import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from ._errors import SourceError

if TYPE_CHECKING:
    import regex

SECONDS = 1.0
MAX_REPEATS = 100_000

_COUNT = re.compile(r"(\)?)\{(\d+)[,}]")


@lru_cache(maxsize=256)
def compiled(pattern: str) -> "regex.Pattern[str]":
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


def without(patterns: Sequence[str], text: str) -> str:
    """`text` less every match."""
    for pattern in patterns:
        try:
            text = compiled(pattern).sub("", text, timeout=SECONDS, concurrent=True)
        except (TimeoutError, MemoryError):
            raise SourceError(
                f"the pattern {pattern!r} took more than {SECONDS:g} s: simplify it"
            ) from None
    return text


def globs(patterns: Sequence[str]) -> Callable[[str], bool] | None:
    """A test of paths against lines of a .gitignore; None if there are none."""
    if not patterns:
        return None
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(line.removeprefix("./") for line in patterns).match_file
    except (ValueError, re.error) as error:
        raise SourceError(f"an ignore pattern can't be used: {error}") from None


def found(pattern: str, text: str) -> bool | None:
    """Whether `text` holds a match; None if the pattern is broken or too slow to tell."""
    try:
        return compiled(pattern).search(text, timeout=SECONDS) is not None
    except (SourceError, TimeoutError, MemoryError):
        return None
