"""What a tick decides, and why.

Values that every tick needs are named tuples: dataclasses would add a third to its time.
"""

from enum import StrEnum, auto
from typing import NamedTuple


class Reason(StrEnum):
    """Why a tick woke the job, or did not. `docs/decisions.md` explains each."""

    # The job does not start.
    UNCHANGED = auto()
    JUDGED_IDLE = auto()
    BACKING_OFF = auto()
    STILL_RUNNING = auto()

    # The job starts, as it should.
    CHANGED = auto()
    PENDING = auto()
    DUE = auto()
    JUDGED_USEFUL = auto()
    UNSEEN_CHANGE = auto()
    UNREAD_SOURCE = auto()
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
        """Whether the gate chose not to start the job."""
        return self in (Reason.UNCHANGED, Reason.JUDGED_IDLE, Reason.BACKING_OFF)

    @property
    def wakes(self) -> bool:
        """Whether the job starts."""
        return not self.skips and self is not Reason.STILL_RUNNING

    @property
    def fails_open(self) -> bool:
        """Whether the job starts only because the gate could not decide."""
        return self.wakes and self not in _DELIBERATE


_DELIBERATE = {
    Reason.CHANGED,
    Reason.PENDING,
    Reason.DUE,
    Reason.JUDGED_USEFUL,
    Reason.UNSEEN_CHANGE,
    Reason.UNREAD_SOURCE,
    Reason.FIRST_RUN,
    Reason.DEFINITION_CHANGED,
    Reason.OWED,
    Reason.MAX_SKIPS,
    Reason.MAX_AGE,
    Reason.FORCED,
    Reason.SHADOW,
}


class Decision(NamedTuple):
    """What one tick decided. It is true on a wake.

    Attributes:
        gate: the gate's name.
        reason: why the job starts, or does not.
        detail: more on the reason, fit to show and to log.
        probability: that a run is useful, if the judge was asked.
        changed: the paths and other sources that changed since the last successful run; 50 at most.
        shadowed: the skip that shadow mode turned into this wake.
        new: on a wake, the new lines, commits and paths as one text for the job's prompt.
            From `check`, its secrets are masked.
    """

    gate: str
    reason: Reason
    detail: str = ""
    probability: float | None = None
    changed: tuple[str, ...] = ()
    shadowed: Reason | None = None
    new: str = ""

    @property
    def wake(self) -> bool:
        """Whether the job should start."""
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
        """What `check --json` prints."""
        return {
            "gate": self.gate,
            "wake": self.wake,
            "reason": self.reason.value,
            "probability": self.probability,
            "detail": self.detail,
            "changed": list(self.changed),
            **({"shadowed": self.shadowed.value} if self.shadowed else {}),
            **({"new": self.new} if self.new else {}),
        }


class Run(NamedTuple):
    """What came of `Gates.run`.

    Attributes:
        decision: whether the job was started, and why.
        status: the job's exit status, 128 + N if signal N ended it, or 124 after `job_timeout`.
            With no job it is 0, or 75 if an earlier one seems hung.
        problem: what went wrong that the status does not tell, if anything.
    """

    decision: Decision
    status: int
    problem: str = ""
