"""Weigh the evidence. `training/fit.py` makes the weights, with the same sums in torch.

A small layer looks at each term beside each contender, and a second at their sum and the overall
figures. Several such nets, fitted apart, vote. It is plain Python, as numpy takes longer to import
than the hook takes to run.
"""

import json
import math
import os
from functools import cache
from operator import add, mul
from typing import NamedTuple

from .evidence import Evidence, Figures

FOLDER = os.path.join(os.path.dirname(__file__), "data")

Matrix = list[list[float]]


class Net(NamedTuple):
    """The voters side by side. A matrix by input has a row for each input."""

    term_bias: list[float]
    by_term: Matrix
    by_match: Matrix
    voters: list[tuple[Matrix, list[float]]]  # a matrix by unit, and the output's weights
    direct: list[float]  # from the overall figures straight to the output
    by_word: dict[str, float]  # for common words, such as "thanks", whatever the skill
    bias: float
    shift: float  # moves the score at which we speak to one half

    def scores(self, evidence: Evidence) -> list[float]:
        """For each contender, from 0 to 1."""
        terms = [_plus(self.term_bias, self.by_term, term) for term in evidence.terms]
        prior = self.bias + sum(self.by_word.get(word, 0) for word in sorted(evidence.words))
        odds = [
            math.exp(min(prior + self._vote(terms, matches, overall), 30))
            for matches, overall in zip(evidence.matches, evidence.overall, strict=True)
        ]
        rest = [1 + sum(odds) - own for own in odds]  # The 1 is for no skill at all.
        scale = math.exp(self.shift)
        return [own / (own + others * scale) for own, others in zip(odds, rest, strict=True)]

    def _vote(self, terms: Matrix, matches: list[Figures], overall: Figures) -> float:
        units = zip(*map(_plus, terms, [self.by_match] * len(terms), matches), strict=True)
        sums = [sum([value for value in unit if value > 0]) for unit in units]
        width = len(sums) // len(self.voters)
        vote = _dot(self.direct, overall)
        for number, (by_unit, output) in enumerate(self.voters):
            own = sums[number * width : (number + 1) * width]
            inputs = [*map(math.log1p, own), *(each / len(terms) for each in own), *overall, 1]
            vote += _dot(output, [*(max(0, _dot(unit, inputs)) for unit in by_unit)])
        return vote


@cache
def load_net(tier: str) -> Net:
    with open(os.path.join(FOLDER, f"{tier}.json"), "rb") as file:
        return Net(**json.load(file))


def _plus(start: list[float], by_input: Matrix, inputs: Figures) -> list[float]:
    for value, row in zip(inputs, by_input, strict=True):
        if value == 1:
            start = [*map(add, start, row)]
        elif value:
            start = [each + value * weight for each, weight in zip(start, row)]  # noqa: B905
    return start


def _dot(weights: list[float], inputs: Figures) -> float:
    total: float = sum(map(mul, weights, inputs))
    return total
