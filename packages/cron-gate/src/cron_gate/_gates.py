"""The Python API. Each method loads only what it uses, since a tick is mostly start-up."""

from __future__ import annotations

import builtins
import os
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typesafe_client import SettingsError

from . import _definition, _tick
from ._decision import Decision, Reason, Run
from ._definition import Definition
from ._errors import GateError, NoGateError, StateError
from ._job.lock import JobLock
from ._sources import observe
from ._storage import Home, Store
from ._tick import Mode, Tick, record

if TYPE_CHECKING:
    from datetime import datetime

    from ._define import Defined
    from ._reports.report import Report
    from ._reports.status import Status
    from ._schedulers.base import Installed
    from ._tick.snapshot import Snapshot

HUNG = 75  # EX_TEMPFAIL


class Gates:
    """A user's gates. Each method does what the command of its name does.

    `check` and `run` wake on any trouble. The others raise GateError or OSError.

    Args:
        home: one folder for definitions and state, in place of the user's own folders.

    Example:
        >>> gates = Gates()
        >>> gates.define("triage", sources=[{"log": "app.log", "match": ["ERROR"]}])
        >>> gates.run("triage", ["my-agent", "--once"]).decision.reason
    """

    def __init__(self, home: str | os.PathLike[str] | None = None) -> None:
        self._folder = Path(os.path.abspath(os.path.expanduser(home))) if home else None

    def define(
        self,
        name: str,
        *,
        sources: Sequence[Mapping[str, Any]] = (),
        clear: Collection[str] = (),
        written_by_job: Collection[str] = (),
        **settings: Any,
    ) -> Defined:
        """Create or update a gate. What is not given is kept.

        Args:
            name: 1-40 of a-z, 0-9, _ and -.
            sources: as in `{"log": "app.log", "match": ["ERROR"]}`. They replace those of their
                kinds.
            clear: settings, or kinds of source, to remove.
            written_by_job: the paths or URLs of sources to mark so.
            settings: `question`, `skip_below`, `max_skips`, `max_age` and the rest of the schema's.
        """
        from ._define import define

        store = self._store(name)
        return define(store, settings, sources, clear=clear, written_by_job=written_by_job)

    def check(self, name: str, *, dry_run: bool = False, force: bool = False) -> Decision:
        """Decide now. A wake counts as a successful run, unless `failed` takes it back.

        Args:
            name: the gate.
            dry_run: record nothing.
            force: wake without asking.
        """
        store = self._store_or_wake(name)
        if isinstance(store, Decision):
            return store
        return _tick.check(store, Mode.DRY_RUN if dry_run else Mode.CHECK, force=force)

    def run(
        self,
        name: str,
        command: Sequence[str],
        *,
        force: bool = False,
        on_decision: Callable[[Decision], object] = lambda decision: None,
    ) -> Run:
        """Decide, and on a wake run a job and wait for it.

        Args:
            name: the gate.
            command: the job's program and arguments.
            force: run without asking, unless the last job still runs.
            on_decision: is told the decision before the job starts.
        """
        if isinstance(command, str) or not command:
            raise GateError('the command must be a list of words, as in ["my-agent", "--once"]')
        store = self._store_or_wake(name)
        if isinstance(store, Decision):
            on_decision(store)
            from ._run import run_ungated

            return run_ungated(command, store)
        lock = JobLock(store.folder, store.definition)
        try:
            tick = _tick.take(store, Mode.RUN, lock, force=force)
            on_decision(tick.decision)
            if not tick.decision.wake:
                return _without_job(tick)
            from ._run import run_job

            return run_job(store, tick, command, lock)
        finally:
            lock.release()

    def done(self, name: str, *, at: datetime | None = None) -> None:
        """After `check`: the job has ended well, so what it wrote is no change.

        Does nothing unless a wake is waiting for word of its job.

        Args:
            name: the gate.
            at: when the job ended, unless it was just now.
        """
        store = self._existing(name)
        state = store.load()
        ended = min(at.timestamp(), time.time()) if at else None
        if state.awaits_end and state.baseline:
            seconds = (ended or time.time()) - state.baseline.time
            if seconds >= 0:  # Otherwise it is the end of an earlier run.
                record.succeeded(store, _readable(store), state, {}, seconds=seconds, ended=ended)

    def failed(self, name: str) -> None:
        """After `check`: the job of the gate `name` has failed, so its run is owed."""
        store = self._existing(name)
        with store.locked():
            state, _ = store.load_or_set_aside()
        gate = None if state.owed else _readable(store)
        record.failed(store, gate, state, {}, cause="it was reported as failed")

    def forget(self, name: str) -> None:
        """Drop the definition, counters and log of the gate `name`."""
        import shutil

        store = self._store(name)
        if store.folder.exists():
            shutil.rmtree(store.folder)
        else:
            self._existing(name)
        store.definition.unlink(missing_ok=True)

    def list(self) -> builtins.list[Status]:
        """Every gate's totals, and what looks wrong with it."""
        from ._reports.status import status_of

        home = self._home()
        return [status_of(Store(home, name)) for name in home.defined()]

    def show(self, name: str) -> Snapshot | None:
        """What a tick of the gate `name` would send now; None if it has no question.

        Sends nothing, and records nothing.
        """
        from ._tick.snapshot import build

        store = self._store(name)
        state = store.load()
        gate = _definition.load(store.definition, state.last_load)
        if gate.question is None:
            return None
        seen = observe(gate, store, gate.sources, dry_run=True)
        for source, error in seen.errors.items():
            cause = record.safe(f"{source.label}: {error}")
            raise GateError(f"nothing would be sent, and the gate would wake. {cause}")
        return build(gate, seen, state, time.time())

    def log(self, name: str | None = None, *, last: int = 20) -> builtins.list[dict[str, Any]]:
        """The latest entries of the log, oldest first.

        Args:
            name: one gate, or None for them all.
            last: how many entries.
        """
        from heapq import merge

        home = self._home()
        names = home.logged()
        if name is not None:
            names = [name if name in names else self._existing(name).name]
        logs = [Store(home, each).entries() for each in reversed(names)]
        newest = merge(*logs, key=lambda entry: str(entry.get("time")), reverse=True)
        return [*islice(newest, max(0, last))][::-1]

    def report(self, name: str) -> Report:
        """What the gate `name` has saved, and what other settings would have saved and missed."""
        from ._reports.report import report

        return report(self._store(name))

    def install(
        self, name: str, scheduler: str, command: Sequence[str] = (), *, schedule: str | None = None
    ) -> Installed:
        """The text that puts a job behind a gate. For Hermes, this also writes its script.

        Args:
            name: the gate.
            scheduler: cron, systemd, launchd, github or hermes.
            command: the job's program and arguments.
            schedule: when it runs; by default, hourly.
        """
        from ._schedulers import install

        store = self._store(name)
        installed = install(store, scheduler, command, schedule, self._folder)
        with suppress(OSError, StateError), store.locked():  # Its first tick will do the same.
            store.save(store.load().scheduled())
        return installed

    def uninstall(self, name: str, scheduler: str = "hermes") -> str:
        """Remove what `install` wrote for the gate `name` and `scheduler`, and say what is left."""
        from ._schedulers import uninstall

        return uninstall(self._store(name).name, scheduler)

    def _home(self) -> Home:
        try:
            return Home(self._folder)
        except SettingsError as error:
            raise GateError(str(error)) from None

    def _store(self, name: str) -> Store:
        return Store(self._home(), name)

    def _existing(self, name: str) -> Store:
        store = self._store(name)
        if not store.definition.exists():
            raise NoGateError(f"there is no gate {name}: `cron-gate list` shows those there are")
        return store

    def _store_or_wake(self, name: str) -> Store | Decision:
        try:
            return Store(Home(self._folder), name)
        except SettingsError as error:
            return Decision(name, Reason.UNWRITABLE, str(error))
        except GateError as error:
            return Decision(name, Reason.USAGE_ERROR, str(error))


def _readable(store: Store) -> Definition | None:
    try:
        return _definition.load(store.definition, store.load().last_load)
    except GateError:
        return None


def _without_job(tick: Tick) -> Run:
    overlaps = tick.state.overlaps_in_a_row if tick.state else 0
    if overlaps <= (tick.gate.max_skips if tick.gate else _definition.MAX_SKIPS):
        return Run(tick.decision, 0)
    problem = f"the job is still running after {overlaps} ticks: if it hangs, set --job-timeout"
    return Run(tick.decision, HUNG, problem)
