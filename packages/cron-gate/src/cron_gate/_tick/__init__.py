"""One tick: look, decide, record. Whatever goes wrong on the way becomes a wake."""

import time
from contextlib import suppress
from enum import Enum, auto

from typesafe_client import DeadlineError
from typesafe_client.kit.deadline import Deadline

from .. import _definition
from .._decision import Decision, Reason
from .._definition import ON_DISK, Definition
from .._errors import GateError, IndexingError, NoGateError, SourceError, StateError
from .._sources import Observation, observe
from .._storage import Store
from .._storage.clock import Moment
from .._storage.state import Baseline, State
from . import rules

MAX_CHANGES_NAMED = 50

_REASONS = {  # The first that fits.
    NoGateError: Reason.NO_GATE,
    StateError: Reason.BROKEN_STATE,
    IndexingError: Reason.INDEXING,
    SourceError: Reason.BROKEN_SOURCE,
    GateError: Reason.BROKEN_DEFINITION,
    DeadlineError: Reason.DEADLINE,
}


class Mode(Enum):
    DRY_RUN = auto()
    CHECK = auto()
    RUN = auto()
    FORCE = auto()


class Tick:
    """Slow work is done with no lock held. The decision is then made, and recorded, under one."""

    def __init__(self, store: Store, mode: Mode) -> None:
        self.gate: Definition | None = None
        self.state = State()  # as this tick left it
        self._store = store
        self._mode = mode
        self.job_lock = store.job_lock()
        self._started = time.monotonic()
        self._seen = Observation({}, {})
        self._fault: Decision | None = None
        self._overlap: Decision | None = None
        self._answer: Decision | None = None
        self._baseline: Baseline | None = None

    def decide(self) -> Decision:
        """Never raises. After a wake in `run`, the job's lock is held until `close`."""
        try:
            self._look()
        except Exception as error:
            self._fault = self._failing_open(error)
        attempt = self._preview if self._mode is Mode.DRY_RUN else self._commit
        try:
            while (decision := attempt()) is None:
                self._answer = self._ask()
            return decision
        except OSError as error:
            detail = f"the tick can't be recorded: {error}"
            fault = self._fault or Decision(self._store.name, Reason.UNWRITABLE, detail)
        except Exception as error:
            fault = self._fault = self._failing_open(error)
            with suppress(Exception):  # Once more, with nothing left to do but record it.
                self.close()
                self._seen = Observation({}, {})
                attempt()
        return masked(fault) if self._overlap is None else self._overlap

    def finish(self, *, succeeded: bool, outcome: dict[str, object]) -> None:
        """Record how the job ended. Raises OSError, and the run then stays owed."""
        tick, baseline = self.state.owed, self._baseline
        if succeeded and self.gate and baseline:
            again = [s for s in self.gate.sources if s.written_by_job or s.kind in ON_DISK]
            after = observe(self.gate, self._store, again)
            baseline = baseline.with_marks(after.marks(only_written_by_job=True))
            marks = after.marks()
            for source in again:
                baseline = baseline.outdated_by(source.id, marks.get(source.id))
        with self._store.locked():
            state, _ = self._store.load_or_set_aside()
            if state.owed == tick:  # Unless `failed` or `forget` was called meanwhile.
                self._store.save(state.succeeded(baseline) if succeeded else state.failed())
                self._store.log("finished" if succeeded else "failed", tick, outcome)
            self.close()

    def close(self) -> None:
        self.job_lock.release()

    def _look(self) -> None:
        known_good = None
        with suppress(StateError):
            known_good = self._store.load().valid_definition
        gate = self.gate = _definition.load(self._store.definition, known_good=known_good)
        self._seen = observe(gate, self._store, gate.sources, dry_run=self._mode is Mode.DRY_RUN)
        for source, error in self._seen.errors.items():
            self._fault = self._failing_open(error, source.label)
            break

    def _preview(self) -> Decision | None:
        return self._judged(self._store.load(), Moment.now())

    def _commit(self) -> Decision | None:
        with self._store.locked():
            state, damage = self._store.load_or_set_aside()
            if damage:
                self._fault = self._failing_open(damage)
            alone, now = self.job_lock.acquire(), Moment.now()
            decision: Decision | None
            if alone or self._mode is Mode.CHECK:
                decision = self._judged(state, now)
            else:
                self.state = state
                decision = self._overlap = Decision(self._store.name, Reason.STILL_RUNNING)
            if decision is not None:
                decision = self._record(decision, now, alone)
            if decision is None or not decision.wake or self._mode is Mode.CHECK:
                self.close()
            return decision

    def _judged(self, state: State, now: Moment) -> Decision | None:
        state = self.state = state.absorbing(self._seen.marks(only_written_by_job=True))
        changed, name = self._seen.changed(state), self._store.name
        decision = Decision(name, Reason.FORCED) if self._mode is Mode.FORCE else self._fault
        if decision is None and self.gate:
            decision = rules.decide(name, self.gate, state, bool(changed), now, self._answer)
        if decision is None:
            return None
        readings = self._seen.readings
        names = [name for s in changed for name in readings[s].changes(state.mark(s.id))]
        if decision.reason is Reason.CHANGED:
            more = f" and {len(names) - 1:,} more" if names[1:] else ""
            decision = decision._replace(detail=names[0] + more)
        return masked(decision._replace(changed=tuple(names[:MAX_CHANGES_NAMED])))

    def _ask(self) -> Decision:
        gate = self.gate
        assert gate
        deadline = Deadline(gate.timeout - (time.monotonic() - self._started))

        def ask() -> Decision:
            from . import judge, snapshot

            shown = snapshot.build(gate, self._seen, self.state, time.time())
            return judge.ask(self._store.name, gate, shown, self._store.home.settings, deadline)

        try:
            return deadline.run(ask)
        except Exception as error:
            return self._failing_open(error)

    def _record(self, decision: Decision, now: Moment, alone: bool) -> Decision:
        before = self.state
        if self.gate:
            before = before._replace(valid_definition=self.gate.digest)
            self._baseline = Baseline(self.gate.digest, now.time, self._seen.marks())

        def save(decision: Decision) -> None:
            changed = [source.id for source in self._seen.changed(before)]
            state = before.counting(decision, changed, now)
            if decision.wake and alone:  # A running job's debt is that job's to clear.
                checking = self._mode is Mode.CHECK
                state = state.trusting(self._baseline) if checking else state.started()
            self._store.save(state)
            self.state = state

        save(decision)
        try:
            took = round((time.monotonic() - self._started) * 1000)
            facts = {
                "ms": took,
                **({"trial": self.gate.trial} if self.gate and self.gate.shadow else {}),
            }
            self._store.log("decided", self.state.ticks, decision.to_json() | facts)
        except OSError as error:
            if decision.reason.skips:
                detail = f"the skip can't be logged: {error}"
                save(decision := decision._replace(reason=Reason.UNWRITABLE, detail=detail))
        if alone and self.gate:
            baselines = filter(None, [self.state.baseline, self.state.earlier, self._baseline])
            digests = {mark["digest"] for held in baselines for mark in held.marks.values()}
            self._store.sweep(keep=digests | {source.id for source in self.gate.sources})
        return decision

    def _failing_open(self, error: Exception, where: str = "") -> Decision:
        reason = next((r for kind, r in _REASONS.items() if isinstance(error, kind)), Reason.BUG)
        detail = repr(error) if reason is Reason.BUG else str(error)
        return Decision(self._store.name, reason, f"{where}: {detail}" if where else detail)


def masked(decision: Decision) -> Decision:
    """Fit to show and to log: a URL, a command line or a server's words may hold a secret."""
    if not (decision.detail or decision.changed):
        return decision
    from typesafe_client.kit.redact import redact
    from typesafe_client.kit.text import one_line

    changed = tuple(one_line(redact(name))[:500] for name in decision.changed)
    return decision._replace(detail=one_line(redact(decision.detail))[:1000], changed=changed)
