"""How often a classifier is right, and where to put its threshold."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

__all__ = [
    "Bin",
    "Cut",
    "Finding",
    "Rate",
    "Recommendation",
    "Scored",
    "at_threshold",
    "brier_score",
    "calibration",
    "calibration_error",
    "confusions",
    "recommend",
]

_Z = 1.959963984540054  # for 95% intervals


class Rate(NamedTuple):
    """`rows` out of `of`."""

    rows: int
    of: int

    @property
    def share(self) -> float | None:
        """From 0 to 1, or None if there is nothing to count."""
        return self.rows / self.of if self.of else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% Wilson interval, which stays sound for few rows and for shares near 0 or 1."""
        if not self.of:
            return None
        middle, total = self.rows + _Z**2 / 2, self.of + _Z**2
        reach = _Z * math.sqrt(self.rows * (self.of - self.rows) / self.of + _Z**2 / 4)
        return max(0, (middle - reach) / total), min(1, (middle + reach) / total)

    def to_json(self) -> dict[str, Any]:
        """The two counts, the share and the interval."""
        return {"rows": self.rows, "of": self.of, "share": self.share, "interval": self.interval}

    def __str__(self) -> str:
        if self.interval is None:
            return "-"
        low, high = self.interval
        return f"{self.share:.1%} ({low * 100:.1f}-{high:.1%})"


class Scored(NamedTuple):
    """The `probability` that was given to a claim, and whether the claim was `correct`."""

    probability: float
    correct: bool


class Bin(NamedTuple):
    """The claims scored above `low` and up to `high`: their `mean`, and how many were `correct`."""

    low: float
    high: float
    mean: float
    correct: Rate


class Cut(NamedTuple):
    """What comes of accepting the claims whose probability is `threshold` or more."""

    threshold: float
    coverage: Rate  # accepted, of all
    precision: Rate  # correct, of the accepted
    recall: Rate  # accepted, of the correct


class Finding(StrEnum):
    """How the search for a threshold ended."""

    CONFIRMED = "confirmed"
    NOT_CONFIRMED = "not_confirmed"  # The rows that did not choose it fell short.
    TOO_THIN = "too_thin"  # More rows could settle it.
    OUT_OF_REACH = "out_of_reach"


class Recommendation(NamedTuple):
    """A `finding`, and how the threshold that was tried did on the `held_out` rows."""

    finding: Finding
    held_out: Cut | None = None


def confusions(pairs: Iterable[tuple[str, str]]) -> list[tuple[tuple[str, str], int]]:
    """Count the `pairs` of a label and a prediction that differ, the commonest first."""
    return Counter(pair for pair in pairs if pair[0] != pair[1]).most_common()


def calibration(scored: Iterable[Scored], bins: int = 10) -> list[Bin]:
    """Sort `scored` into so many `bins` of equal width, and leave out the empty ones."""
    groups = defaultdict(list)
    for claim in scored:
        groups[max(0, math.ceil(round(claim.probability * bins, 9)) - 1)].append(claim)
    return [
        Bin(
            place / bins,
            (place + 1) / bins,
            math.fsum(claim.probability for claim in group) / len(group),
            _correct(group),
        )
        for place, group in sorted(groups.items())
    ]


def calibration_error(bins: Sequence[Bin]) -> float:
    """The mean gap between probability and share correct, over the rows in `bins` (ECE)."""
    gaps = (abs(each.mean * each.correct.of - each.correct.rows) for each in bins)
    return math.fsum(gaps) / sum(each.correct.of for each in bins)


def brier_score(scored: Sequence[Scored]) -> float:
    """The mean squared error of the probabilities in `scored`: 0 is perfect."""
    return math.fsum((probability - correct) ** 2 for probability, correct in scored) / len(scored)


def at_threshold(scored: Sequence[Scored], threshold: float) -> Cut:
    """Accept the claims in `scored` whose probability is `threshold` or more."""
    precision = _correct([claim for claim in scored if claim.probability >= threshold])
    recall = Rate(precision.rows, _correct(scored).rows)
    return Cut(threshold, Rate(precision.of, len(scored)), precision, recall)


def recommend(
    tuning: Sequence[Scored], held_out: Sequence[Scored], precision: float
) -> Recommendation:
    """Find the lowest threshold that reaches a precision.

    Args:
        tuning: the claims that choose it. The whole interval must reach the target there, since
            the best of many thresholds flatters itself.
        held_out: other claims, which must then reach the target too.
        precision: the target, from 0 to 1.
    """
    precisions = _precisions(tuning)
    intervals = {at: rate.interval or (0, 1) for at, rate in precisions.items()}
    if safe := [at for at, (low, _) in intervals.items() if low >= precision]:
        cut = at_threshold(held_out, min(safe))
        if cut.precision.share is None:
            return Recommendation(Finding.TOO_THIN)
        holds = cut.precision.share >= precision
        return Recommendation(Finding.CONFIRMED if holds else Finding.NOT_CONFIRMED, cut)
    # The few claims at the very top always leave room for doubt, so they alone decide nothing.
    enough = _Z**2 * precision / (1 - precision)
    highs = [high for at, (_, high) in intervals.items() if precisions[at].of >= enough]
    is_hopeless = highs and max(highs) < precision
    return Recommendation(Finding.OUT_OF_REACH if is_hopeless else Finding.TOO_THIN)


def _precisions(scored: Iterable[Scored]) -> dict[float, Rate]:
    """The precision at each threshold of three decimals that makes a difference."""
    found, correct = {}, 0
    for accepted, claim in enumerate(sorted(scored, reverse=True), 1):
        correct += claim.correct
        threshold = round(claim.probability, 3)
        if threshold > claim.probability:
            threshold = round(threshold - 0.001, 3)
        found[threshold] = Rate(correct, accepted)
    return found


def _correct(scored: Sequence[Scored]) -> Rate:
    return Rate(sum(claim.correct for claim in scored), len(scored))
