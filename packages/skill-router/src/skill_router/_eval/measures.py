"""From what the router said to each labelled prompt, to how good it is."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .._labels import Labelled

_Z = 1.96  # for 95% intervals


class Outcome(NamedTuple):
    row: Labelled
    first: str | None  # ranked first, whether or not it was named
    named: str | None

    @property
    def miss(self) -> str | None:
        if self.named is None:
            return "silent" if self.row.right else None
        if self.named in self.row.right:
            return None
        return "wrong" if self.row.right else "needless"


class Rate(NamedTuple):
    rows: int
    of: int

    @property
    def share(self) -> float | None:
        return self.rows / self.of if self.of else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's, which still holds at a share of 0."""
        if not self.of:
            return None
        middle, total = self.rows + _Z**2 / 2, self.of + _Z**2
        reach = _Z * math.sqrt(self.rows * (self.of - self.rows) / self.of + _Z**2 / 4)
        return max(0, (middle - reach) / total), min(1, (middle + reach) / total)


class Measures(NamedTuple):
    top1: Rate
    right: Rate
    wrong: Rate
    needless: Rate


def measure(outcomes: Sequence[Outcome]) -> Measures:
    covered = [outcome for outcome in outcomes if outcome.row.right]
    misses = Counter(outcome.miss for outcome in outcomes)
    return Measures(
        Rate(sum(outcome.first in outcome.row.right for outcome in covered), len(covered)),
        Rate(sum(outcome.miss is None for outcome in covered), len(covered)),
        Rate(misses["wrong"], len(covered)),
        Rate(misses["needless"], len(outcomes) - len(covered)),
    )


def confusions(outcomes: Iterable[Outcome]) -> list[tuple[tuple[str, str], int]]:
    """Each gold skill and a skill that was ranked first in its place, the commonest first."""
    return Counter(
        (row.right[0], first)
        for row, first, _ in outcomes
        if row.right and first and first not in row.right
    ).most_common()
