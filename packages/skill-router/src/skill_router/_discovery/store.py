"""Files that the router can do without: one that is missing, torn or unwritable costs only time."""

import marshal
import os
import sys
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from typesafe_client.kit.files import write_whole

from .._version import __version__

VERSION = 1
KEEP_SECONDS = 30 * 86_400


class Store:
    """A folder of plain values by key. A file is dropped a month after it was written."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, key: object) -> Path:
        return self._folder / f"{zlib.crc32(_signed(key).encode()):08x}"

    def load(self, key: object) -> Any:
        """The value that was saved under `key`, or None."""
        try:
            data = memoryview(self.path(key).read_bytes())
            # marshal is several times as quick as JSON, but must never be given damaged data.
            if data[:4] != _checksum(data[4:]):
                return None
            signed, value = marshal.loads(data[4:])
        except (OSError, EOFError, TypeError, ValueError):
            return None
        return value if signed == _signed(key) else None

    def save(self, key: object, value: Any) -> bool:
        """Whether it could be saved."""
        data = marshal.dumps((_signed(key), value))
        try:
            write_whole(self.path(key), _checksum(data) + data, durable=False)
        except OSError:
            return False
        drop_old_files(self._folder, KEEP_SECONDS)
        return True


def drop_old_files(folder: Path, seconds: float) -> None:
    with suppress(OSError), os.scandir(folder) as files:
        for file in files:
            with suppress(OSError):
                if time.time() - file.stat().st_mtime > seconds:
                    os.unlink(file)


def edition() -> str:
    """Another release may read the same files by other rules, and another Python write others."""
    return f"{VERSION}-{__version__}-{sys.implementation.cache_tag}"


def _signed(key: object) -> str:
    return ascii((edition(), key))


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(4)
