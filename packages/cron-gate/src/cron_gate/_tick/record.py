"""Write down a tick, and later how its job ended."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from operator import attrgetter
from typing import NamedTuple

from .._decision import Decision, Reason
from .._definition import QUEUES, REVERSIBLE, TIMED, Definition, Source
from .._sources import Observation, observe
from .._sources.base import Reading
from .._storage import Store
from .._storage.state import Baseline, Mark, Marks, Moment, State


class Evidence(NamedTuple):
    """What a tick has gathered before it decides."""

    started: float  # by the monotonic clock
    gate: Definition | None
    seen: Observation
    verdict: Decision | None  # `--force` or a fault, which leaves the rules nothing to decide
    answer: Decision | None = None  # the judge's


def safe(text: str) -> str:
    """Fit to show and to log: a URL, a command line or a server's words may hold a secret."""
    if not text:
        return text
    from typesafe_client.kit.redact import redact
    from typesafe_client.kit.text import one_line

    return one_line(redact(text))[:1000]


def tick(
    store: Store,
    found: Evidence,
    before: State,
    decision: Decision,
    now: Moment,
    *,
    alone: bool,
    on_trust: bool,
) -> tuple[Decision, State]:
    """Save and log a decision, with the state's lock held. Raises OSError.

    Args:
        alone: no job is running. If one is, the debt is that job's to clear.
        on_trust: count a wake as a successful run.

    Returns:
        The decision, which is a wake if a skip could not be logged, and the new state.
    """
    gate = found.gate
    state = _after(found, before, decision, now, alone, on_trust)
    store.save(state)
    entry = decision._replace(changed=tuple(map(safe, decision.changed))).to_json()
    entry["ms"] = round((time.monotonic() - found.started) * 1000)
    if gate and gate.shadow:
        entry["trial"] = gate.trial
    try:
        store.log("decided", state.ticks, entry)
    except OSError as error:
        if decision.reason.skips:
            detail = safe(f"the skip can't be logged: {error}")
            decision = decision._replace(reason=Reason.UNWRITABLE, detail=detail)
            state = _after(found, before, decision, now, alone, on_trust)
            store.save(state)
    if gate and alone:
        marks = [*state.every_mark(), *found.seen.marks().values()]
        held = {mark.get(name) for mark in marks for name in ("digest", "lines")}
        store.sweep(keep={*filter(None, held), *(source.id for source in gate.sources)})
    return decision, state


def succeeded(
    store: Store,
    gate: Definition | None,
    woken: State,
    facts: Mapping[str, object],
    *,
    seconds: float,
    ended: float | None = None,
) -> None:
    """Record that the job has ended well. Raises OSError, and a run that was owed stays so.

    Args:
        woken: the state as the tick that woke the job left it.
        facts: for the log. "idle" tells whether the job had nothing to do, if that is known.
        seconds: how long the job ran.
        ended: when, unless it was just now.
    """
    baseline = woken.baseline if woken.on_trust else _baseline(gate, woken)
    if gate and baseline:
        baseline = baseline.with_marks(_during_the_run(store, gate, baseline, ended))
    idle = woken.woke_for_nothing if facts.get("idle") is None else facts["idle"]
    with store.locked():
        state, _ = store.load_or_set_aside()
        if _is_same_run(state, woken):
            store.save(state.succeeded(baseline, seconds if idle else None))
            store.log("finished", woken.woken, {**facts, "seconds": round(seconds, 3)})


def failed(
    store: Store,
    gate: Definition | None,
    woken: State,
    facts: Mapping[str, object],
    *,
    cause: str,
    interrupted: bool = False,
) -> None:
    """Record that the job has not done its work. Raises OSError.

    Args:
        woken: the state as the tick that woke the job left it.
        facts: for the log.
        cause: as `list` will give it.
        interrupted: the job was told to stop, which says nothing of its next try.
    """
    attempt = woken.attempt
    if gate and attempt:  # Its own error messages are no new reason to try again at once.
        own = [source for source in gate.sources if source.written_by_job]
        attempt = attempt.with_marks(observe(gate, store, own).marks())
    with store.locked():
        state, _ = store.load_or_set_aside()
        after = state.failed(cause, interrupted=interrupted)
        if after != state:
            store.save(after._replace(attempt=attempt) if _is_same_run(state, woken) else after)
            store.log("failed", woken.woken or state.ticks, {**facts, "detail": cause})


