"""One gate's files: where they are, and how its state is locked, read and written."""

import json
import re
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from typesafe_client.kit.files import locked, write_whole
from typesafe_client.kit.folders import config_folder, state_folder
from typesafe_client.kit.journal import Journal

from .._definition import digest_of
from .._errors import GateError, StateError
from .._job.lock import JobLock
from .clock import timestamp
from .state import State

VERSION = 1
LOG_BYTES = 1 << 20
LOCK_SECONDS = 5

_NAME = re.compile(r"[a-z0-9_][a-z0-9_-]{0,39}")


class Home:
    """Where every gate lives. Raises SettingsError if the user has no home folder."""

    def __init__(self, folder: Path | None) -> None:
        config = folder or config_folder("cron-gate")
        self.settings = config / "config.toml"
        self.definitions = config / "gates"
        self.states = (folder or state_folder("cron-gate")) / "state"

    def defined(self) -> list[str]:
        return _names([path.stem for path in self.definitions.glob("*.toml")])

    def logged(self) -> list[str]:
        return _names([path.name for path in self.states.glob("*")])


def _names(found: list[str]) -> list[str]:
    return sorted(filter(_NAME.fullmatch, found))


class Store:
    def __init__(self, home: Home, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise GateError("a gate's name is 1-40 of a-z, 0-9, _ and -, and does not start with -")
        self.home = home
        self.name = name
        self.definition = home.definitions / f"{name}.toml"
        self.folder = home.states / name
        self.trees = self.folder / "trees"
        self._journal = Journal(self.folder / "log.jsonl", max_bytes=LOG_BYTES)
        self._state = self.folder / "state.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold this from `load` to `save`, and never across slow work."""
        with locked(self.folder / "state.lock", patience=LOCK_SECONDS):
            yield

    def job_lock(self) -> JobLock:
        return JobLock(self.folder, self.definition)

    def load(self) -> State:
        """Raises StateError."""
        try:
            saved = json.loads(self._state.read_bytes())
            if saved["version"] != VERSION:
                raise StateError(f"{self._state} is from another release of cron-gate")
            # Damage that still parses could otherwise pass for a reason to skip.
            if saved["checksum"] == digest_of(saved["state"]):
                return State.from_json(saved["state"])
        except (FileNotFoundError, NotADirectoryError):
            return State()
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            pass
        raise StateError(f"{self._state} is damaged or can't be read")

    def load_or_set_aside(self) -> tuple[State, StateError | None]:
        """Start afresh from a state that can't be used, keeping it as `state.broken`."""
        try:
            return self.load(), None
        except StateError as error:
            self._state.replace(self._state.with_suffix(".broken"))
            return State(), error

    def save(self, state: State) -> None:
        fields = state.to_json()
        saved = {"version": VERSION, "checksum": digest_of(fields), "state": fields}
        write_whole(self._state, json.dumps(saved).encode())

    def log(self, event: str, tick: int, fields: Mapping[str, object]) -> None:
        entry = {"version": VERSION, "time": timestamp(time.time()), "gate": self.name}
        self._journal.append({**entry, "event": event, "tick": tick, **fields})

    def entries(self) -> list[dict[str, Any]]:
        """The log, oldest first."""
        return [entry for entry in self._journal if entry.get("version") == VERSION]

    def sweep(self, keep: Collection[str]) -> None:
        """Remove the tree files not named in `keep`, and the drafts of ticks that were killed."""
        with suppress(OSError):
            for path in [*self.trees.glob("*"), *self.folder.glob("*.tmp")]:
                if path.stem not in keep:
                    path.unlink()
