"""The measures of one question, as `typesafe eval --json` prints them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from .._batch.cells import Prediction
from .._questions import Bool, Question
from ..kit import measures
from ..kit.measures import Cut, Rate, Scored
from .labels import names_of

_THRESHOLDS = (0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


class Outcome(NamedTuple):
    key: bytes  # the hash of the row's state
    label: str
    prediction: Prediction


def report(
    question: Question, outcomes: Sequence[Outcome], precision: float | None
) -> dict[str, Any]:
    """With a target `precision`, it recommends a threshold."""
    names = names_of(question)
    pairs = [(each.label, each.prediction.label) for each in outcomes]
    accuracy = Rate(sum(label == predicted for label, predicted in pairs), len(pairs))
    commonest = max(Counter(label for label, _ in pairs).values(), default=0)
    scored = _scored(question, outcomes)
    return {
        "rows": len(outcomes),
        "accuracy": accuracy.share,
        "interval": accuracy.interval,
        "baseline": Rate(commonest, len(pairs)).share,
        "confusions": [
            {"label": names[label], "predicted": names[predicted], "rows": rows}
            for (label, predicted), rows in measures.confusions(pairs)
        ],
        "no_real_probabilities": len(outcomes) - len(scored),
        "calibration": _calibration(scored) if scored else None,
        "thresholds": [_cut(measures.at_threshold(scored, at)) for at in _THRESHOLDS if scored],
        "recommendation": precision and _recommendation(question, outcomes, precision),
    }


def _scored(question: Question, outcomes: Iterable[Outcome]) -> list[Scored]:
    """A bool's probability is for the claim "yes", and any other's for the label that it chose."""
    is_bool = isinstance(question, Bool)
    return [
        Scored(probability, label == ("yes" if is_bool else predicted))
        for _, label, (predicted, probability) in outcomes
        if probability is not None
    ]


def _calibration(scored: Sequence[Scored]) -> dict[str, Any]:
    bins = measures.calibration(scored)
    return {
        "error": measures.calibration_error(bins),
        "brier_score": measures.brier_score(scored),
        "bins": [
            {"low": low, "high": high, "rows": rate.of, "mean": mean, "observed": rate.share}
            for low, high, mean, rate in bins
        ],
    }


def _recommendation(
    question: Question, outcomes: Iterable[Outcome], precision: float
) -> dict[str, Any]:
    # A repeated state is no more evidence, and may not check a threshold that it helped to choose.
    distinct = set(outcomes)
    tuning, held_out = (
        _scored(question, (each for each in distinct if each.key[0] % 2 == half)) for half in (0, 1)
    )
    finding, cut = measures.recommend(tuning, held_out, precision)
    return {
        "target": precision,
        "finding": finding,
        "threshold": cut.threshold if cut and finding is measures.Finding.CONFIRMED else None,
        "tuning_rows": len(tuning),
        "held_out_rows": len(held_out),
        "held_out": cut and _cut(cut),
    }


def _cut(cut: Cut) -> dict[str, Any]:
    return {
        "threshold": cut.threshold,
        "rows": cut.coverage.rows,
        "coverage": cut.coverage.share,
        "precision": cut.precision.share,
        "interval": cut.precision.interval,
        "recall": cut.recall.share,
    }
