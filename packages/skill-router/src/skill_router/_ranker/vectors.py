"""A text's meaning as a vector, in plain Python: importing numpy would double the hook's time."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from operator import mul

from .lexicon import DIMENSIONS, look_up

# A byte for each dimension, on either side of `_ZERO`. It is empty if no word was known.
Vector = bytes

_ZERO = 127.5
_ORIGIN = (_ZERO,) * DIMENSIONS
_MOST_VOTES = 0xFFFF
_UNRELATED = (
    0.4 * DIMENSIONS
)  # By chance alone, some word in a list differs in only this many bits.


def unpack(vector: Vector) -> list[float]:
    """A vector as numbers, of length 1."""
    length = _length(vector) if vector else 1
    return [(value - _ZERO) / length for value in vector]


def cosine(one: Vector, other: Vector) -> float:
    """How alike two texts are, from -1 to 1. By the law of cosines, since `dist` runs in C."""
    if not (one and other):
        return 0
    a, b = _length(one), _length(other)
    return (a * a + b * b - math.dist(one, other) ** 2) / (2 * a * b)


def signs_of(vector: Vector) -> int:
    """A bit for each dimension, as the lexicon has of a word. It is rougher, and far quicker."""
    return int(vector.translate(b"0" * 128 + b"1" * 128) or b"0", 2)


def rough_cosines(signs: int, others: Sequence[int]) -> list[float]:
    """How alike a text is to each of many others, by their signs alone."""
    return [1 - 2 * (signs ^ other).bit_count() / DIMENSIONS for other in others]


def mean_of_words(weights: Mapping[str, float]) -> Vector:
    """The mean of the lexicon's vectors for some stems, each by its weight and its salience."""
    known = [(word, weight) for stem, weight in weights.items() if (word := look_up(stem)).signs]
    if not (total := sum([word.salience * weight for word, weight in known])):
        return b""
    # Each word votes in each dimension, for or against.
    votes = [int(word.salience * weight / total * _MOST_VOTES) for word, weight in known]
    ayes = sum(map(mul, votes, [_counters(word.signs) for word, _ in known]))
    return ayes.to_bytes(2 * DIMENSIONS)[::2]  # the high byte of each count


def word_likeness(signs: int, others: Sequence[int]) -> float:
    """How alike a word is to the nearest of some others, from 0 to 1."""
    differing = min([(signs ^ other).bit_count() for other in others], default=DIMENSIONS)
    return max(1 - differing / _UNRELATED, 0) if signs else 0


@lru_cache(maxsize=64)
def _length(vector: Vector) -> float:
    return math.dist(vector, _ORIGIN)


@lru_cache(maxsize=1 << 15)
def _counters(signs: int) -> int:
    """Each bit widened to 16, so that one addition counts in all dimensions at once.

    Adding lists would make a first index several times as slow.
    """
    return int("000".join(f"{signs:b}"), 16)
