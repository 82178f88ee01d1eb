"""Vector sums with no numpy, which takes longer to import than the hook takes to run.

A vector is one long integer, with 32 bits for each figure in fixed point. Python then adds two
vectors, or scales one, in a single step, several times as quickly as it would a list.
"""

from collections.abc import Iterable, Sequence
from struct import Struct

_BITS = 32
ONE = 1 << 10  # in a weight and in an input, and so squared in a sum, which must stay below 2,048


class Layer:
    """`rows` has a row of weights in fixed point for each input, and a column for each unit."""

    def __init__(self, rows: Sequence[Sequence[int]]) -> None:
        self._format = Struct(f"<{len(rows[0])}i")
        self._signs = self._pack([-1 << (_BITS - 1)] * len(rows[0]))
        self._rows = [(self._pack(row) ^ self._signs) - self._signs for row in rows]

    def apply(self, inputs: Sequence[float]) -> int:
        pairs = zip(inputs, self._rows, strict=True)
        return sum([round(value * ONE) * row for value, row in pairs if value])

    def rectified_sum(self, vectors: Iterable[int]) -> list[float]:
        """The sum of the vectors, each with its negative figures set to zero."""
        total, signs = 0, self._signs
        for vector in vectors:
            raised = vector + signs  # Now a figure's top bit is set unless it was negative.
            tops = raised & signs
            total += raised & (tops - (tops >> (_BITS - 1)))
        figures = self._format.unpack(total.to_bytes(self._format.size, "little"))
        return [figure / ONE**2 for figure in figures]

    def _pack(self, figures: Sequence[int]) -> int:
        return int.from_bytes(self._format.pack(*figures), "little")
