"""What the commands that judge many rows share: their flags, and showing how far they are."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

import click

from .._batch.run import Tally
from .._batch.workers import CONCURRENCY, LOCAL_CONCURRENCY, MAX_CONCURRENCY
from ..kit.cli import console
from .options import dollars

_Command = TypeVar("_Command", bound=Callable[..., None])

_LOG_EVERY = 10  # seconds, when stderr is not a terminal

file_argument = click.argument(
    "file",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
    required=False,
)


def pace_options(command: _Command) -> _Command:
    command = click.option(
        "--rate",
        type=click.FloatRange(0, min_open=True),
        metavar="N",
        help="At most N requests a second. By default it finds the server's limit.",
    )(command)
    return click.option(
        "--concurrency",
        type=click.IntRange(1, MAX_CONCURRENCY),
        help=f"Requests in flight: {CONCURRENCY}, or {LOCAL_CONCURRENCY} for a local chat model.",
    )(command)


def row_options(command: _Command) -> _Command:
    for option in (
        click.option(
            "--max-cost", type=click.FloatRange(0), metavar="USD", help="Stop this run short of it."
        ),
        click.option(
            "--sample", type=click.IntRange(1), metavar="N", help="N random rows, always the same."
        ),
        click.option("--limit", type=click.IntRange(1), metavar="N", help="The first N rows."),
        click.option(
            "--column",
            "columns",
            multiple=True,
            metavar="NAME",
            help="The column to judge. Repeat it for several; a.b is a nested field.",
        ),
    ):
        command = option(command)
    return command


def input_of(file: Path | None) -> Path | IO[bytes]:
    if file is None and sys.stdin.isatty():
        raise click.UsageError("name a file, or pipe it in")
    return sys.stdin.buffer if file is None or str(file) == "-" else file


def chosen_rows(limit: int | None, sample: int | None) -> dict[str, Any]:
    """The arguments of `Source`."""
    if limit and sample:
        raise click.UsageError("pass --limit or --sample, not both")
    return {"limit": limit or sample, "at_random": bool(sample)}


@contextmanager
def watched(tally: Tally, *, bar: bool = True) -> Iterator[None]:
    """Show progress, and the totals at the end. A signal to stop unwinds, as Ctrl-C does."""
    started, ended = time.monotonic(), threading.Event()

    def summary() -> str:
        rate = (tally.answered + tally.failed) / max(time.monotonic() - started, 0.001)
        blank = f"{tally.blank:,} blank, " if tally.blank else ""
        return (
            f"{tally.earlier + tally.answered:,} of {tally.rows:,} rows, {blank}"
            f"{tally.failed:,} failed, {tally.sent:,} sent, {rate:,.0f}/s, "
            f"{tally.tokens:,} tokens, {dollars(tally.cost, tally.cost_is_estimate)}"
        )

    def log() -> None:
        while not ended.wait(_LOG_EVERY):
            click.echo(summary(), err=True)

    try:
        with ExitStack() as stack:
            stack.enter_context(_unwinding_on_signals())
            if bar and sys.stderr.isatty():
                stack.enter_context(_bar(tally, summary))
            else:
                threading.Thread(target=log, daemon=True).start()
            yield
    finally:
        ended.set()
        if tally.edited_copy:
            click.echo(f"The output had been edited. That copy is in {tally.edited_copy}", err=True)
        if tally.earlier or tally.answered or tally.failed or not tally.left:
            click.echo(summary(), err=True)


def problems(tally: Tally) -> str:
    """Why a run that came to its end left rows with no answer, or "" if it left none."""
    found = []
    if tally.left:
        found.append(f"stopped at --max-cost, {tally.left:,} of {tally.rows:,} rows to go")
    if tally.failed:
        found.append(f"{tally.failed:,} failed, such as {tally.first_error}")
    return "; ".join(found)


def _bar(tally: Tally, summary: Callable[[], str]) -> Any:
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Column, Table

    def draw() -> Table:
        line = Table.grid(Column(width=10), Column(no_wrap=True), padding=(0, 1))
        line.add_row(ProgressBar(tally.rows, tally.rows - tally.left), summary())
        return line

    err = console(stderr=True)
    return Live(console=err, get_renderable=draw, transient=True, redirect_stdout=False)


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    names = ("SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    fatal = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
