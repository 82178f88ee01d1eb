"""A text's meaning as a vector, in plain Python: importing numpy would double the hook's time."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from operator import mul, sub

from .lexicon import DIMENSIONS, LEVELS, look_up

# A byte for each dimension, on either side of `_ZERO`. It is empty if no word was known.
Vector = bytes

_ZERO = 127.5
_ORIGIN = (_ZERO,) * DIMENSIONS
_WORD_LENGTH = 700  # of one word's vector, about
_WHOLE = 0xFFFF // (LEVELS - 1)  # what the words' shares come to, so that no sum passes 16 bits


def agreement(vector: Vector) -> float:
    """How far the words of a text point the same way: about 1 for a single word."""
    return _length(vector) / _WORD_LENGTH if vector else 0


@lru_cache(maxsize=32)  # Several features of a skill share one.
def cosine(one: Vector, other: Vector) -> float:
    """How alike two texts are, from -1 to 1. By the law of cosines, since `dist` runs in C."""
    if not (one and other):
        return 0
    a, b = _length(one), _length(other)
    return (a * a + b * b - math.dist(one, other) ** 2) / (2 * a * b)


def cosine_apart(one: Vector, other: Vector, shared: Vector) -> float:
    """How alike two texts are, apart from what they have of a third."""
    overlap = cosine(other, shared)
    remainder = math.sqrt(1.1 - overlap**2)  # never 0, though `other` may be all of `shared`
    return (cosine(one, other) - cosine(one, shared) * overlap) / remainder


def centre_of(vectors: Iterable[Vector]) -> Vector:
    """The mean of some texts."""
    return bytes(round(sum(each) / len(each)) for each in zip(*filter(None, vectors), strict=True))


def signs_of(vector: Vector) -> int:
    """A bit for each dimension. It is rougher, and far quicker to compare."""
    return int(vector.translate(b"0" * 128 + b"1" * 128) or b"0", 2)


def rough_cosines(signs: int, others: Sequence[int]) -> list[float]:
    """How alike a text is to each of many others, by their signs alone."""
    return [1 - 2 * (signs ^ other).bit_count() / DIMENSIONS for other in others]


def mean_of_words(weights: Mapping[str, float]) -> Vector:
    """The mean of the lexicon's vectors for some stems, each by its weight and its salience."""
    known = [(word, weight) for stem, weight in weights.items() if (word := look_up(stem)).vector]
    parts = [word.salience * weight for word, weight in known]
    if not (total := sum(parts)):
        return b""
    # Rounded as running sums, so that the shares come to the whole exactly.
    marks = [round(_WHOLE * each / total) for each in accumulate(parts, initial=0)]
    shares = map(sub, marks[1:], marks)
    sums = sum(map(mul, shares, [_widened(word.vector) for word, _ in known]))
    return sums.to_bytes(2 * DIMENSIONS)[::2]  # the high byte of each sum


@lru_cache(maxsize=128)
def _length(vector: Vector) -> float:
    return math.dist(vector, _ORIGIN)


@lru_cache(maxsize=1 << 15)
def _widened(vector: str) -> int:
    """Each digit widened to 16 bits, so that one addition adds in all dimensions at once.

    Adding lists would make a first index several times as slow.
    """
    return int("000".join(vector), 16)
