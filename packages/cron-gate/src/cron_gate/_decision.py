"""What a tick decides, and why.

Values that every tick needs are named tuples: dataclasses would add a third to its time.
"""

from enum import StrEnum, auto
from typing import NamedTuple


class Reason(StrEnum):
    # The job does not start.
    UNCHANGED = auto()
    JUDGED_IDLE = auto()
    STILL_RUNNING = auto()

    # The job starts, as it should.
    CHANGED = auto()
    JUDGED_USEFUL = auto()
    UNSEEN_CHANGE = auto()
    FIRST_RUN = auto()
    DEFINITION_CHANGED = auto()
    OWED = auto()
    MAX_SKIPS = auto()
    MAX_AGE = auto()
    FORCED = auto()
    SHADOW = auto()

    # The job starts because the gate could not decide: it fails open.
    NO_GATE = auto()
    BROKEN_DEFINITION = auto()
    BROKEN_SETTINGS = auto()
    BROKEN_STATE = auto()
    BROKEN_SOURCE = auto()
    INDEXING = auto()
    UNWRITABLE = auto()
    CLOCK_JUMPED = auto()
    NO_JUDGE = auto()
    NETWORK_ERROR = auto()
    JUDGE_ERROR = auto()
    DEADLINE = auto()
    BAD_ANSWER = auto()
    NO_PROBABILITIES = auto()
    USAGE_ERROR = auto()
    BUG = auto()

    @property
    def skips(self) -> bool:
        return self in (Reason.UNCHANGED, Reason.JUDGED_IDLE)

    @property
    def wakes(self) -> bool:
        return not self.skips and self is not Reason.STILL_RUNNING

    @property
    def fails_open(self) -> bool:
        reasons = list(Reason)
        return reasons.index(self) >= reasons.index(Reason.NO_GATE)


class Decision(NamedTuple):
    gate: str
    reason: Reason
    detail: str = ""
    probability: float | None = None  # that a run is useful, if the judge was asked
    changed: tuple[str, ...] = ()  # files and other sources, since the last successful run
    shadowed: Reason | None = None  # the skip that shadow mode turned into this wake

    @property
    def wake(self) -> bool:
        return self.reason.wakes

    def __bool__(self) -> bool:
        """So that `if gates.check(name):` means what it seems to."""
        return self.wake

    def __str__(self) -> str:
        words = [f"{'wake' if self.wake else 'skip'} ({self.reason})"]
        if self.probability is not None:
            words.append(f"useful={self.probability:.2f}")
        if self.detail:
            words.append(self.detail)
        return f"cron-gate {self.gate}: {', '.join(words)}"

    def to_json(self) -> dict[str, object]:
        return {
            "gate": self.gate,
            "wake": self.wake,
            "reason": self.reason.value,
            "probability": self.probability,
            "detail": self.detail,
            "changed": list(self.changed),
            **({"shadowed": self.shadowed.value} if self.shadowed else {}),
        }


class Run(NamedTuple):
    decision: Decision
    status: int  # the job's, or 128 + N if signal N ended it; 0 on a skip; 75 if it seems hung
    problem: str = ""  # why the job could not start, or its end could not be recorded
