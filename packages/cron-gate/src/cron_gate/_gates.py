"""The Python API. Each method loads only what it uses, since a tick is mostly start-up."""

from __future__ import annotations

import builtins
import os
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typesafe_client import SettingsError

from . import _definition, _patterns
from ._decision import Decision, Reason, Run
from ._definition import Definition
from ._errors import GateError, NoGateError
from ._storage import Home, Store
from ._tick import Mode, Tick

if TYPE_CHECKING:
    from ._define import Defined
    from ._job.process import Outcome
    from ._reports.report import Report
    from ._reports.status import Status
    from ._schedulers.base import Installed
    from ._tick.snapshot import Snapshot

HUNG = 75  # EX_TEMPFAIL


class Gates:
    """The user's gates, or those in `home`. Methods do what the commands of their names do.

    `check` and `run` wake on any trouble. The others raise GateError or OSError.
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
            sources: as in `{"file": "log.jsonl", "tail": 900}`. They replace those of their kinds.
            clear: settings, or kinds of source, to remove.
            written_by_job: the paths or URLs of sources to mark so.
            settings: `question`, `skip_below`, `max_skips`, `max_age` and the rest of the schema's.
        """
        from ._define import define

        path = self._store(name).definition
        return define(path, settings, sources, clear=clear, written_by_job=written_by_job)

    def check(self, name: str, *, dry_run: bool = False) -> Decision:
        """Decide now. A wake counts as a successful run, unless `failed` takes it back."""
        tick = self._tick(name, Mode.DRY_RUN if dry_run else Mode.CHECK)
        if isinstance(tick, Decision):
            return tick
        with closing(tick):
            return tick.decide()

    def run(
        self,
        name: str,
        command: Sequence[str],
        *,
        force: bool = False,
        on_decision: Callable[[Decision], object] = lambda decision: None,
    ) -> Run:
        """Decide, tell `on_decision`, and on a wake run `command` and wait for it."""
        if isinstance(command, str) or not command:
            raise GateError('the command must be a list of words, as in ["my-agent", "--once"]')
        tick = self._tick(name, Mode.FORCE if force else Mode.RUN)
        if isinstance(tick, Decision):
            on_decision(tick)
            return run_unrecorded(command, tick)
        with closing(tick):
            decision = tick.decide()
            on_decision(decision)
            return _run_job(tick, command, decision) if decision.wake else _no_job(tick, decision)

    def failed(self, name: str) -> None:
        """Take back the last wake of `check`. The run is owed, so the next tick wakes."""
        store = self._existing(name)
        with store.locked():
            state, _ = store.load_or_set_aside()
            store.save(state.failed())
            store.log("failed", state.ticks, {})

    def forget(self, name: str) -> None:
        """Drop a gate's definition, counters and log."""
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
        """What a tick would send now; None for a gate with no question. Records nothing."""
        from typesafe_client.kit.redact import redact

        from ._sources import observe
        from ._tick.snapshot import build

        store = self._store(name)
        gate = _definition.load(store.definition)
        if gate.question is None:
            return None
        seen = observe(gate, store, gate.sources, dry_run=True)
        for source, error in seen.errors.items():
            cause = redact(f"{source.label}: {error}")
            raise GateError(f"nothing would be sent, and the gate would wake. {cause}")
        state = store.load().absorbing(seen.marks(only_written_by_job=True))
        return build(gate, seen, state, time.time())

    def log(self, name: str | None = None, *, last: int = 20) -> builtins.list[dict[str, Any]]:
        """The last entries of one gate's log, or of them all, oldest first."""
        home = self._home()
        names = home.logged()
        if name is not None:
            names = [name if name in names else self._existing(name).name]
        entries = [entry for name in names for entry in Store(home, name).entries()]
        if name is None:
            entries.sort(key=lambda entry: str(entry.get("time")))
        return entries[max(0, len(entries) - last) :]

    def report(self, name: str) -> Report:
        """What each threshold would have saved and missed, from the runs in shadow mode."""
        from ._reports.report import report

        store = self._store(name)
        return report(name, _definition.load(store.definition), store.entries())

    def install(
        self, name: str, scheduler: str, command: Sequence[str] = (), *, schedule: str | None = None
    ) -> Installed:
        """The text that puts `command` behind this gate. For Hermes, also writes its script."""
        from ._schedulers import install

        return install(self._store(name), scheduler, command, schedule, self._folder)

    def uninstall(self, name: str, scheduler: str = "hermes") -> str:
        """Remove what `install` wrote, and say what is left to do."""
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

    def _tick(self, name: str, mode: Mode) -> Tick | Decision:
        try:
            return Tick(Store(Home(self._folder), name), mode)
        except SettingsError as error:
            return Decision(name, Reason.UNWRITABLE, str(error))
        except GateError as error:
            return Decision(name, Reason.USAGE_ERROR, str(error))


def run_unrecorded(command: Sequence[str], decision: Decision) -> Run:
    """Run the job when there is no gate to keep track of it."""
    from ._job import process

    outcome = process.run(command, _variables(decision))
    return Run(decision, outcome.status, outcome.problem)


def _no_job(tick: Tick, decision: Decision) -> Run:
    overlaps = tick.state.overlaps_in_a_row
    if overlaps <= (tick.gate.max_skips if tick.gate else _definition.MAX_SKIPS):
        return Run(decision, 0)
    return Run(decision, HUNG, f"the job is still running after {overlaps} ticks: is it hung?")


def _run_job(tick: Tick, command: Sequence[str], decision: Decision) -> Run:
    from ._job import process

    gate = tick.gate
    outcome = process.run(
        command,
        _variables(decision),
        lock=tick.job_lock,
        keep_output=bool(gate and gate.idle_pattern),
    )
    succeeded = not outcome.stopped and outcome.status in (0, gate and gate.idle_status)
    problem = outcome.problem
    try:
        idle = _was_idle(gate, outcome) if gate and succeeded else None
        tick.finish(succeeded=succeeded, outcome={"status": outcome.status, "idle": idle})
    except Exception as error:  # The job's status must get out, whatever else does not.
        problem = f"the job's end can't be recorded, so the next tick wakes: {error}"
    return Run(decision, outcome.status, problem)


def _was_idle(gate: Definition, outcome: Outcome) -> bool | None:
    if outcome.status == gate.idle_status:
        return True
    if gate.idle_pattern:
        return _patterns.found(gate.idle_pattern, outcome.output)
    return None if gate.idle_status is None else False


def _variables(decision: Decision) -> dict[str, str]:
    return {
        "CRON_GATE_NAME": decision.gate,
        "CRON_GATE_REASON": decision.reason.value,
        "CRON_GATE_CHANGED": "\n".join(decision.changed),
        "CRON_GATE_PROBABILITY": "" if decision.probability is None else str(decision.probability),
    }
