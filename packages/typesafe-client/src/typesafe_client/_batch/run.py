"""Send the rows that have no answer yet, save each result, and write the output."""

import json
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from .._answers import Usage
from .._client import Client
from .._errors import InputError
from .._questions import Question, State
from .._usage import estimate_tokens
from .budget import Budget
from .output import Output, check_output_path
from .pacer import Pacer
from .progress import Progress
from .source import Source
from .workers import Workers


@dataclass
class Tally:
    rows: int
    earlier: int = 0  # answered by earlier runs; every other figure is this run's
    answered: int = 0
    failed: int = 0
    tokens: int = 0
    cost: float | None = None  # None where the backend has no price
    cost_is_estimate: bool = False
    first_error: str | None = None
    edited_copy: str | None = None  # where an output that someone had changed was kept

    @property
    def left(self) -> int:
        return self.rows - self.earlier - self.answered - self.failed


class FileBatch:
    def __init__(
        self,
        client: Client,
        source: Source,
        questions: Mapping[str, Question],
        max_cost: float | None = None,
    ) -> None:
        if max_cost is not None and client.endpoint.price is None:
            raise InputError(f"--max-cost needs `price` under [{client.endpoint.backend.name}]")
        self._client = client
        self._source = source
        self._questions = questions
        self._budget = None if max_cost is None else Budget(max_cost)
        self._lock = threading.Lock()
        self.tally = Tally(source.count, cost=None if client.endpoint.price is None else 0.0)

    def estimate(self) -> Usage:
        """What the whole file would cost."""
        tokens = sum(
            estimate_tokens(self._source.state(row), self._questions) for row in self._source
        )
        price = self._client.endpoint.price
        return Usage(tokens, None, None if price is None else tokens * price / 1e6, True)

    def run(
        self, out: Path, concurrency: int, *, restart: bool, on_row: Callable[[], None]
    ) -> None:
        self._client.ensure_ready()
        check_output_path(out, self._source)
        progress = Progress(out, self._job(), self._source, restart=restart)
        self.tally.edited_copy = progress.edited_copy
        with closing(progress), ExitStack() as stack:
            output = stack.enter_context(
                closing(Output(out, self._source, self._questions, progress))
            )
            self.tally.earlier = progress.count_done()

            def work(row: tuple[int, int, State], pacer: Pacer) -> int:
                self._send(*row, pacer, progress)
                return row[0]

            workers = Workers(work, concurrency)
            for index in stack.enter_context(closing(workers.map(self._unanswered(progress)))):
                output.write_through(index)
                on_row()

    def _job(self) -> dict[str, str]:
        wire = {name: question.to_wire() for name, question in self._questions.items()}
        endpoint = self._client.endpoint
        return {
            "input": f"{self._source.count} rows",
            "columns": (self._source.column or "").casefold(),
            "questions": json.dumps(wire),
            "model settings": f"{endpoint.backend.name} {endpoint.model}",
            "servers": urlsplit(endpoint.base_url).hostname or "",  # A local one's port may move.
        }

    def _unanswered(self, progress: Progress) -> Iterator[tuple[int, int, State]]:
        for index, row in enumerate(self._source):
            if not progress.is_done(index):
                state = self._source.state(row)
                if self._budget and not self._budget.admit(self._likely_cost(state)):
                    return
                yield index, row.line, state

    def _send(self, index: int, line: int, state: State, pacer: Pacer, progress: Progress) -> None:
        usage = Usage()
        try:
            result = self._client._judge_row(index, state, self._questions, None, pacer)
            usage = result.judgment.usage if result.judgment else usage
        finally:
            if self._budget:
                self._budget.settle(self._likely_cost(state), usage.cost or 0)
        progress.save(index, result.to_json())
        with self._lock:
            tally = self.tally
            if result.error:
                tally.failed += 1
                tally.first_error = tally.first_error or f"line {line}: {result.error}"
            else:
                tally.answered += 1
            tally.tokens += usage.input_tokens or 0
            if usage.cost is not None:
                tally.cost = (tally.cost or 0) + usage.cost
            tally.cost_is_estimate |= usage.cost_is_estimate

    def _likely_cost(self, state: State) -> float:
        return estimate_tokens(state, self._questions) * (self._client.endpoint.price or 0) / 1e6
