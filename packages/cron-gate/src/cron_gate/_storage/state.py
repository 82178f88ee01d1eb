"""What a gate remembers between ticks, and each way in which that changes. No I/O."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, Self, TypeAlias

from .._decision import Decision, Reason
from .clock import Moment

# What is kept of one source: its "digest" and other hashes, never its content.
Mark: TypeAlias = Mapping[str, Any]

_REPORTED = -1  # in place of a tick's number in `owed`


class Baseline(NamedTuple):
    """The sources as they were before the last successful run."""

    definition: str
    time: float
    marks: Mapping[str, Mark]  # by source id; none for a source that could not be read

    def with_marks(self, marks: Mapping[str, Mark]) -> Self:
        return self._replace(marks={**self.marks, **marks})

    def outdated_by(self, source_id: str, mark: Mark | None) -> Self:
        """Note a change made during the run. It counts even if it is undone before the next tick,
        as when the job empties a queue and the same request is then put in again.
        """
        before = self.marks.get(source_id)
        if before is None or (mark and mark["digest"] == before["digest"]):
            return self
        return self.with_marks({source_id: {**before, "outdated": True}})


_NESTED = {"baseline": Baseline, "earlier": Baseline, "last_tick": Moment}


class State(NamedTuple):
    baseline: Baseline | None = None
    owed: int = 0  # the tick whose run has not succeeded, if any

    # `check` can't see the job end, so it takes success on trust until `failed` says otherwise.
    on_trust: bool = False
    earlier: Baseline | None = None  # what `failed` goes back to
    awaits_writes: bool = False  # The job's own sources are yet to be marked.

    skips_in_a_row: int = 0
    overlaps_in_a_row: int = 0
    faults_in_a_row: int = 0
    changes_in_a_row: Mapping[str, int] = {}  # wakes, by source id

    totals: Mapping[str, int] = {}  # ticks, by reason
    failures: int = 0
    last_tick: Moment | None = None
    last_reason: str | None = None
    valid_definition: str | None = None  # the digest that last passed the schema

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        return cls(**{k: _NESTED[k](**v) if k in _NESTED and v else v for k, v in fields.items()})

    def to_json(self) -> dict[str, Any]:
        return {k: v._asdict() if k in _NESTED and v else v for k, v in self._asdict().items()}

    @property
    def ticks(self) -> int:
        return sum(self.totals.values())

    @property
    def is_kept_by_run(self) -> bool:
        """Whether the last wake came from `run`, and not from `check`."""
        return self.owed > 0 or (self.baseline is not None and not self.owed and not self.on_trust)

    def mark(self, source_id: str) -> Mark | None:
        return self.baseline.marks.get(source_id) if self.baseline else None

    def counting(self, decision: Decision, changed: Collection[str], now: Moment) -> Self:
        reason = decision.reason
        totals = {**self.totals, reason.value: self.totals.get(reason, 0) + 1}
        state = self._replace(totals=totals, last_tick=now, last_reason=reason.value)
        if reason is Reason.STILL_RUNNING:
            return state._replace(overlaps_in_a_row=self.overlaps_in_a_row + 1)
        skipped = (decision.shadowed or reason).skips
        return state._replace(
            overlaps_in_a_row=0,
            skips_in_a_row=self.skips_in_a_row + 1 if skipped else 0,
            faults_in_a_row=self.faults_in_a_row + 1 if reason.fails_open else 0,
            changes_in_a_row={
                source: self.changes_in_a_row.get(source, 0) + 1
                for source in (() if skipped else changed)
            },
        )

    def started(self) -> Self:
        return self._replace(owed=self.ticks, on_trust=False, earlier=None)

    def succeeded(self, baseline: Baseline | None) -> Self:
        return self._replace(owed=0, baseline=baseline, awaits_writes=False)

    def trusting(self, baseline: Baseline | None) -> Self:
        return self.succeeded(baseline)._replace(
            on_trust=True, earlier=self.baseline, awaits_writes=True
        )

    def absorbing(self, written_by_job: Mapping[str, Mark]) -> Self:
        """The first tick after a trusted run takes the job's own sources as it finds them."""
        if not (self.awaits_writes and self.baseline):
            return self
        return self._replace(baseline=self.baseline.with_marks(written_by_job), awaits_writes=False)

    def failed(self) -> Self:
        return self._replace(
            baseline=self.earlier if self.on_trust else self.baseline,
            owed=_REPORTED,
            failures=self.failures + (self.owed != _REPORTED),
            on_trust=False,
            earlier=None,
            awaits_writes=False,
        )
