"""A text's meaning as a vector, in plain Python: importing numpy would double the hook's time."""

import math
import sys
from array import array
from collections.abc import Mapping, Sequence
from functools import lru_cache

from .lexicon import DIMENSIONS, look_up

# A vector of length `_LENGTH`, a byte for each dimension. It is empty if no word was known.
Vector = bytes

_LENGTH, _ZERO = 400, 128
_MOST_VOTES = 0xFFFF
_UNRELATED = (
    0.4 * DIMENSIONS
)  # By chance alone, some word in a list differs in only this many bits.


def pack(values: Sequence[float]) -> Vector:
    """The vector that points the same way as `values`."""
    if not (length := math.hypot(*values)):
        return b""
    scale = min(_LENGTH / length, (_ZERO - 1) / max(max(values), -min(values)))
    return bytes([int(value * scale + _ZERO + 0.5) for value in values])


def unpack(vector: Vector) -> list[float]:
    """A vector as numbers, of length 1."""
    return [(value - _ZERO) / _LENGTH for value in vector]


def cosine(one: Vector, other: Vector) -> float:
    """How alike two texts are, from -1 to 1."""
    return 1 - (math.dist(one, other) / _LENGTH) ** 2 / 2 if one and other else 0


def signs_of(vector: Vector) -> int:
    """A bit for each dimension, as the lexicon has of a word. It is rougher, and far quicker."""
    return int(vector.translate(b"0" * _ZERO + b"1" * _ZERO) or b"0", 2)


def rough_cosines(signs: int, others: Sequence[int]) -> list[float]:
    """How alike a text is to each of many others, by their signs alone."""
    return [1 - 2 * (signs ^ other).bit_count() / DIMENSIONS for other in others]


def mean_of_words(weights: Mapping[str, float]) -> Vector:
    """The mean of the lexicon's vectors for some stems, each by its weight and its salience."""
    known = [(word, weight) for stem, weight in weights.items() if (word := look_up(stem)).signs]
    if not (total := sum([word.salience * weight for word, weight in known])):
        return b""
    votes = [int(word.salience * weight / total * _MOST_VOTES) for word, weight in known]
    ayes = sum([vote * _counters(word.signs) for vote, (word, _) in zip(votes, known, strict=True)])
    half = sum(votes) / 2
    return pack([aye - half for aye in array("H", ayes.to_bytes(2 * DIMENSIONS, sys.byteorder))])


def word_likeness(signs: int, others: Sequence[int]) -> float:
    """How alike a word is to the nearest of some others, from 0 to 1."""
    differing = min([(signs ^ other).bit_count() for other in others], default=DIMENSIONS)
    return max(1 - differing / _UNRELATED, 0) if signs else 0


@lru_cache(maxsize=1 << 14)
def _counters(signs: int) -> int:
    """Each bit widened to 16, so that one addition counts in all dimensions at once.

    Adding lists would make a first index several times as slow.
    """
    return int("000".join(f"{signs:b}"), 16)
