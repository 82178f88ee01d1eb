"""OUT.progress: each state's result, saved under the state's hash the moment that it arrives."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .._errors import InputError
from .source import SMALL_CACHE, Source

VERSION = 2
# `job` has what the results depend on. `states` has every state that an input has had; `ok` is
# null until it is sent. `written` has the hashes that the output has unless someone edited it.
_TABLES = (
    "job (part TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "states (key BLOB PRIMARY KEY, ok INTEGER, result TEXT)",
    "written (hash BLOB)",
)
_PRAGMAS = ("locking_mode=EXCLUSIVE", "journal_mode=WAL", "synchronous=NORMAL", SMALL_CACHE)
CURE = "choose another --out, or pass --restart to replace it"


class Progress:
    """Holds the file's lock until it is closed, so that two batches never share an output.

    With no `path`, the results last only until then.
    """

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._lock = threading.Lock()
        if path:
            path.touch(mode=0o600)
        self._db = sqlite3.connect(
            path or "", timeout=0, isolation_level=None, check_same_thread=False
        )
        try:
            for pragma in _PRAGMAS:
                self._execute(f"PRAGMA {pragma}")
            self._version = self._execute("PRAGMA user_version")[0][0]
            if self._version > VERSION:
                raise InputError(f"{path} is from a later release: upgrade this program")
            for table in _TABLES:
                self._execute(f"CREATE TABLE IF NOT EXISTS {table}")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def begin(self, job: Mapping[str, str], source: Source, *, afresh: bool) -> None:
        """Take on an input. Raises InputError, changing nothing, if the results are not its own."""
        with self._transaction() as db:
            if self._version == 1 and not afresh:
                self._migrate(job, source)
            else:
                afresh = afresh or not self._has_answers("states")
            db.execute("DROP TABLE IF EXISTS rows")
            if afresh:
                db.execute("DELETE FROM job")
                db.execute("DELETE FROM states")
            saved = dict(db.execute("SELECT part, value FROM job"))
            if changed := [part for part in job if saved.get(part, job[part]) != job[part]]:
                raise self._refusal(f"other {' and '.join(changed)}")

            count = sum(1 for _ in source.all_keys())
            add = "INSERT OR IGNORE INTO states (key) VALUES (?)"
            known = count - db.executemany(add, source.all_keys()).rowcount
            if saved and not _are_related(int(saved["states"]), count, shared=known):
                raise self._refusal(f"other input ({known:,} of {count:,} states are known)")
            parts = {**job, "states": str(count)}
            db.executemany("INSERT OR REPLACE INTO job VALUES (?, ?)", parts.items())
            db.execute(f"PRAGMA user_version = {VERSION}")

    def save(self, key: bytes | None, result: Mapping[str, Any]) -> None:
        values = "error" not in result, json.dumps(result), key
        self._execute("UPDATE states SET ok = ?, result = ? WHERE key = ?", *values)

    def result(self, key: bytes) -> dict[str, Any] | None:
        found = self._execute("SELECT result FROM states WHERE key = ? AND ok NOTNULL", key)
        return json.loads(found[0][0]) if found else None

    def is_answered(self, key: bytes | None) -> bool:
        return bool(self._execute("SELECT 1 FROM states WHERE key = ? AND ok", key))

    def expect_output(self, either: bytes, other: bytes) -> None:
        self._execute("REPLACE INTO written (rowid, hash) VALUES (1, ?), (2, ?)", either, other)

    def is_expected_output(self, digest: bytes) -> bool:
        return bool(self._execute("SELECT 1 FROM written WHERE hash = ?", digest))

    def _migrate(self, job: Mapping[str, str], source: Source) -> None:
        """Version 1 kept each result under the hash of its whole row, and a server by host name."""
        db = self._db
        saved = dict(db.execute("SELECT part, value FROM job"))
        db.execute("DELETE FROM job")
        if not self._has_answers("rows"):
            return
        if saved.pop("columns") != " ".join(source.named).casefold():
            raise self._refusal("other columns")
        if saved["servers"] == urlsplit(job["servers"]).hostname:
            saved["servers"] = job["servers"]
        saved["states"] = saved.pop("input").split()[0]
        db.executemany("INSERT INTO job VALUES (?, ?)", saved.items())
        db.execute("CREATE INDEX by_hash ON rows (hash)")
        db.executemany(
            "INSERT INTO states SELECT ?, ok, result FROM rows WHERE hash IN (?, ?, ?)"
            " ON CONFLICT (key) DO UPDATE SET ok = 1, result = excluded.result WHERE excluded.ok",
            ((entry.key, *_old_hashes(entry.row.cells)) for entry in source.all_rows()),
        )

    def _has_answers(self, table: str) -> bool:
        return bool(self._db.execute(f"SELECT 1 FROM {table} WHERE ok").fetchone())

    def _refusal(self, what: str) -> InputError:
        out = str(self._path).removesuffix(".progress")
        return InputError(f"{out} holds results for {what}: {CURE}")

    def _execute(self, statement: str, *values: object) -> list[Any]:
        try:
            with self._lock:
                return self._db.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise self._trouble(error) from None

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._db:
                self._db.execute("BEGIN")
                yield self._db
        except sqlite3.Error as error:
            raise self._trouble(error) from None

    def _trouble(self, error: sqlite3.Error) -> OSError:
        if self._path is None:
            return OSError(f"can't keep results in the temporary folder: {error}")
        if "locked" in str(error):
            return OSError(f"{self._path}: another batch is using it")
        return OSError(f"{self._path}: {error}; if it is damaged, delete it and pass --restart")


def _are_related(before: int, now: int, *, shared: int) -> bool:
    """Whether one input may be the other, edited. Unrelated ones can share a "thanks" or two."""
    return shared > 0 and (shared >= max(before, now) / 2 or shared >= min(before, now) * 3 / 4)


def _old_hashes(cells: Mapping[str, Any]) -> Iterator[bytes]:
    """What version 1 may have made of a row: it trimmed plain lines, and the left of a cell."""
    for trim in (str, str.strip, lambda cell: cell.lstrip(" ")):
        row = {name: trim(cell) if isinstance(cell, str) else cell for name, cell in cells.items()}
        yield hashlib.sha256(json.dumps(row).encode()).digest()[:16]
