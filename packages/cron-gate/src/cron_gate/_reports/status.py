"""A gate's totals, and what looks wrong with it. Reads the state, never the log."""

from dataclasses import asdict, dataclass
from typing import Any

from .. import _definition
from .._decision import Reason
from .._definition import Definition
from .._errors import GateError
from .._storage import Store
from .._storage.clock import timestamp
from .._storage.state import State

FAULTS_TO_FLAG = 3
CHANGES_TO_FLAG = 5


@dataclass(frozen=True)
class Status:
    gate: str
    ticks: int
    runs: int
    skips: int
    share_skipped: float
    failures: int
    owed: bool
    last_reason: str | None
    last_tick: str | None
    made_by_model: bool
    flags: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"flags": list(self.flags)}


def status_of(store: Store) -> Status:
    state, gate, flags = State(), None, []
    try:
        state = store.load()
    except GateError as error:
        flags.append(str(error))
    try:
        gate = _definition.load(store.definition, known_good=state.valid_definition)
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
        owed=bool(state.owed),
        last_reason=state.last_reason,
        last_tick=timestamp(state.last_tick.time) if state.last_tick else None,
        made_by_model=bool(gate and gate.made_by_model),
        flags=(*flags, *(_symptoms(gate, state) if gate else ())),
    )


def _symptoms(gate: Definition, state: State) -> list[str]:
    found = []
    if state.faults_in_a_row >= FAULTS_TO_FLAG:
        found.append(
            f"it only fails open: {state.faults_in_a_row:,} ticks in a row, "
            f"the last with {state.last_reason}"
        )
    for source in gate.sources:
        if (wakes := state.changes_in_a_row.get(source.id, 0)) >= CHANGES_TO_FLAG:
            from typesafe_client.kit.redact import redact

            found.append(
                f"{redact(source.label)} always wakes it: {wakes:,} ticks in a row. "
                "Mask or ignore what is volatile, or mark it as written by the job"
            )
    if state.overlaps_in_a_row > gate.max_skips:
        found.append(f"the job was still running at each of {state.overlaps_in_a_row:,} ticks")
    return found
