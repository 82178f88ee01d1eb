"""One gate's files: where they are, and how its state is locked, read and written."""

import json
import os
import re
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from typesafe_client.kit.files import locked, write_whole
from typesafe_client.kit.folders import config_folder, state_folder
from typesafe_client.kit.journal import Journal

from .._digest import digest_of
from .._errors import GateError, StateError
from .state import State

STATE_VERSION = 2
LOG_VERSION = 1
LOG_BYTES = 1 << 20
LOCK_SECONDS = 5

_NAME = re.compile(r"[a-z0-9_][a-z0-9_-]{0,39}")
_STATE_READERS = {1: State.from_version_1, STATE_VERSION: State.from_json}


class Home:
    """Where every gate lives. Raises SettingsError if the user has no home folder.

    Args:
        folder: one folder for everything, or None for the user's own folders.
        project: if an agent started this process, the folder that it works in. A variable that it
            took from the files there may not say where a snapshot goes.
    """

    def __init__(self, folder: Path | None, project: str | None = None) -> None:
        self.project = project
        config = folder or config_folder("cron-gate")
        self.settings = config / "config.toml"
        self.definitions = config / "gates"
        self.states = (folder or state_folder("cron-gate")) / "state"

    def defined(self) -> list[str]:
        """The names of the gates that have a definition."""
        return _names([path.stem for path in self.definitions.glob("*.toml")])

    def logged(self) -> list[str]:
        """The names that have had a tick, with or without a definition."""
        return _names([path.name for path in self.states.glob("*")])


def _names(found: list[str]) -> list[str]:
    return sorted(filter(_NAME.fullmatch, found))


class Store:
    """The files of the gate `name` in `home`. Raises GateError if that can't be a gate's name."""

    def __init__(self, home: Home, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise GateError("a gate's name is 1-40 of a-z, 0-9, _ and -, and does not start with -")
        self.home = home
        self.name = name
        self.definition = home.definitions / f"{name}.toml"
        self.folder = home.states / name
        self.trees = self.folder / "trees"  # the indexes of trees
        self.lines = self.folder / "lines"  # the hashes of texts' lines
        self._journal = Journal(self.folder / "log.jsonl", max_bytes=LOG_BYTES)
        self._state = self.folder / "state.json"

    def locked(self) -> AbstractContextManager[None]:
        """Hold this from `load` to `save`, and not across slow work."""
        return locked(self.folder / "state.lock", patience=LOCK_SECONDS)

    def load(self) -> State:
        """Raises StateError."""
        try:
            saved = json.loads(self._state.read_bytes())
            if saved["version"] not in _STATE_READERS:
                raise StateError(f"{self._state} is from a later release of cron-gate")
            # Damage that still parses could otherwise pass for a reason to skip.
            if saved["checksum"] == digest_of(saved["state"]):
                return _STATE_READERS[saved["version"]](saved["state"])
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
        """Raises OSError."""
        fields = state.to_json()
        saved = {"version": STATE_VERSION, "checksum": digest_of(fields), "state": fields}
        write_whole(self._state, json.dumps(saved).encode())

    def log(self, event: str, tick: int, fields: Mapping[str, object]) -> None:
        """Add an entry, whose `fields` must hold no secret. Raises OSError."""
        entry = {"version": LOG_VERSION, "time": timestamp(time.time()), "gate": self.name}
        self._journal.append({**entry, "event": event, "tick": tick, **fields})

    def entries(self) -> Iterator[dict[str, Any]]:
        """The log, newest first. Only as much is read as is asked for."""
        return (entry for entry in reversed(self._journal) if entry.get("version") == LOG_VERSION)

    def sweep(self, keep: Collection[str]) -> None:
        """Remove the indexes and hashes not named in `keep`, and the drafts of killed ticks."""
        for folder, suffix in ((self.trees, ""), (self.lines, ""), (self.folder, ".tmp")):
            with suppress(OSError):
                for name in os.listdir(folder):
                    if name.endswith(suffix) and name.removesuffix(".json") not in keep:
                        (folder / name).unlink()


def timestamp(seconds: float) -> str:
    """A time as the log has it."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
