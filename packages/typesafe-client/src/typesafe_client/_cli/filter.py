"""`typesafe filter`."""

import threading
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import click

from .._batch.pacer import Pacer
from .._batch.workers import BatchResult, Judge, Workers, concurrency_for, judge_one
from .._client import Client
from .._questions import Bool
from ..kit.cli import example
from ..kit.tables import stream_lines
from ..kit.tables.options import encoding_option
from . import running
from .options import cache_option, endpoint_options
from .questions import ASKED, PROBABILITY, single_option

_REMEMBERED = 10_000  # distinct lines
_warn = partial(click.echo, err=True)


@dataclass
class _Text:
    """The text of one or more lines, which is sent once unless that fails."""

    state: str
    result: BatchResult | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)

    def judged(self, judge: Judge, pacer: Pacer) -> BatchResult:
        with self.lock:
            if self.result is None or self.result.error:
                self.result = judge_one(judge, 0, self.state, pacer)
            return self.result


@click.command(
    "filter", epilog=example('tail -f app.log | typesafe filter --ask "Did a payment fail?"')
)
@running.file_argument
@single_option("--ask", required=True, metavar="TEXT", help="A yes/no question about each line.")
@click.option(
    "--above",
    type=PROBABILITY,
    default=0.5,
    show_default=True,
    metavar="P",
    help="A line passes if yes has this probability or more.",
)
@click.option("--invert", "-v", is_flag=True, help="Print the lines that don't pass.")
@encoding_option
@running.pace_options
@endpoint_options
@cache_option
def filter_lines(
    *,
    file: Path | None,
    ask: str,
    above: float,
    invert: bool,
    encoding: str | None,
    concurrency: int | None,
    rate: float | None,
    **options: Any,
) -> None:
    """Print the lines of FILE, or of standard input, for which the answer is yes.

    They come in order, as soon as they are judged. A line that can't be judged goes to standard
    error with the cause, and the exit status is then 1.
    """
    client = Client(ledger="filter", **options)
    judge = client.prepare({ASKED: Bool(ask)}).judge
    source = running.input_of(file)
    client.ensure_ready()
    text_of = lru_cache(_REMEMBERED)(_Text)

    def work(task: tuple[int, str, _Text], pacer: Pacer) -> tuple[int, str, BatchResult]:
        number, line, text = task
        return number, line, text.judged(judge, pacer)

    failed, warned = 0, False
    workers = Workers(work, concurrency_for(client.endpoint, concurrency), rate)
    lines = enumerate(stream_lines(source, encoding, _warn), 1)
    tasks = ((number, line, text_of(_state(line))) for number, line in lines if line.strip())
    with closing(workers.stream(tasks)) as results:
        for number, line, result in results:
            if result.judgment is None:
                failed += 1
                _warn(f"line {number} was not judged ({result.error}): {_state(line)!r:.200}")
                continue
            answer = result.judgment[ASKED]
            if not (answer.real_probabilities or warned):
                warned = True
                _warn("The model gives no real probabilities, so its word decides.")
            if (answer.probability >= above) != invert:
                ended = line if line.endswith(("\n", "\r")) else f"{line}\n"
                click.echo(ended.encode(errors="surrogateescape"), nl=False)
    if failed:
        raise click.ClickException(f"not every line was judged: {failed:,} failed")


def _state(line: str) -> str:
    return line.rstrip("\r\n").encode(errors="surrogateescape").decode(errors="replace")
