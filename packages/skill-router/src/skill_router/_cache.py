"""The one cache: rosters and the ranker's index, in a SQLite file that every process shares.

The router can do without it. A cache that is missing, damaged, busy or read-only costs only time.
"""

import marshal
import sqlite3
import sys
import time
import zlib
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from typing import Any

from ._version import __version__

MAX_BYTES = 512 << 20
KEEP_SECONDS = 30 * 86_400
BUSY_SECONDS = 1  # how long to wait for another process's write

# Another release may read the same skills by other rules, and another Python marshal otherwise.
_EDITION = f"{__version__} {sys.implementation.cache_tag} "
_KEYS_PER_QUERY = 500
_SET_UP = """
    PRAGMA auto_vacuum = FULL;
    PRAGMA synchronous = OFF;  -- What a power cut spoils is noticed, and made again.
    PRAGMA cache_spill = OFF;  -- Readers then wait only for the commit itself.
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, written REAL, value BLOB);
    CREATE INDEX IF NOT EXISTS by_age ON entries (written);
"""


class Cache:
    """Plain values by key. No method raises, and threads and processes may share one.

    A value is anything that `marshal` takes, but None. Any entry may vanish: a write drops those
    that are a month old, and then the oldest until the file is within `max_bytes`. What can't be
    saved is kept in memory for the life of this object.

    Args:
        folder: where the file is. It is made at the first write.
        max_bytes: how large the file may grow.
    """

    def __init__(self, folder: Path, *, max_bytes: int = MAX_BYTES) -> None:
        self.folder = folder
        self.path = folder / "cache.sqlite3"
        self._max_bytes = max_bytes
        self._unsaved: dict[bytes, bytes] = {}

    @property
    def all_saved(self) -> bool:
        """False if something that was put here is only in memory."""
        return not self._unsaved

    def get(self, key: str) -> Any:
        """The value under `key`, or None."""
        return self.get_many([key]).get(key)

    def get_many(self, keys: Iterable[str]) -> dict[str, Any]:
        """The values of those `keys` that have one. Far quicker than a `get` for each."""
        wanted = {_stored_key(key): key for key in keys}
        found: dict[bytes, bytes] = {}
        with suppress(OSError, sqlite3.Error, UnicodeDecodeError), self._connect() as database:
            found = _select(database, list(wanted))
        found |= {key: data for key in wanted if (data := self._unsaved.get(key))}
        values = {name: _unpack(key, found.get(key)) for key, name in wanted.items()}
        return {name: value for name, value in values.items() if value is not None}

    def put(self, key: str, value: Any) -> bool:
        """Keep one value, and say whether it reached the disk."""
        return self.put_many({key: value})

    def put_many(self, values: Mapping[str, Any]) -> bool:
        """Keep all of `values` in one transaction, and say whether they reached the disk."""
        keys = map(_stored_key, values)
        packed = {key: _pack(key, value) for key, value in zip(keys, values.values(), strict=True)}
        if self._save(packed):
            for key in packed:
                self._unsaved.pop(key, None)
            return True
        self._unsaved |= packed
        return False

    def _save(self, packed: dict[bytes, bytes]) -> bool:
        """Write, and if the file will not have it for any reason but being busy, start anew."""
        with suppress(OSError, sqlite3.Error):
            try:
                self._write(packed)
            except (sqlite3.Error, UnicodeDecodeError) as error:  # SQLite's message may be damaged.
                if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                    raise
                self.path.unlink(missing_ok=True)
                self._write(packed)
            return True
        return False

    def _write(self, packed: dict[bytes, bytes]) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Closing any handle of a file drops the process's locks on it, so open only a new one.
        with suppress(FileExistsError):
            self.path.touch(mode=0o600, exist_ok=False)
        now = time.time()
        with self._connect() as database:
            database.executescript(_SET_UP)
            rows = ((key, now, data) for key, data in packed.items())
            database.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows)
            self._evict(database, now)
            if _select(database, list(packed)) != packed:
                raise sqlite3.DatabaseError("the file does not give back what was put in it")
            database.commit()

    def _evict(self, database: sqlite3.Connection, now: float) -> None:
        database.execute("DELETE FROM entries WHERE written < ?", [now - KEEP_SECONDS])
        size = """SELECT (page_count - freelist_count) * page_size
                  FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
        oldest = """DELETE FROM entries
                    WHERE written = (SELECT min(written) FROM entries) AND written != ?"""
        while database.execute(size).fetchone()[0] > self._max_bytes:
            if not database.execute(oldest, [now]).rowcount:
                break

    def _connect(self) -> AbstractContextManager[sqlite3.Connection]:
        """A connection for one call, so that the file may be deleted at any time between two."""
        self.path.stat()  # SQLite would make a missing file, for all to read.
        return closing(sqlite3.connect(self.path, timeout=BUSY_SECONDS))


def _select(database: sqlite3.Connection, keys: list[bytes]) -> dict[bytes, bytes]:
    found: dict[bytes, bytes] = {}
    for start in range(0, len(keys), _KEYS_PER_QUERY):
        some = keys[start : start + _KEYS_PER_QUERY]
        marks = ",".join("?" * len(some))
        query = f"SELECT key, value FROM entries WHERE key IN ({marks})"
        found.update(database.execute(query, some))
    return found


def _stored_key(key: str) -> bytes:
    return (_EDITION + key).encode(errors="surrogatepass")  # A key may hold any file's name.


def _pack(key: bytes, value: Any) -> bytes:
    data = marshal.dumps(value)
    return _checksum(key, data) + data


def _unpack(key: bytes, packed: object) -> Any:
    """SQLite notices no damage inside a value, and marshal must never be given any."""
    if not isinstance(packed, bytes):
        return None
    data = memoryview(packed)[4:]
    return marshal.loads(data) if packed[:4] == _checksum(key, data) else None


def _checksum(key: bytes, data: bytes | memoryview) -> bytes:
    return zlib.crc32(data, zlib.crc32(key)).to_bytes(4)