def _after(
    found: Evidence, state: State, decision: Decision, now: Moment, alone: bool, on_trust: bool
) -> State:
    gate, marks = found.gate, found.seen.marks()
    changed = (
        {source.id for source in found.seen.changes(state.marks)} if decision.changed else set()
    )
    state = state.counting(decision, changed, now)
    if gate:
        state = state._replace(last_load=gate.memo)
    if decision.wake and alone:
        state = state.started(gate and Baseline(gate.digest, now.time, marks))
        return state.trusted(_baseline(gate, state)) if on_trust else state
    if decision.reason in (Reason.UNCHANGED, Reason.JUDGED_IDLE) and state.baseline:
        # A source that is the same may have a newer mark, as a log has after lines that it drops.
        unchanged = (state.marks.keys() & marks.keys()) - changed
        same = {id: {**state.marks[id], **marks[id]} for id in unchanged}
        dismissed = {id: marks[id] for id in changed}
        return state._replace(baseline=state.baseline.with_marks(same), dismissed=dismissed)
    return state


def _baseline(gate: Definition | None, state: State) -> Baseline | None:
    """What the last attempt makes of the baseline if it succeeds."""
    if gate is None or state.attempt is None:
        return None
    # A source that could not be read keeps its place, but wakes the next tick.
    marks: dict[str, Mark] = {id: {**mark, "outdated": True} for id, mark in state.marks.items()}
    marks |= state.attempt.marks
    kept = {source.id for source in gate.sources if source.kind not in QUEUES}
    return state.attempt._replace(marks={id: marks[id] for id in marks.keys() & kept})


def _is_same_run(state: State, woken: State) -> bool:
    """Whether nothing has settled the run since, as `failed`, `forget` or a later wake would."""
    progress = attrgetter("woken", "owed", "awaits_end")
    return progress(state) == progress(woken)


def _during_the_run(store: Store, gate: Definition, before: Baseline, ended: float | None) -> Marks:
    """New marks for the sources that the job wrote, and for others that changed while it ran."""
    again = [s for s in gate.sources if s.written_by_job or s.kind in REVERSIBLE]
    seen = observe(gate, store, [source for source in again if source.kind not in QUEUES])
    end = ended or time.time()
    marks: dict[str, Mark] = {}
    for source in (*seen.readings, *seen.errors):
        reading, old = seen.readings.get(source), before.marks.get(source.id)
        is_own = source.written_by_job and (not ended or _last_written(gate, source) <= ended)
        if reading and is_own:
            marks[source.id] = _absorbed(source, reading, before, end)
        elif old and (not reading or reading.changes(old)):
            # It counts even if it is undone before the next tick, as when the job empties a
            # queue and the same request is put in again.
            marks[source.id] = {**old, "outdated": reading.mark if reading else True}
    return marks


def _absorbed(source: Source, reading: Reading, before: Baseline, end: float) -> Mark:
    """The mark of a source that the job wrote."""
    if source.due:
        from .._sources.due import due_lines

        # The job's own timestamps are not deadlines, but one that passed meanwhile is.
        lines = reading.excerpt(before.marks.get(source.id)).lines
        if not due_lines([line for line in lines if not line.new], before.time, end):
            return {**reading.mark, "written": end}
    return reading.mark


def _last_written(gate: Definition, source: Source) -> float:
    """The latest time at which a source can have changed; infinite if nothing tells."""
    if source.kind in TIMED:
        top = gate.locate(source)
        paths = [top, *filter(os.path.exists, [f"{top}-wal"])]
        for folder, folders, files in os.walk(top):
            paths += [os.path.join(folder, name) for name in (*folders, *files)]
        with suppress(OSError):
            if not any(os.path.islink(path) and os.path.isdir(path) for path in paths[1:]):
                return max(max(each.st_mtime, each.st_ctime) for each in map(os.stat, paths))
    return float("inf")
