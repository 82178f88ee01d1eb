"""Weigh the evidence. `training/fit.py` makes the weights, with the same sums in torch.

One layer looks at each term beside each contender. A second looks at the sum of that over the
terms, and at the overall figures.
"""

import json
import math
import os
from functools import cache
from operator import add, mul
from typing import NamedTuple

from .evidence import Evidence, Figures
from .lanes import Layer

FOLDER = os.path.join(os.path.dirname(__file__), "data")

Matrix = list[list[int]]  # as a Layer takes it


class Weights(NamedTuple):
    """A layer's last row is its bias, where its inputs end in 1."""

    by_term: Matrix
    by_match: Matrix
    by_pooled: Matrix
    output: list[float]
    direct: list[float]  # from the overall figures straight to the output
    by_word: dict[str, float]  # for common words, such as "thanks", whatever the skill
    shift: float  # moves the score at which we speak to one half


class Net:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._term, self._match, self._pooled = map(Layer, weights[:3])

    def scores(self, evidence: Evidence) -> list[float]:
        """For each contender, from 0 to 1."""
        by_word, scale = self._weights.by_word, math.exp(self._weights.shift)
        prior = math.fsum([by_word[word] for word in evidence.words if word in by_word])
        terms = [self._term.apply((*term, 1)) for term in evidence.terms]
        odds = [
            math.exp(min(prior + self._logit(terms, matches, (*overall, 1)), 30))
            for matches, overall in zip(evidence.matches, evidence.overall, strict=True)
        ]
        total = 1 + sum(odds)  # The 1 is for no skill at all.
        return [own / (own + (total - own) * scale) for own in odds]

    def _logit(self, terms: list[int], matches: list[Figures], overall: Figures) -> float:
        sums = self._match.rectified_sum(map(add, terms, map(self._match.apply, matches)))
        pooled = [*map(math.log1p, sums), *[each / len(terms) for each in sums], *overall]
        units = self._pooled.rectified_sum([self._pooled.apply(pooled)])
        return _dot(self._weights.output, units) + _dot(self._weights.direct, overall)


@cache
def load_net(tier: str) -> Net:
    with open(os.path.join(FOLDER, f"{tier}.json"), "rb") as file:
        return Net(Weights(**json.load(file)))


def _dot(weights: Figures, inputs: Figures) -> float:
    return math.fsum(map(mul, weights, inputs))
