"""A gate's totals, and what looks wrong with it. Reads the state, never the log."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from .. import _definition
from .._decision import Reason
from .._definition import Definition
from .._errors import GateError
from .._storage import Store, timestamp
from .._storage.state import State
from .._tick import record, rules

FAULTS_TO_FLAG = 3
CHANGES_TO_FLAG = 5

_CURES = {
    "pending": "Check that the job empties it",
    "log": "Keep only the lines that matter, with match or drop",
    "git": "If the job makes these commits, mark it as written by the job",
    "changed": "Ignore what is volatile, or set gitignore. If it is a queue, watch it as pending",
}
_USUAL_CURE = "Mask or drop what is volatile. If it is a queue, watch it as pending"


@dataclass(frozen=True)
class Status:
    """One row of `cron-gate list`.

    Attributes:
        gate: its name.
        ticks: all of them, overlaps included.
        runs: the ticks that woke the job.
        skips: the ticks that chose not to.
        share_skipped: skips, as a fraction of runs and skips.
        failures: the runs that failed.
        failures_in_a_row: how many of the latest did.
        owed: whether a run has yet to succeed.
        seconds_saved: the idle skips times an idle run's mean duration; None until one is timed.
        last_reason: that of the last tick.
        last_tick: its time, in UTC.
        made_by_model: whether a model may change the gate through MCP.
        flags: a sentence for each thing that looks wrong.
    """

    gate: str
    ticks: int
    runs: int
    skips: int
    share_skipped: float
    failures: int
    failures_in_a_row: int
    owed: bool
    seconds_saved: float | None
    last_reason: str | None
    last_tick: str | None
    made_by_model: bool
    flags: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        """What `list --json` prints for it."""
        return asdict(self) | {"flags": list(self.flags)}


def status_of(store: Store) -> Status:
    """Never raises for a broken gate: that is one of its flags."""
    state, gate, flags = State(), None, []
    try:
        state = store.load()
    except GateError as error:
        flags.append(str(error))
    try:
        gate = _definition.load(store.definition, state.last_load)
    except GateError as error:
        flags.append(str(error))
    skips = sum(state.totals.get(reason, 0) for reason in Reason if reason.skips)
    runs = state.ticks - skips - state.totals.get(Reason.STILL_RUNNING, 0)
    return Status(
        gate=store.name,
        ticks=state.ticks,
        runs=runs,
        skips=skips,
        share_skipped=round(skips / max(1, runs + skips), 4),
        failures=state.failures,
        failures_in_a_row=state.failures_in_a_row if state.owed else 0,
        owed=bool(state.owed),
        seconds_saved=seconds_saved(state),
        last_reason=state.last_reason,
        last_tick=timestamp(state.last_tick.time) if state.last_tick else None,
        made_by_model=bool(gate and gate.made_by_model),
        flags=(*flags, *(_symptoms(gate, state) if gate else ())),
    )


def seconds_saved(state: State, skips: int | None = None) -> float | None:
    """How long `skips` idle runs would take; by default, all that the gate has skipped."""
    if skips is None:
        skips = state.totals.get(Reason.UNCHANGED, 0) + state.totals.get(Reason.JUDGED_IDLE, 0)
    return round(skips * state.idle_seconds / state.idle_runs, 3) if state.idle_runs else None


def _symptoms(gate: Definition, state: State) -> Iterator[str]:
    if state.owed and state.failures_in_a_row >= rules.FAILURES_BEFORE_BACKOFF:
        wait = rules.ticks_to_wait(gate, state)
        yield (
            f"the job has failed {state.failures_in_a_row:,} times in a row, the last because "
            f"{state.last_failure}. With nothing new, it is tried once in {wait + 1:,} ticks"
        )
    if state.faults_in_a_row >= FAULTS_TO_FLAG:
        yield (
            f"it only fails open: {state.faults_in_a_row:,} ticks in a row, "
            f"the last with {state.last_reason}"
        )
    elif state.unseen_in_a_row >= FAULTS_TO_FLAG:
        yield f"it woke unasked on {state.unseen_in_a_row:,} ticks in a row: {state.last_detail}"
    elif not state.owed:  # A change that waits for a failing job is not the source's fault.
        for source in gate.sources:
            if (wakes := state.changes_in_a_row.get(source.id, 0)) >= CHANGES_TO_FLAG:
                yield (
                    f"{record.safe(source.label)} always wakes it: {wakes:,} ticks in a row. "
                    + _CURES.get(source.kind, _USUAL_CURE)
                )
    if state.overlaps_in_a_row > gate.max_skips:
        yield f"the job was still running at each of {state.overlaps_in_a_row:,} ticks"
