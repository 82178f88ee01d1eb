"""Weigh the evidence, with the weights that `training/fit.py` makes.

One hidden layer turns a contender's features into its odds against "no skill". The query's common
words, and with `[local]` its kind, raise or lower the odds of all contenders alike.
"""

import json
import math
import os
from collections.abc import Iterable
from functools import cache
from operator import mul
from typing import NamedTuple

from .features import Evidence, Features, feature_names

FOLDER = os.path.join(os.path.dirname(__file__), "data")
VERSION = 2  # of the weights file

# What the user taught outranks what was fitted. Past these likenesses to the query, an example
# moves the log odds, by TAUGHT_PULL for the very same words.
ALIKE_FOR, ALIKE_AGAINST, TAUGHT_PULL = 0.8, 0.4, 12


class Model(NamedTuple):
    """A weights file."""

    features: list[str]
    hidden: list[list[float]]  # for each unit, a weight for each feature and then a bias
    output: list[float]  # for each unit
    direct: list[float]  # from each feature straight to the log odds, and then a bias
    words: dict[str, float]  # for common words and pairs, such as "why is", whatever the skill
    kind: list[float]  # for `Evidence.kind`
    ordinary: dict[str, int]  # how often each stem was seen in prompts that need no skill
    anchors: list[str]  # prompts of many kinds, for the embedding model to compare a query with

    def scores(self, evidence: Evidence) -> list[float]:
        """For each contender, from 0 to 1. What they leave of 1 is for no skill at all."""
        common = [self.words[word] for word in evidence.words if word in self.words]
        prior = math.fsum(common) / word_scale(len(common)) + _dot(self.kind, evidence.kind)
        log_odds = [
            prior + self._log_odds(each) + taught_pull(each, evidence) for each in evidence.features
        ]
        odds = [math.exp(min(each, 30)) for each in log_odds]
        return [own / (1 + sum(odds)) for own in odds]

    def _log_odds(self, features: Features) -> float:
        inputs = [*map(features.__getitem__, self.features), 1]
        units = [max(_dot(weights, inputs), 0) for weights in self.hidden]
        return _dot(self.output, units) + _dot(self.direct, inputs)


@cache
def load_model(tier: str) -> Model:
    """The shipped weights for "base" or "local". Raises ValueError if they don't fit the code."""
    with open(os.path.join(FOLDER, f"{tier}.json"), "rb") as file:
        fields = json.load(file)
    if fields.pop("version", None) != VERSION:
        raise ValueError(f"{tier}.json is not a weights file of version {VERSION}")
    if fields["features"] != feature_names(tier):
        raise ValueError(f"{tier}.json was fitted for other features: run `nox -s fit -- --save`")
    return Model(**fields)


def word_scale(count: int) -> float:
    """What a query's common words are divided by, so that they don't decide a long one."""
    return math.sqrt(max(count, 4)) / 2


def taught_pull(features: Features, evidence: Evidence) -> float:
    """How far the nearest example, this skill's or one that needs none, moves the log odds."""
    own, against = features["nearest_example"], evidence.nearest_no_skill
    if own >= against:
        return TAUGHT_PULL * max(own - ALIKE_FOR, 0) / (1 - ALIKE_FOR)
    return -TAUGHT_PULL * math.pow(max(against - ALIKE_AGAINST, 0) / (1 - ALIKE_AGAINST), 1.5)


def _dot(weights: Iterable[float], inputs: Iterable[float]) -> float:
    return float(sum(map(mul, weights, inputs)))
