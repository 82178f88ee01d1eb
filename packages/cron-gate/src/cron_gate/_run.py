"""Run the job that a tick woke: tell it why, and tell from its end whether it did its work."""

import time
from collections.abc import Sequence
from itertools import accumulate

from . import _patterns
from ._decision import Decision, Run
from ._definition import Definition
from ._job import process
from ._job.lock import JobLock
from ._storage import Store
from ._tick import Tick, record

_MAX_VARIABLE_CHARS = 30_000
_CRASHES = (134, 137, 139)  # SIGABRT, SIGKILL (as when out of memory) and SIGSEGV


def run_job(store: Store, tick: Tick, command: Sequence[str], lock: JobLock) -> Run:
    """Run `command` with `lock` held, wait for it, and record how it ended."""
    gate, started = tick.gate, time.monotonic()
    pattern = gate.failure_pattern if gate else None
    outcome = process.run(
        command,
        _variables(tick.decision),
        lock=lock,
        timeout=gate.job_timeout if gate else None,
        keep_output=bool(gate and gate.idle_pattern),
        # A pattern that is broken or too slow leaves it in doubt, and so the run stays owed.
        is_failure=(lambda text: _patterns.found(pattern, text) is not False) if pattern else None,
    )
    seconds = time.monotonic() - started
    cause = _failure(gate, outcome)
    problem = outcome.problem or (
        f"the job failed: {cause}" if cause and not outcome.status else ""
    )
    facts = {"status": outcome.status, "idle": None if cause else _was_idle(gate, outcome)}
    try:
        if tick.state and cause:
            interrupted = outcome.stopped and outcome.status not in (process.TIMED_OUT, *_CRASHES)
            record.failed(store, gate, tick.state, facts, cause=cause, interrupted=interrupted)
        elif tick.state:
            record.succeeded(store, gate, tick.state, facts, seconds=seconds)
    except Exception as error:  # The job's status must get out, whatever else does not.
        problem = f"the job's end can't be recorded, so the next tick wakes: {error}"
    return Run(tick.decision, outcome.status, problem)


def run_ungated(command: Sequence[str], decision: Decision) -> Run:
    """Run `command` when there is no gate to keep track of it."""
    outcome = process.run(command, _variables(decision))
    return Run(decision, outcome.status, outcome.problem)


def _variables(decision: Decision) -> dict[str, str]:
    ends = accumulate(len(name) + 1 for name in decision.changed)
    changed = decision.changed[: sum(end <= _MAX_VARIABLE_CHARS for end in ends)]
    return {
        "CRON_GATE_NAME": decision.gate,
        "CRON_GATE_REASON": decision.reason.value,
        "CRON_GATE_CHANGED": "\n".join(changed),
        "CRON_GATE_NEW": decision.new,
        "CRON_GATE_PROBABILITY": "" if decision.probability is None else str(decision.probability),
    }


def _failure(gate: Definition | None, outcome: process.Outcome) -> str:
    """Why the run does not count as done; empty if it does."""
    if outcome.timed_out:
        return "it ran past job_timeout"
    if outcome.stopped and outcome.status not in _CRASHES:
        return "it was told to stop"
    if outcome.status not in (0, gate and gate.idle_status):
        return record.safe(outcome.problem) or f"it exited with status {outcome.status}"
    return "its output matched failure_pattern" if outcome.failure_seen else ""


def _was_idle(gate: Definition | None, outcome: process.Outcome) -> bool | None:
    if gate is None:
        return None
    if outcome.status == gate.idle_status:
        return True
    if gate.idle_pattern:
        return _patterns.found(gate.idle_pattern, outcome.output)
    return None if gate.idle_status is None else False
