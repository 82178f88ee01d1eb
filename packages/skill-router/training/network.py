"""The ranker's model in numpy: fit it by Adam, and hand it over as the router's own `Model`."""

from collections import Counter
from typing import NamedTuple

import adam
import numpy as np

from skill_router._ranker.features import CONTENDERS
from skill_router._ranker.lexicon import look_up
from skill_router._ranker.model import word_scale
from skill_router._ranker.tokens import FUNCTION_WORDS, stem

VOTERS, UNITS = 3, 12  # Several small nets, fitted apart and averaged, vary less than one.
COMMON_WORDS = 1200
EPOCHS, BATCH, RATE = 12, 256, 0.01
PENALTY, PRIOR_PENALTY = 7e-4, 8e-5
TEMPERATURE = 1.15  # Fitted on our own rows, the model is too sure of other people's.
KIND_SCALE = 1.5  # lightens the penalty on those weights
ABSENT = -50  # the log odds of a contender that is not there


class Table(NamedTuple):
    """Cases as arrays."""

    features: np.ndarray  # by case, contender and feature; the last feature is 1
    priors: np.ndarray  # by case: the common words, then the kind
    offsets: np.ndarray  # by case and contender: what is added to the log odds, and not fitted
    right: np.ndarray  # by case and contender

    @classmethod
    def of(cls, cases, words):
        width, kinds = max(c.features.shape[-1] for c in cases), max(len(c.kind) for c in cases)
        table = cls(
            np.ones((len(cases), CONTENDERS, width + 1), "f"),
            np.zeros((len(cases), len(words) + kinds), "f"),
            np.full((len(cases), CONTENDERS), ABSENT, "f"),
            np.zeros((len(cases), CONTENDERS), bool),
        )
        columns = {word: column for column, word in enumerate(words)}
        for n, case in enumerate(cases):
            if count := len(case.contenders):
                said = [columns[word] for word in case.words if word in columns]
                table.features[n, :count, :-1] = case.features
                table.priors[n, said] = 1 / word_scale(len(said))
                table.priors[n, len(words) :][: len(case.kind)] = case.kind * KIND_SCALE
                table.offsets[n, :count] = case.pulls
                table.right[n, :count] = [name in case.right for name in case.contenders]
        return table

    def rows(self, which):
        return Table(*(array[which] for array in self))


class Network(NamedTuple):
    hidden: np.ndarray  # by feature and unit
    output: np.ndarray
    direct: np.ndarray
    prior: np.ndarray

    def forward(self, table):
        """The hidden units, and the log odds by case and contender."""
        features = table.features.reshape(-1, len(self.direct))
        units = np.maximum(features @ self.hidden, 0)
        own = (units @ self.output + features @ self.direct).reshape(-1, CONTENDERS)
        return units, own + (table.priors @ self.prior)[:, None] + table.offsets

    def gradients(self, table, weights):
        """Of the cross-entropy of "one of the right contenders", or of "none" if none is right."""
        units, log_odds = self.forward(table)
        wanted = np.exp(log_odds.clip(ABSENT, 30)) * table.right
        error = scores(log_odds) - wanted / (wanted.sum(1, keepdims=True) + 1e-30)
        error *= weights[:, None] / len(weights)
        flat, features = error.ravel(), table.features.reshape(-1, len(self.direct))
        return Network(
            features.T @ (np.outer(flat, self.output) * (units > 0)) + PENALTY * self.hidden,
            flat @ units + PENALTY * self.output,
            flat @ features + PENALTY * self.direct,
            error.sum(1) @ table.priors + PRIOR_PENALTY * self.prior,
        )

    def fields(self, words):
        """Its share of a weights file."""
        hidden, output, direct, prior = (part.astype(float).round(4) for part in self)
        return {
            "hidden": hidden.T.tolist(),
            "output": output.tolist(),
            "direct": direct.tolist(),
            "words": dict(zip(words, prior.tolist(), strict=False)),
            "kind": (prior[len(words) :] * KIND_SCALE).round(4).tolist(),
        }


def scores(log_odds):
    odds = np.exp(log_odds.clip(ABSENT, 30))
    return odds / (1 + odds.sum(1, keepdims=True))


def fit(table, weights):
    """`weights` says how much each case counts."""
    # Fitted on features of mean 0 and like spread; `standardise` is then folded into the weights.
    present = table.features[table.offsets > ABSENT][:, :-1]
    spread = present.std(0) + 0.03
    standardise = np.diag(np.append(1 / spread, 1)).astype("f")
    standardise[-1, :-1] = -present.mean(0) / spread
    table = table._replace(features=table.features @ standardise)
    weights = (weights / weights.mean()).astype("f")
    hidden, output, direct, prior = zip(
        *(_fit_voter(table, weights, seed) for seed in range(VOTERS)), strict=True
    )
    return Network(
        standardise @ np.hstack(hidden),
        np.hstack(output) / VOTERS / TEMPERATURE,
        standardise @ np.mean(direct, 0) / TEMPERATURE,
        np.mean(prior, 0) / TEMPERATURE,
    )


def _fit_voter(table, weights, seed):
    draw, width = np.random.default_rng(seed), table.features.shape[-1]
    network = Network(
        draw.normal(0, width**-0.5, (width, UNITS)).astype("f"),
        draw.normal(0, 0.1, UNITS).astype("f"),
        np.zeros(width, "f"),
        np.zeros(table.priors.shape[1], "f"),
    )
    batches = adam.batches_of(len(weights), BATCH, EPOCHS, draw)
    adam.descend(network, lambda b: network.gradients(table.rows(b), weights[b]), batches, RATE)
    return network


def common_words(cases):
    """Only everyday English, so that no product's name gets a weight."""
    prompts = {case.row.text: case.words for case in cases}.values()
    counts = Counter(word for words in prompts for word in sorted(words))
    plain = [words for words, _ in counts.most_common() if all(map(_is_plain, words.split()))]
    return sorted(plain[:COMMON_WORDS])


def _is_plain(word):
    return word == "^" or word in FUNCTION_WORDS or look_up(stem(word)).in_english > 0.5
