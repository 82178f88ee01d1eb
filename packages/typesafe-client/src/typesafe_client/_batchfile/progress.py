"""OUT.progress: every row's result, saved the moment that it arrives, in whatever order."""

import json
import sqlite3
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._errors import InputError

VERSION = 1
_TABLES = f"""
    CREATE TABLE IF NOT EXISTS job (part TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS results (row INTEGER PRIMARY KEY, ok INTEGER, result TEXT);
    PRAGMA user_version = {VERSION};
"""
_CURE = "choose another --out, or pass --restart to replace it"


class Progress:
    """Holds the file's lock until it is closed, so that two batches never share an output.

    `job` is what the results depend on. Deleting the output, like `restart`, starts afresh.
    """

    def __init__(self, out: Path, job: Mapping[str, str], *, restart: bool) -> None:
        self._path = out.with_name(f"{out.name}.progress")
        self._lock = threading.Lock()
        fresh = restart or not out.exists() or (not self._path.exists() and not out.stat().st_size)
        if not fresh and not self._path.exists():
            raise InputError(f"{out} exists, and has no {self._path.name} to resume from: {_CURE}")
        self._path.touch(mode=0o600)
        self._db = sqlite3.connect(self._path, timeout=0, check_same_thread=False)
        try:
            self._begin(out, job, fresh)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def save(self, row: int, result: Mapping[str, Any]) -> None:
        values = [row, "error" not in result, json.dumps(result)]
        self._execute("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", values)

    def result(self, row: int) -> dict[str, Any] | None:
        found = self._execute("SELECT result FROM results WHERE row = ?", [row])
        return json.loads(found[0][0]) if found else None

    def is_done(self, row: int) -> bool:
        return bool(self._execute("SELECT 1 FROM results WHERE row = ? AND ok", [row]))

    def count_done(self) -> int:
        return int(self._execute("SELECT count(*) FROM results WHERE ok")[0][0])

    def _begin(self, out: Path, job: Mapping[str, str], fresh: bool) -> None:
        for pragma in ("locking_mode = EXCLUSIVE", "journal_mode = WAL", "synchronous = NORMAL"):
            self._execute(f"PRAGMA {pragma}")
        if self._execute("PRAGMA user_version")[0][0] > VERSION:
            raise InputError(f"{self._path} is from a later release: upgrade this program")
        for statement in _TABLES.split(";"):
            self._execute(statement)
        if fresh:
            self._execute("DELETE FROM results")
            for item in job.items():
                self._execute("INSERT OR REPLACE INTO job VALUES (?, ?)", item)
        saved = dict(self._execute("SELECT part, value FROM job"))
        if changed := [part for part, value in job.items() if saved.get(part) != value]:
            raise InputError(f"{out} holds results for other {' and '.join(changed)}: {_CURE}")

    def _execute(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        try:
            with self._lock, self._db:
                return self._db.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            busy = "locked" in str(error)
            raise OSError(
                f"{self._path}: {'another batch is using it' if busy else error}"
            ) from None
