"""From a chat reply's token log-probabilities to probabilities over labels."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._errors import AnswerError
from ..kit.nested import dig

# With less of the mass on the labels than this, the model mostly wanted to say something else.
REAL_MASS = 0.5
_NEGLIGIBLE = 0.01
_BELOW = 0.999  # so that a label that is not listed never ties with one that is
_WORD = re.compile(r"\w+")
_ARTICLE = re.compile(r"\W*A [a-z]")  # as in "A good fit would be"
_PREAMBLE = re.compile(r"^\W*answer\W*:", re.IGNORECASE)


class Distribution(NamedTuple):
    probabilities: Sequence[float]  # one for each label, summing to 1
    real: bool
    cut_off_at: int | None = None  # the length of a list of top tokens too short for the labels

    @property
    def winner(self) -> int:
        return self.probabilities.index(max(self.probabilities))

    @property
    def mean(self) -> float:
        mean = sum(place * p for place, p in enumerate(self.probabilities))
        return min(mean, len(self.probabilities) - 1.0)

    @property
    def choice_confidence(self) -> float:
        """TypeSafe's formula: how far the top probability stands above an even split."""
        even = 1 / len(self.probabilities)
        return max(0.0, (max(self.probabilities) - even) / (1 - even))

    @property
    def score_confidence(self) -> float:
        """TypeSafe's formula: the spread around the top level, against an even split's."""
        count, winner = len(self.probabilities), self.winner
        spread = sum(p * abs(place - winner) for place, p in enumerate(self.probabilities))
        even = sum(abs(place - (count - 1) / 2) for place in range(count)) / count
        return max(0.0, 1 - spread / even)


def read_distribution(completion: object, labels: Sequence[str]) -> Distribution:
    words = [label.casefold() for label in labels]
    top = _top_tokens(dig(completion, "logprobs", "content"))
    reply = str(dig(completion, "message", "content") or "")
    is_prose = _ARTICLE.match(reply)
    masses = [sum(p for token, p in top if token == word) for word in words]
    if not any(masses):
        said = _word(_PREAMBLE.sub("", reply))
        if is_prose or said not in words:
            raise AnswerError("the chat model's reply is not one of the labels")
        return Distribution([float(word == said) for word in words], real=False)

    real = sum(masses) >= REAL_MASS and not is_prose
    unlisted = max(0.0, 1 - sum(p for _, p in top))
    cut_off = 2 <= len(top) < len(labels) and unlisted > _NEGLIGIBLE
    # A label that is not listed is not impossible: "No" alone at 0.6 leaves "Yes" up to 0.4.
    ceiling = min(unlisted / max(1, masses.count(0)), *(p * _BELOW for _, p in top))
    masses = [mass or max(ceiling, 1e-12) for mass in masses]
    return Distribution(_normalised(masses), real, len(top) if cut_off else None)


def merge_groups(groups: Sequence[Distribution], final: Distribution) -> Distribution:
    """An option stands to its group's winner as it did in the group, and winners as in `final`."""
    masses = [
        p / max(group.probabilities) * winners_p
        for group, winners_p in zip(groups, final.probabilities, strict=True)
        for p in group.probabilities
    ]
    return Distribution(_normalised(masses), final.real and groups[final.winner].real)


def _top_tokens(positions: Any) -> list[tuple[str, float]]:
    """The candidates, and their probabilities, for the first token that is not punctuation."""
    if not isinstance(positions, list) or not positions:
        return []
    first = next((p for p in positions if _word(dig(p, "token"))), positions[0])
    entries = dig(first, "top_logprobs")
    top = []
    for entry in entries if isinstance(entries, list) else []:
        logprob = dig(entry, "logprob")
        if type(logprob) not in (int, float) or not logprob <= 1e-4:
            raise AnswerError("a log-probability is not a number up to 0")
        top.append((_word(dig(entry, "token")), math.exp(max(logprob, -700))))
    return top


def _word(text: object) -> str:
    found = _WORD.search(text) if isinstance(text, str) else None
    return found[0].casefold() if found else ""


def _normalised(masses: Sequence[float]) -> list[float]:
    total = sum(masses)
    return [mass / total for mass in masses]
