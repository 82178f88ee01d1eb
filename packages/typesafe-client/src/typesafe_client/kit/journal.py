"""A JSON Lines log that many processes can add to at once, with no lock."""

from __future__ import annotations

import json
import os
from pathlib import Path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any


class Journal:
    """Past `max_bytes` the file becomes `NAME.1`, in place of the one before."""

    def __init__(self, path: Path, *, max_bytes: int | None = None) -> None:
        self.path = path
        self._older = path.with_name(f"{path.name}.1")
        self._max_bytes = max_bytes

    def append(self, record: Mapping[str, object]) -> None:
        """Add one record, which should carry its format's version. Raises OSError."""
        line = json.dumps(record, separators=(",", ":")).encode() + b"\n"
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(self.path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            if size := file.tell():
                file.seek(size - 1)
                if file.read(1) != b"\n":  # A full disk tore the last line; don't join it.
                    line = b"\n" + line
            file.write(line)
            file.flush()
            end = os.lseek(file.fileno(), 0, os.SEEK_CUR)
        # Only the writer whose line crossed the limit rotates, so that two never do.
        if self._max_bytes and end // self._max_bytes > (end - len(line)) // self._max_bytes:
            self.path.replace(self._older)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """The records, oldest first. A torn line is passed over."""
        for path in (self._older, self.path):
            try:
                file = path.open("rb")
            except (FileNotFoundError, NotADirectoryError):
                continue
            with file:
                for line in file:
                    try:
                        record = json.loads(line)
                    except ValueError:
                        continue
                    if isinstance(record, dict):
                        yield record

    def clear(self) -> None:
        self.path.unlink(missing_ok=True)
        self._older.unlink(missing_ok=True)
