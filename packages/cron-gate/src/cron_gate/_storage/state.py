"""What a gate remembers between ticks, and each way in which that changes. No I/O but the clock."""

import sys
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from .._decision import Decision, Reason

# What is kept of one source: its "digest" and other hashes, never its content. A baseline may add:
#   "outdated": it changed during the run, so it counts as changed whatever it holds now. The value
#       is its mark at the run's end, or True if it could not be read.
#   "written": when the job wrote it. Only later dates in it come due.
Mark: TypeAlias = Mapping[str, Any]
Marks: TypeAlias = Mapping[str, Mark]  # by source id

_FAILED = -1  # in place of a tick's number in `owed`
_STEP_BACK = 5  # seconds; time servers make smaller steps
_STEP_FORWARD = 86_400
_WOKEN_BY_A_SOURCE = (Reason.CHANGED, Reason.PENDING, Reason.JUDGED_USEFUL, Reason.UNSEEN_CHANGE)


class Moment(NamedTuple):
    """A time, with enough beside it to tell later whether the system's clock has jumped."""

    time: float
    boot: str = ""  # Linux only, like `uptime`
    uptime: float = 0

    @classmethod
    def now(cls) -> Self:
        if sys.platform == "linux":
            with suppress(OSError), open("/proc/sys/kernel/random/boot_id", "rb") as file:
                uptime = time.clock_gettime(time.CLOCK_BOOTTIME)
                return cls(time.time(), file.read().decode().strip(), uptime)
        return cls(time.time())

    def jumped_since(self, earlier: "Moment") -> bool:
        passed = self.time - earlier.time
        if passed < -_STEP_BACK:
            return True
        same_boot = bool(self.boot) and self.boot == earlier.boot
        return same_boot and passed - (self.uptime - earlier.uptime) > _STEP_FORWARD


class Baseline(NamedTuple):
    """The definition and the sources as they were just before a run."""

    definition: str
    time: float
    marks: Marks

    def with_marks(self, marks: Marks) -> Self:
        return self._replace(marks={**self.marks, **marks})


_NESTED = {"baseline": Baseline, "earlier": Baseline, "attempt": Baseline, "last_tick": Moment}


