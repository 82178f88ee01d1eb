"""One tick: observe the sources, apply the rules, ask the judge if need be, and record it.

Whatever goes wrong on the way becomes a wake. The slow steps hold no lock, so the rules are applied
again to the state as it is when the tick is recorded. Only if another tick has meanwhile made the
judge's answer necessary is it asked with the lock held.
"""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

from typesafe_client import DeadlineError
from typesafe_client.kit.deadline import Deadline

from .. import _definition
from .._decision import Decision, Reason
from .._definition import Definition, Source
from .._errors import GateError, IndexingError, NoGateError, SourceError, StateError
from .._job.lock import JobLock
from .._sources import Observation, observe
from .._storage import Store
from .._storage.state import Moment, State
from . import record, rules
from .record import Evidence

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
    """Who asks, and so what is recorded."""

    DRY_RUN = auto()  # nothing
    MODEL = auto()  # as for CHECK, until a scheduler takes the gate over
    CHECK = auto()  # a wake as a successful run
    RUN = auto()  # a wake as a run that is owed


class Tick(NamedTuple):
    """A tick that has been decided."""

    decision: Decision
    gate: Definition | None = None  # if it could be read
    state: State | None = None  # as this tick left it, if it could be recorded


def take(store: Store, mode: Mode, job_lock: JobLock, *, force: bool = False) -> Tick:
    """Take one tick of a gate. Never raises.

    Args:
        job_lock: is left held if the mode is RUN and the job is to start.
        force: wake without asking.
    """
    state = State()
    with suppress(StateError):  # It is set aside when the tick is recorded.
        state = store.load()
    evidence = _observe(store, state, mode, force)
    evidence = evidence._replace(answer=_ask(store, state, evidence))
    if mode is Mode.DRY_RUN:
        tick = Tick(_preview(store, evidence), evidence.gate)
    else:
        tick, state = _commit(store, mode, job_lock, evidence)
    if tick.decision.wake and tick.gate:
        new = _what_is_new(tick.gate, evidence.seen, state, masked=mode is not Mode.RUN)
        tick = tick._replace(decision=tick.decision._replace(new=new))
    return tick


def check(store: Store, mode: Mode, *, force: bool = False) -> Decision:
    """Take a tick that starts no job. Never raises."""
    job_lock = JobLock(store.folder, store.definition)
    try:
        return take(store, mode, job_lock, force=force).decision
    finally:
        job_lock.release()


def _observe(store: Store, state: State, mode: Mode, force: bool) -> Evidence:
    started = time.monotonic()
    gate, seen, faults = None, Observation({}, {}), []
    try:
        gate = _definition.load(store.definition, state.last_load)
        against = [state.judged_marks, state.marks]
        if state.owed and state.attempt:
            against.append(state.attempt.marks)
        seen = observe(gate, store, gate.sources, against=against, dry_run=mode is Mode.DRY_RUN)
        faults = [_failing_open(store.name, e, source.label) for source, e in seen.errors.items()]
    except Exception as error:
        faults = [_failing_open(store.name, error)]
    verdict = Decision(store.name, Reason.FORCED) if force else next(iter(faults), None)
    return Evidence(started, gate, seen, verdict)


def _ask(store: Store, state: State, evidence: Evidence) -> Decision | None:
    """The judge's answer, or the fault that stands in for it; None if none is needed."""
    gate, seen = evidence.gate, evidence.seen
    if gate is None or gate.question is None or evidence.verdict is not None:
        return None
    deadline = Deadline(gate.timeout - (time.monotonic() - evidence.started))

    def ask() -> Decision:
        from . import judge, snapshot

        shown = snapshot.build(gate, seen, state, time.time())
        return judge.ask(gate, shown, store.home, deadline)

    try:
        if not rules.needs_judge(gate, state, _facts(seen, state, Moment.now())):
            return None
        answer = deadline.run(ask)
        return answer._replace(detail=record.safe(answer.detail))
    except Exception as error:
        return _failing_open(store.name, error)


