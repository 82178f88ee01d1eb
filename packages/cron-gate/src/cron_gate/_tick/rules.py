"""Wake or skip: pure functions of the definition, the state and what the sources showed."""

from typing import NamedTuple

from .._decision import Decision, Reason
from .._definition import Definition
from .._storage.state import Moment, State

FAILURES_BEFORE_BACKOFF = 3


class Facts(NamedTuple):
    """What the sources showed at `now`."""

    now: Moment
    changed: bool = False  # since the last successful run
    pending: bool = False  # A queue is not empty.
    due: bool = False  # A date in a source has come since the last successful run.
    new_since_failure: bool = False  # Something changed, or came due, after the last attempt.


def needs_judge(gate: Definition, state: State, facts: Facts) -> bool:
    """Whether `decide` has to be given the judge's answer."""
    if gate.question is None or _settled(gate, state, facts):
        return False
    # Shadow mode asks even at a cap, so that `report` can replay any threshold.
    return gate.shadow or not _cap(gate, state, facts.now)


def decide(gate: Definition, state: State, facts: Facts, answer: Decision | None) -> Decision:
    """The tick's decision. `answer` is what the judge's reply alone would make it."""
    cap = _cap(gate, state, facts.now)
    if reason := _settled(gate, state, facts):
        decision, cap = Decision(gate.name, reason), None
    elif gate.question is None:
        decision = Decision(gate.name, Reason.CHANGED if facts.changed else Reason.UNCHANGED)
    else:
        decision = Decision(gate.name, cap or Reason.BUG) if answer is None else answer
    if decision.wake:
        return decision
    if cap:
        return decision._replace(reason=cap)
    if gate.shadow:
        detail = f"would have skipped ({decision.reason})"
        return decision._replace(reason=Reason.SHADOW, shadowed=decision.reason, detail=detail)
    return decision


def ticks_to_wait(gate: Definition, state: State) -> int:
    """How many ticks a failing job sits out before its next try: 1, 2, 4... up to `max_skips`."""
    beyond = state.failures_in_a_row - FAILURES_BEFORE_BACKOFF
    return min(1 << min(beyond, 30), gate.max_skips) if state.owed and beyond >= 0 else 0


def _settled(gate: Definition, state: State, facts: Facts) -> Reason | None:
    """A reason that neither the judge nor a cap has a say in."""
    if state.owed:
        waits = state.skips_in_a_row < ticks_to_wait(gate, state)
        is_same = state.attempt and state.attempt.definition == gate.digest
        backs_off = waits and is_same and not facts.new_since_failure
        return Reason.BACKING_OFF if backs_off else Reason.OWED
    if state.baseline is None:
        return Reason.FIRST_RUN
    if state.baseline.definition != gate.digest:
        return Reason.DEFINITION_CHANGED
    if any(
        map(facts.now.jumped_since, [Moment(state.baseline.time), state.last_tick or facts.now])
    ):
        return Reason.CLOCK_JUMPED
    if facts.pending:
        return Reason.PENDING
    return Reason.DUE if facts.due else None


def _cap(gate: Definition, state: State, now: Moment) -> Reason | None:
    if state.skips_in_a_row >= gate.max_skips:
        return Reason.MAX_SKIPS
    age = now.time - state.baseline.time if state.baseline else 0
    return Reason.MAX_AGE if gate.max_age is not None and age >= gate.max_age else None