class State(NamedTuple):
    """The content of `state.json`. Each method that changes it returns a new one."""

    baseline: Baseline | None = None  # of the last successful run
    dismissed: Mapping[str, Mark] = {}  # what the judge has since been shown, and called idle
    attempt: Baseline | None = None  # of the last run, however it ended
    woken: int = 0  # the tick that started it
    owed: int = 0  # the tick whose run has not succeeded, if any
    driver: Literal["scheduler", "model", None] = None  # who records ticks

    # `check` can't see the job end, so it takes success on trust until `failed` says otherwise.
    on_trust: bool = False
    earlier: Baseline | None = None  # what `failed` goes back to
    awaits_end: bool = False  # Neither `done` nor `failed` has followed the wake.

    skips_in_a_row: int = 0
    overlaps_in_a_row: int = 0
    faults_in_a_row: int = 0
    unseen_in_a_row: int = 0  # wakes because the judge could not be shown enough
    failures_in_a_row: int = 0  # It counts only while a run is owed.
    changes_in_a_row: Mapping[str, int] = {}  # wakes, by source id

    totals: Mapping[str, int] = {}  # ticks, by reason
    failures: int = 0
    idle_runs: int = 0
    idle_seconds: float = 0
    last_tick: Moment | None = None
    last_reason: str | None = None
    last_detail: str = ""
    last_failure: str = ""
    last_load: Mapping[str, Any] | None = None  # of the definition

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        return cls(**{k: _NESTED[k](**v) if k in _NESTED and v else v for k, v in fields.items()})

    @classmethod
    def from_version_1(cls, fields: Mapping[str, Any]) -> Self:
        state = cls.from_json({k: v for k, v in fields.items() if k in cls._fields})
        by_run = state.owed > 0 or (state.baseline and not state.owed and not state.on_trust)
        return state._replace(
            driver="scheduler" if by_run else None, awaits_end=fields["awaits_writes"]
        )

    def to_json(self) -> dict[str, Any]:
        return {k: v._asdict() if k in _NESTED and v else v for k, v in self._asdict().items()}

    @property
    def ticks(self) -> int:
        return sum(self.totals.values())

    @property
    def marks(self) -> Marks:
        """The sources as the last successful run found them."""
        return self.baseline.marks if self.baseline else {}

    @property
    def judged_marks(self) -> Marks:
        """What differs from these is new to the judge."""
        return {**self.marks, **self.dismissed}

    @property
    def woke_for_nothing(self) -> bool:
        """Whether the last tick woke although it had found no work."""
        capped = self.last_reason in (Reason.MAX_SKIPS, Reason.MAX_AGE, Reason.SHADOW)
        return capped and not self.changes_in_a_row

    def every_mark(self) -> Iterator[Mark]:
        """Each mark that a later tick may be compared with."""
        yield from self.dismissed.values()
        for baseline in filter(None, (self.baseline, self.earlier, self.attempt)):
            for mark in baseline.marks.values():
                yield mark
                if isinstance(mark.get("outdated"), Mapping):
                    yield mark["outdated"]

    def scheduled(self) -> Self:
        """A scheduler takes the gate over. The runs that a model counted were not its job's."""
        if self.driver == "model":
            return self._replace(driver="scheduler", baseline=None, earlier=None, dismissed={})
        return self._replace(driver="scheduler")

    def counting(self, decision: Decision, changed: Collection[str], now: Moment) -> Self:
        """After any tick. `changed` has the ids of the sources that differ from the baseline."""
        reason = decision.reason
        state = self._replace(
            totals={**self.totals, reason.value: self.totals.get(reason, 0) + 1},
            last_tick=now,
            last_reason=reason.value,
        )
        if reason is Reason.STILL_RUNNING:
            return state._replace(overlaps_in_a_row=self.overlaps_in_a_row + 1)
        skipped = (decision.shadowed or reason).skips
        unseen = reason in (Reason.UNSEEN_CHANGE, Reason.UNREAD_SOURCE)
        streaks = self.changes_in_a_row if reason in _WOKEN_BY_A_SOURCE else {}
        return state._replace(
            last_detail=decision.detail,
            overlaps_in_a_row=0,
            skips_in_a_row=self.skips_in_a_row + 1 if skipped else 0,
            faults_in_a_row=self.faults_in_a_row + 1 if reason.fails_open else 0,
            unseen_in_a_row=self.unseen_in_a_row + 1 if unseen else 0,
            changes_in_a_row={} if skipped else {id: streaks.get(id, 0) + 1 for id in changed},
        )

    def started(self, attempt: Baseline | None) -> Self:
        """The job is about to start, and is owed until it succeeds."""
        return self._replace(
            attempt=attempt,
            woken=self.ticks,
            owed=self.ticks,
            on_trust=False,
            earlier=None,
            awaits_end=False,
            dismissed={},
            failures_in_a_row=self.failures_in_a_row if self.owed else 0,
        )

    def trusted(self, baseline: Baseline | None) -> Self:
        """The job that `check` woke is taken to succeed."""
        return self._replace(
            baseline=baseline, earlier=self.baseline, owed=0, on_trust=True, awaits_end=True
        )

    def succeeded(self, baseline: Baseline | None, idle_seconds: float | None) -> Self:
        """The job has ended well, having had nothing to do for `idle_seconds` if that is given."""
        return self._replace(
            baseline=baseline,
            owed=0,
            awaits_end=False,
            failures_in_a_row=0,
            idle_runs=self.idle_runs + (idle_seconds is not None),
            idle_seconds=self.idle_seconds + (idle_seconds or 0),
        )

    def failed(self, cause: str, *, interrupted: bool = False) -> Self:
        """The job has not done its work. One that was `interrupted` is no reason to back off."""
        if self.owed == _FAILED:
            return self
        return self._replace(
            baseline=self.earlier if self.on_trust else self.baseline,
            owed=_FAILED,
            failures=self.failures + 1,
            failures_in_a_row=self.failures_in_a_row + (not interrupted),
            last_failure=cause,
            on_trust=False,
            earlier=None,
            awaits_end=False,
            dismissed={},
        )
