"""One file of an index. It is written once, and read a piece at a time.

A header names the skills in it. Then come a record for each skill, and the parts that are made from
all the records together. Every piece has a checksum, as marshal must never be given damaged data.
"""

import marshal
import zlib
from array import array
from collections.abc import Sequence
from functools import lru_cache
from io import BytesIO
from itertools import accumulate
from typing import Any

KEPT_PARTS = 256  # in memory, by a router that lives on


class Damaged(Exception):
    """A segment's file is gone, or is not as it was written."""

    def __init__(self, path: str) -> None:
        self.path = path


def pack(keys: list[str], records: Sequence[Any], parts: Sequence[Any]) -> bytes:
    pieces = [*map(_sealed, records), *map(_sealed, parts)]
    header = _sealed((keys, array("Q", accumulate(map(len, pieces), initial=0)).tobytes()))
    return b"".join([len(header).to_bytes(3), header, *pieces])


class Segment:
    """Reads `path`, or `data` where that could not be saved. Raises Damaged.

    The file is opened for each read: were it mapped, cutting it short would kill the process.
    """

    def __init__(self, path: str, data: bytes | None = None) -> None:
        self.path = path
        self._data = data
        self._start = 3 + int.from_bytes(self._read(0, 3))
        self.keys: list[str]
        self.keys, offsets = self._piece(3, self._start)
        self._offsets = array("Q", offsets)
        self.parts = len(self._offsets) - 1 - len(self.keys)
        self.part = lru_cache(KEPT_PARTS)(lambda number: self.record(len(self.keys) + number))

    def record(self, number: int) -> Any:
        start, end = self._offsets[number : number + 2]
        return self._piece(self._start + start, self._start + end)

    def _piece(self, start: int, end: int) -> Any:
        piece = memoryview(self._read(start, end))
        if len(piece) <= 4 or piece[:4] != zlib.crc32(piece[4:]).to_bytes(4):
            raise Damaged(self.path)
        return marshal.loads(piece[4:])

    def _read(self, start: int, end: int) -> bytes:
        try:
            with BytesIO(self._data) if self._data else open(self.path, "rb", 0) as file:
                file.seek(start)
                return file.read(end - start)
        except OSError:
            raise Damaged(self.path) from None


def _sealed(value: Any) -> bytes:
    data = marshal.dumps(value)
    return zlib.crc32(data).to_bytes(4) + data
