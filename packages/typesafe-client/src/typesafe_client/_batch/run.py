"""Send each state that has no answer yet, save its result, and write the rows out."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._answers import Usage
from .._errors import InputError
from .._prepared import PreparedQuestions
from .._state import State
from .._usage import estimate_tokens
from .budget import Budget
from .output import Layout, OutputFile, Writer, progress_path
from .pacer import Pacer
from .progress import Progress
from .source import Entry, Source
from .workers import BatchResult, Workers, concurrency_for, judge_one


@dataclass
class Tally:
    rows: int
    blank: int
    earlier: int = 0  # answered by earlier runs; every figure below is this run's
    answered: int = 0
    failed: int = 0
    sent: int = 0  # states, so not the rows that repeat one or that the cache answered
    tokens: int = 0
    cost: float | None = None  # None where the backend has no price
    cost_is_estimate: bool = False
    first_error: str | None = None
    edited_copy: str | None = None  # where an output that someone had changed was kept

    @property
    def left(self) -> int:
        return self.rows - self.blank - self.earlier - self.answered - self.failed

    def add(self, entry: Entry, result: BatchResult) -> None:
        if result.judgment is None:
            self.failed += entry.copies
            self.first_error = self.first_error or f"line {entry.row.line}: {result.error}"
            return
        usage = result.judgment.usage
        self.answered += entry.copies
        self.sent += not result.judgment.cached
        self.tokens += usage.input_tokens or 0
        if usage.cost is not None:
            self.cost = (self.cost or 0) + usage.cost
        self.cost_is_estimate |= usage.cost_is_estimate


class Batch:
    """One run over a source. It may be stopped at any moment, and `tally` says how far it is."""

    def __init__(
        self,
        source: Source,
        prepared: PreparedQuestions[Any],
        *,
        concurrency: int | None,
        rate: float | None,
        max_cost: float | None,
    ) -> None:
        endpoint = prepared.endpoint
        if max_cost is not None and endpoint.price is None:
            raise InputError(f"--max-cost needs `price` under [{endpoint.backend.name}]")
        self._source = source
        self._judge = prepared.judge
        self._questions = prepared.questions
        self._endpoint = endpoint
        self._pace = concurrency_for(endpoint, concurrency), rate
        self._budget = None if max_cost is None else Budget(max_cost)
        self._lock = threading.Lock()
        self.tally = Tally(source.count, source.blank, cost=None if endpoint.price is None else 0.0)

    def estimate(self) -> Usage:
        """What the source would cost, from the start."""
        states = (self._source.state(entry) for entry in self._source if entry.copies)
        tokens = sum(estimate_tokens(state, self._questions) for state in states)
        price = self._endpoint.price
        return Usage(tokens, None, None if price is None else tokens * price / 1e6, True)

    def answers(self) -> Iterator[tuple[int, bytes, dict[str, Any]]]:
        """Send all the rows, then give the place, key and answers of each that has them."""
        with closing(Progress()) as progress:
            progress.begin({}, self._source, afresh=True)
            self._send(progress, lambda place: None)
            for entry in self._source:
                if entry.key and (result := progress.result(entry.key)):
                    yield entry.place, entry.key, result.get("answers", {})

    def to_stream(self, write: Callable[[bytes], object], layout: Layout) -> None:
        with closing(Progress()) as progress:
            progress.begin({}, self._source, afresh=True)
            writer = Writer(write, layout, self._source, progress)
            try:
                self._send(progress, writer.write_before)
            finally:
                writer.finish()

    def to_file(self, out: Path, layout: Layout, input: Path | None, *, restart: bool) -> None:
        """Resume the batch that wrote `out`, if there is one. `input` is None for a pipe."""
        with closing(Progress(progress_path(out, input, restart=restart))) as progress:
            progress.begin(self._job(), self._source, afresh=restart or not out.exists())
            is_private = input is None or not input.stat().st_mode & 0o004
            file = OutputFile(out, progress, is_private)

            def start(keep_edits: bool) -> Writer:
                if keep_edits and (copy := file.keep_edits()):
                    self.tally.edited_copy = str(copy)
                file.clear()
                return Writer(file.write, layout, self._source, progress)

            writer = start(keep_edits=not restart)
            try:
                self._send(progress, writer.write_before)
            finally:
                if not file.is_torn:
                    writer.finish()
                if file.is_torn or not file.is_intact():  # Someone may have saved it meanwhile.
                    start(keep_edits=True).finish()
                file.settle()

    def _job(self) -> dict[str, str]:
        """All that a state's answer depends on."""
        wire = {name: question.to_wire() for name, question in self._questions.items()}
        return {
            "questions": json.dumps(wire),
            "model settings": f"{self._endpoint.backend.name} {self._endpoint.model}",
            "servers": self._endpoint.base_url,
        }

    def _send(self, progress: Progress, done_before: Callable[[int], None]) -> None:
        """Tells `done_before` each place before which every row has its result."""
        first = None
        for entry in self._source:
            if entry.copies and progress.is_answered(entry.key):
                self.tally.earlier += entry.copies
            elif entry.copies and first is None:
                first = entry.place
        if first is None:
            return
        done_before(first)

        def work(task: tuple[Entry, State], pacer: Pacer) -> int:
            entry, state = task
            result = self._judge_within_budget(entry.place, state, pacer)
            progress.save(entry.key, result.to_json())
            with self._lock:
                self.tally.add(entry, result)
            return entry.place

        with closing(Workers(work, *self._pace).map(self._unanswered(progress))) as places:
            for place in places:
                done_before(place + 1)

    def _unanswered(self, progress: Progress) -> Iterator[tuple[Entry, State]]:
        for entry in self._source:
            if entry.copies and not progress.is_answered(entry.key):
                state = self._source.state(entry)
                if self._budget and not self._budget.admit(self._likely_cost(state)):
                    return
                yield entry, state

    def _judge_within_budget(self, place: int, state: State, pacer: Pacer) -> BatchResult:
        cost = None
        try:
            result = judge_one(self._judge, place, state, pacer)
            cost = result.judgment.usage.cost if result.judgment else None
            return result
        finally:
            if self._budget:
                self._budget.settle(self._likely_cost(state), cost or 0)

    def _likely_cost(self, state: State) -> float:
        return estimate_tokens(state, self._questions) * (self._endpoint.price or 0) / 1e6
