"""Wake or skip: a pure function of the definition, the state and what changed."""

from .._decision import Decision, Reason
from .._definition import Definition
from .._storage.clock import Moment
from .._storage.state import State


def decide(
    name: str, gate: Definition, state: State, changed: bool, now: Moment, answer: Decision | None
) -> Decision | None:
    """None if it takes the judge's `answer`, and there is none yet."""
    if reason := _wake_regardless(gate, state, now):
        return Decision(name, reason)
    cap = _cap(gate, state, now)
    if gate.question is None:
        answer = Decision(name, Reason.CHANGED if changed else Reason.UNCHANGED)
    elif answer is None:
        # Shadow mode asks even at a cap, so that `report` can replay any threshold.
        return Decision(name, cap) if cap and not gate.shadow else None
    if answer.wake:
        return answer
    if cap:
        return answer._replace(reason=cap)
    if gate.shadow:
        detail = f"would have skipped ({answer.reason})"
        return answer._replace(reason=Reason.SHADOW, shadowed=answer.reason, detail=detail)
    return answer


def _wake_regardless(gate: Definition, state: State, now: Moment) -> Reason | None:
    if state.owed:
        return Reason.OWED
    if state.baseline is None:
        return Reason.FIRST_RUN
    if state.baseline.definition != gate.digest:
        return Reason.DEFINITION_CHANGED
    if any(map(now.jumped_since, [Moment(state.baseline.time), state.last_tick or now])):
        return Reason.CLOCK_JUMPED
    return None


def _cap(gate: Definition, state: State, now: Moment) -> Reason | None:
    if state.skips_in_a_row >= gate.max_skips:
        return Reason.MAX_SKIPS
    age = now.time - state.baseline.time if state.baseline else 0
    return Reason.MAX_AGE if gate.max_age is not None and age >= gate.max_age else None
