"""What stems leave out: a query's small words, their order, and the parts of its long ones.

Descriptions quote what people say, as in "where did we leave off", and such a phrase may have no
rare word at all.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple, Self

from .tokens import words

FIRST_WORDS, LAST_WORDS = 30, 12  # of a long query
FRAGMENT = 4  # characters
MEASURES = ("fragments", "own_fragments", "twos", "twos_share", "threes", "threes_share")


class Phrasing(NamedTuple):
    """Pieces of a query, to be looked for in texts that are `spelt_out`."""

    fragments: set[str]  # of each word, and the spaces around it
    twos: set[str]  # words in a row
    threes: set[str]

    @classmethod
    def of(cls, query: Sequence[str]) -> Self:
        """The pieces of a query's words."""
        said = list(query)
        del said[FIRST_WORDS:-LAST_WORDS]
        return cls(
            {piece for word in said for piece in _fragments(f" {word} ")},
            _runs(said, 2),
            _runs(said, 3),
        )

    def found_in(self, field: str, texts: Sequence[str]) -> Iterator[dict[str, float]]:
        """The MEASURES of each of some rival texts, named after their `field`."""
        found = [[[p for p in pieces if p in text] for pieces in self] for text in texts]
        owners = Counter(chain.from_iterable(fragments for fragments, _, _ in found))
        for text, (fragments, twos, threes) in zip(texts, found, strict=True):
            size = math.sqrt((len(self.fragments) + 10) * (len(text) + 100)) / 10
            yield {
                f"{field}_fragments": len(fragments) / size,
                f"{field}_own_fragments": math.fsum(1 / owners[each] for each in fragments) / size,
                f"{field}_twos": math.log1p(len(twos)),
                f"{field}_twos_share": len(twos) / max(len(self.twos), 3),
                f"{field}_threes": math.log1p(len(threes)),
                f"{field}_threes_share": len(threes) / max(len(self.threes), 3),
            }


def spelt_out(text: str) -> str:
    """All of a text's words, each between spaces."""
    return f" {' '.join(words(text))} "


def _fragments(word: str) -> list[str]:
    return [word[start : start + FRAGMENT] for start in range(len(word) - FRAGMENT + 1)]


def _runs(said: Sequence[str], length: int) -> set[str]:
    starts = range(len(said) - length + 1)
    return {f" {' '.join(said[start : start + length])} " for start in starts}