def _facts(seen: Observation, state: State, now: Moment) -> rules.Facts:
    changes, failed = seen.changes(state.marks), state.attempt if state.owed else None
    return rules.Facts(
        now,
        changed=bool(changes),
        pending=any(source.kind in _definition.QUEUES for source in changes),
        due=bool(seen.due(state.baseline, now.time)),
        new_since_failure=bool(
            failed and (seen.changes(failed.marks) or seen.due(failed, now.time))
        ),
    )


def _decide(store: Store, state: State, evidence: Evidence, now: Moment) -> Decision:
    gate, seen, decision = evidence.gate, evidence.seen, evidence.verdict
    try:
        changes = seen.changes(state.marks)
        if decision is None:
            assert gate
            # Another tick may have moved the state on, so that an answer is needed after all.
            answer = _ask(store, state, evidence) if evidence.answer is None else evidence.answer
            decision = rules.decide(gate, state, _facts(seen, state, now), answer)
        if decision.reason is Reason.DUE:
            due = seen.due(state.baseline, now.time)
            changes = {source: seen.readings[source].changes(None) for source in due} | changes
        return _naming(decision, changes)
    except Exception as error:
        return _failing_open(store.name, error)


def _naming(decision: Decision, changes: Mapping[Source, Sequence[str]]) -> Decision:
    names = [name for each in changes.values() for name in each]
    if decision.reason in (Reason.CHANGED, Reason.PENDING, Reason.DUE):
        more = f" and {len(names) - 1:,} more" if names[1:] else ""
        decision = decision._replace(detail=record.safe(names[0] + more))
    return decision._replace(changed=tuple(names[:MAX_CHANGES_NAMED]))


def _preview(store: Store, evidence: Evidence) -> Decision:
    try:
        return _decide(store, store.load(), evidence, Moment.now())
    except StateError as error:
        return _failing_open(store.name, error)


def _commit(store: Store, mode: Mode, job_lock: JobLock, evidence: Evidence) -> tuple[Tick, State]:
    """Decide and record under the state's lock. Also returns the state that was decided on."""
    overlap, alone, before = Decision(store.name, Reason.STILL_RUNNING), False, State()
    try:
        with store.locked():
            before, damage = store.load_or_set_aside()
            if damage:
                evidence = evidence._replace(verdict=_failing_open(store.name, damage))
            before = before._replace(driver="model") if mode is Mode.MODEL else before.scheduled()
            alone, now = job_lock.acquire(), Moment.now()
            overlaps = mode is Mode.RUN and not alone
            decision = overlap if overlaps else _decide(store, before, evidence, now)
            decision, after = record.tick(
                store, evidence, before, decision, now, alone=alone, on_trust=mode is not Mode.RUN
            )
            if mode is not Mode.RUN or not decision.wake:
                job_lock.release()  # before another tick can take it for a running job
            return Tick(decision, evidence.gate, after), before
    except Exception as error:
        if mode is Mode.RUN and not (alone or job_lock.acquire()):
            decision = overlap
        elif evidence.verdict is not None:
            decision = evidence.verdict
        elif isinstance(error, OSError):
            detail = record.safe(f"the tick can't be recorded: {error}")
            decision = Decision(store.name, Reason.UNWRITABLE, detail)
        else:
            decision = _failing_open(store.name, error)
        return Tick(decision, evidence.gate), before


def _what_is_new(gate: Definition, seen: Observation, state: State, *, masked: bool) -> str:
    def write() -> str:
        from .news import news

        return news(gate, seen, state.baseline, time.time(), masked=masked)

    try:
        return Deadline(gate.timeout).run(write)
    except Exception:  # The job can read its sources itself.
        return ""


def _failing_open(name: str, error: Exception, where: str = "") -> Decision:
    reason = next((r for kind, r in _REASONS.items() if isinstance(error, kind)), Reason.BUG)
    detail = repr(error) if reason is Reason.BUG else str(error)
    return Decision(name, reason, record.safe(f"{where}: {detail}" if where else detail))
