"""An SQLite cache of answers, one row for each question about each state."""

import atexit
import hashlib
import json
import logging
import os
import re
import stat
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ._answers import Answer, Judgment, read_answer
from ._errors import AnswerError
from ._questions import Question
from .kit.folders import cache_folder

if TYPE_CHECKING:
    import sqlite3

log = logging.getLogger("typesafe_client")

VERSION = 1
_BUSY_SECONDS = 5.0
_MAX_CONNECTIONS = 8
_PINNED = re.compile(r"(?:\d+\.\d+\.\d+|\d{8}|\d{4}-\d\d-\d\d)$")
_TABLE = """CREATE TABLE IF NOT EXISTS answers (
    key BLOB NOT NULL UNIQUE, stored REAL NOT NULL, model TEXT NOT NULL, answer TEXT NOT NULL)"""


def default_path() -> Path:
    return cache_folder("typesafe-client") / "answers.sqlite3"


class Held(NamedTuple):
    answer: Answer
    model: str  # that gave it


@dataclass(frozen=True)
class Cache:
    """Where answers are kept, and for how long. A cache that fails is skipped, with a warning.

    Args:
        path: an SQLite file, which only its owner can read.
        max_bytes: past this size, the oldest answers make way.
        alias_seconds: how long an answer lasts if the model's name can move, as jev-latest does.
    """

    path: str | os.PathLike[str] = field(default_factory=default_path)
    max_bytes: int = 256 << 20
    alias_seconds: float = 7 * 24 * 3600

    def look_up(
        self,
        keys: Mapping[str, bytes],
        questions: Mapping[str, Question],
        model: str,
        seconds: float,
    ) -> dict[str, Held]:
        """What is held for the `questions` to `model`, under `keys`. Waits at most `seconds`."""
        found = {}
        now = time.time()
        with suppress(_UnusableError), self._open(seconds) as db:
            for name, key in keys.items():
                rows = db.execute("SELECT stored, model, answer FROM answers WHERE key = ?", [key])
                for stored, version, text in rows:
                    if _PINNED.search(model) or 0 <= now - stored < self.alias_seconds:
                        with suppress(ValueError, AnswerError):
                            found[name] = Held(_restore(text, questions[name]), version)
        return found

    def store(self, keys: Mapping[str, bytes], judgment: Judgment, seconds: float) -> None:
        """Keep the answers of `judgment` under `keys`. Waits at most `seconds`."""
        rows = [
            (keys[name], time.time(), judgment.model, json.dumps(answer.to_json()))
            for name, answer in judgment.answers.items()
        ]
        with suppress(_UnusableError), self._open(seconds) as db, db:
            db.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?)", rows)
            while _bytes_used(db) > self.max_bytes and _drop_oldest(db):
                pass

    @contextmanager
    def _open(self, seconds: float) -> Iterator["sqlite3.Connection"]:
        import sqlite3  # Most calls use no cache.

        path, seconds = os.path.expanduser(self.path), min(seconds, _BUSY_SECONDS)
        if not _turn.acquire(timeout=seconds):
            raise _UnusableError
        try:
            # A file that was deleted or replaced meanwhile is another database.
            db = _connections.get((path, _inode(path))) or _connect(path, seconds)
            db.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
            yield db
        except (OSError, sqlite3.Error) as error:
            _warn_once(path, str(error))
            raise _UnusableError from None
        finally:
            _turn.release()


# A process's threads take turns at one connection to each file. With one each, they would spend
# most of their time asleep, waiting for SQLite's own lock.
_turn = threading.Lock()
_connections: dict[tuple[str, int | None], "sqlite3.Connection"] = {}


def close_connections() -> None:
    """Close them, unless a thread is using one."""
    if _turn.acquire(blocking=False):
        try:
            _close_all()
        finally:
            _turn.release()


def _close_all() -> None:
    while _connections:
        _connections.popitem()[1].close()


def _before_fork() -> None:
    """SQLite can't carry a connection into a child, and nor may the child find the lock taken."""
    _turn.acquire()
    _close_all()


atexit.register(close_connections)
if sys.platform != "win32":
    os.register_at_fork(
        before=_before_fork, after_in_parent=_turn.release, after_in_child=_turn.release
    )


def _connect(path: str, seconds: float) -> "sqlite3.Connection":
    import sqlite3

    if len(_connections) >= _MAX_CONNECTIONS:
        _close_all()
    Path(path).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    db = sqlite3.connect(path, timeout=seconds, check_same_thread=False)
    with ExitStack() as on_failure:
        on_failure.callback(db.close)
        db.execute("PRAGMA synchronous = OFF")
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version not in (0, VERSION):
            raise sqlite3.OperationalError(f"its format is version {version}")
        if version == 0 or os.stat(path).st_mode & stat.S_IROTH:
            with suppress(PermissionError):  # It is someone else's.
                os.chmod(path, 0o600)
        if version == 0:
            db.executescript(f"{_TABLE}; PRAGMA user_version = {VERSION}")
        on_failure.pop_all()
    return _connections.setdefault((path, _inode(path)), db)


def _inode(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except FileNotFoundError:
        return None


class _UnusableError(Exception):
    pass


@lru_cache
def _warn_once(path: str, cause: str) -> None:
    log.warning("not using the cache %s (if it is damaged, delete it): %s", path, cause)


def cache_keys(about: list[object], questions: Mapping[str, object]) -> dict[str, bytes]:
    """A key for each question, from its JSON and all else that its answer depends on.

    The order of a choice's options counts, as it sways the model. A question's name doesn't.
    """
    prefix = hashlib.sha256(json.dumps(about).encode()).digest()
    return {
        name: hashlib.sha256(prefix + json.dumps(question).encode()).digest()
        for name, question in questions.items()
    }


def _restore(text: str, question: Question) -> Answer:
    saved = json.loads(text)
    answer = read_answer(saved, question)
    return replace(answer, real_probabilities=saved.get("real_probabilities", True))


def _bytes_used(db: "sqlite3.Connection") -> int:
    (used,) = db.execute(
        "SELECT (page_count - freelist_count) * page_size"
        " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    ).fetchone()
    return int(used)


def _drop_oldest(db: "sqlite3.Connection") -> int:
    """Drop a tenth of the rows, and return how many that was."""
    return db.execute(
        "DELETE FROM answers"
        " WHERE rowid <= (SELECT (9 * min(rowid) + max(rowid)) / 10 FROM answers)"
    ).rowcount
