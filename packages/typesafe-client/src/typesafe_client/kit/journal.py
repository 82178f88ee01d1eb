"""A JSON Lines log that many processes can add to at once."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import Any

from .files import locked, private, replace

__all__ = ["Journal"]

_BLOCK_BYTES = 16 << 10


class Journal:
    """Iterate it for its records, oldest first, or `reversed` for the newest first.

    Args:
        path: the file.
        max_bytes: past this size the file becomes `NAME.1`, in place of the one before.
    """

    def __init__(self, path: Path, *, max_bytes: int | None = None) -> None:
        self.path = path
        self._older = path.with_name(f"{path.name}.1")
        self._max_bytes = max_bytes

    def append(self, record: Mapping[str, object]) -> None:
        """Add one `record`, which should carry its format's version. Raises OSError."""
        line = json.dumps(record, separators=(",", ":")).encode() + b"\n"
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Elsewhere, the system itself keeps two appends apart.
        on_windows = sys.platform == "win32"
        with locked(Path(f"{self.path}.lock")) if on_windows else nullcontext():
            self._append(line)

    def _append(self, line: bytes) -> None:
        with open(self.path, "a+b", opener=private) as file:
            if size := file.tell():
                file.seek(size - 1)
                if file.read(1) != b"\n":  # A full disk tore the last line; don't join it.
                    line = b"\n" + line
            file.write(line)
            file.flush()
            end = os.lseek(file.fileno(), 0, os.SEEK_CUR)
        # Only the writer whose line crossed the limit rotates, so that two never do.
        if self._max_bytes and end // self._max_bytes > (end - len(line)) // self._max_bytes:
            replace(self.path, self._older)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return _records([self._older, self.path], iter)

    def __reversed__(self) -> Iterator[dict[str, Any]]:
        return _records([self.path, self._older], _lines_backwards)

    def newest(self, count: int) -> list[dict[str, Any]]:
        """The last `count` records, oldest first. It reads no more of the file than they take."""
        return list(islice(reversed(self), count))[::-1]

    def clear(self) -> None:
        """Delete every record."""
        self.path.unlink(missing_ok=True)
        self._older.unlink(missing_ok=True)


def _records(
    paths: Iterable[Path], lines: Callable[[BufferedReader], Iterator[bytes]]
) -> Iterator[dict[str, Any]]:
    for path in paths:
        try:
            file = path.open("rb")
        except (FileNotFoundError, NotADirectoryError):
            continue
        with file:
            for line in lines(file):
                try:
                    record = json.loads(line)
                except ValueError:  # A torn line.
                    continue
                if isinstance(record, dict):
                    yield record


def _lines_backwards(file: BufferedReader) -> Iterator[bytes]:
    start, partial = file.seek(0, os.SEEK_END), b""
    while start:
        size = min(start, max(_BLOCK_BYTES, len(partial)))
        start = file.seek(start - size)
        partial, *whole = (file.read(size) + partial).split(b"\n")
        yield from reversed(whole)
    yield partial
