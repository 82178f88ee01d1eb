"""OUT.progress: every row's result, saved the moment that it arrives, in whatever order."""

import hashlib
import json
import shutil
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from .._errors import InputError
from ..kit.tables import Row

VERSION = 1
# `ok` is null until the row is sent. `written` has the output's hash, unless a run was cut short.
_TABLES = f"""
    CREATE TABLE IF NOT EXISTS job (part TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS rows (row INTEGER PRIMARY KEY, hash BLOB, ok INTEGER, result TEXT);
    CREATE TABLE IF NOT EXISTS written (hash BLOB);
    PRAGMA user_version = {VERSION};
"""
_CURE = "choose another --out, or pass --restart to replace it"


class Progress:
    """Holds the file's lock until it is closed, so that two batches never share an output.

    The results depend on `job` and `rows`. Deleting the output, like `restart`, starts afresh.
    """

    def __init__(
        self, out: Path, job: Mapping[str, str], rows: Iterable[Row], *, restart: bool
    ) -> None:
        self._out, self._path = out, out.with_name(f"{out.name}.progress")
        self._lock = threading.Lock()
        fresh = restart or not out.exists() or (not self._path.exists() and not out.stat().st_size)
        if not fresh and not self._path.exists():
            raise InputError(f"{out} exists, and has no {self._path.name} to resume from: {_CURE}")
        self._path.touch(mode=0o600)
        self._db = sqlite3.connect(self._path, timeout=0, check_same_thread=False)
        try:
            self._open()
            if fresh or not self.count_done():
                self._start(job, rows)
            else:
                self._resume(job, rows)
            self.edited_copy = None if fresh else self._copy_if_edited()
            self._execute("DELETE FROM written")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def save(self, row: int, result: Mapping[str, Any]) -> None:
        values = "error" not in result, json.dumps(result), row
        self._execute("UPDATE rows SET ok = ?, result = ? WHERE row = ?", *values)

    def result(self, row: int) -> dict[str, Any] | None:
        found = self._execute("SELECT result FROM rows WHERE row = ? AND ok NOTNULL", row)
        return json.loads(found[0][0]) if found else None

    def is_done(self, row: int) -> bool:
        return bool(self._execute("SELECT 1 FROM rows WHERE row = ? AND ok", row))

    def count_done(self) -> int:
        return int(self._execute("SELECT count(*) FROM rows WHERE ok")[0][0])

    def note_written(self) -> None:
        self._execute("INSERT INTO written VALUES (?)", self._output_hash())

    def _open(self) -> None:
        for pragma in ("locking_mode = EXCLUSIVE", "journal_mode = WAL", "synchronous = NORMAL"):
            self._execute(f"PRAGMA {pragma}")
        if self._execute("PRAGMA user_version")[0][0] > VERSION:
            raise InputError(f"{self._path} is from a later release: upgrade this program")
        for statement in _TABLES.split(";"):
            self._execute(statement)

    def _start(self, job: Mapping[str, str], rows: Iterable[Row]) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM rows")
            db.executemany("INSERT OR REPLACE INTO job VALUES (?, ?)", job.items())
            db.executemany(
                "INSERT INTO rows (row, hash) VALUES (?, ?)", enumerate(map(_hash, rows))
            )

    def _resume(self, job: Mapping[str, str], rows: Iterable[Row]) -> None:
        """Only a row that failed may have changed."""
        saved = dict(self._execute("SELECT part, value FROM job"))
        if changed := [part for part, value in job.items() if saved.get(part) != value]:
            raise self._other(" and ".join(changed))
        mend = "UPDATE rows SET hash = :hash WHERE row = :row AND (hash = :hash OR NOT ok)"
        with self._transaction() as db:
            for index, row in enumerate(rows):
                if not db.execute(mend, {"hash": _hash(row), "row": index}).rowcount:
                    raise self._other(f"input (line {row.line} has changed)")

    def _other(self, what: str) -> InputError:
        return InputError(f"{self._out} holds results for other {what}: {_CURE}")

    def _copy_if_edited(self) -> str | None:
        """The output is about to be written again, and someone may have worked on it."""
        if self._execute("SELECT 1 FROM written WHERE hash != ?", self._output_hash()):
            names = (self._out.with_stem(f"{self._out.stem}.edited-{n}") for n in count(1))
            copy = next(name for name in names if not name.exists())
            return str(shutil.copyfile(self._out, copy))
        return None

    def _output_hash(self) -> bytes:
        with self._out.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()

    def _execute(self, statement: str, *values: object) -> list[Any]:
        with self._transaction() as db:
            return db.execute(statement, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._db:
                yield self._db
        except sqlite3.Error as error:
            if "locked" in str(error):
                raise OSError(f"{self._path}: another batch is using it") from None
            cure = "if it is damaged, delete it and pass --restart"
            raise OSError(f"{self._path}: {error}; {cure}") from None


def _hash(row: Row) -> bytes:
    return hashlib.sha256(json.dumps(row.cells).encode()).digest()[:16]
