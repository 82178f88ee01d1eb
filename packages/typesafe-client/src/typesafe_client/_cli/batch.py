"""`typesafe batch`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from .._batch.run import FileBatch, Tally
from .._batch.source import Source
from .._batch.workers import CONCURRENCY, MAX_CONCURRENCY
from .._client import Client
from ..kit.cli import console, example, json_option, print_json
from ..kit.tables import FORMATS
from .options import cache_option, dollars, endpoint_options, questions_option

_LOG_EVERY = 10  # seconds, when stderr is not a terminal


@click.command(
    epilog=example("typesafe batch tickets.csv --column body --questions q.json --out judged.csv")
)
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@questions_option
@click.option(
    "--out", "-o", type=click.Path(path_type=Path), help=".csv, .tsv, or else JSON Lines."
)
@click.option("--column", help="The column that holds the state. By default, the whole row.")
@click.option("--format", type=click.Choice(FORMATS), help="FILE's, if its ending doesn't tell.")
@click.option(
    "--concurrency",
    type=click.IntRange(1, MAX_CONCURRENCY),
    default=CONCURRENCY,
    show_default=True,
    help="Requests in flight.",
)
@click.option(
    "--max-cost", type=click.FloatRange(0), metavar="USD", help="Stop this run short of it."
)
@click.option("--dry-run", is_flag=True, help="Estimate the whole file's cost, and send nothing.")
@click.option("--restart", is_flag=True, help="Replace the output instead of resuming it.")
@endpoint_options
@cache_option
@json_option
def batch(
    file: Path,
    questions: str,
    out: Path | None,
    column: str | None,
    format: str | None,
    concurrency: int,
    max_cost: float | None,
    dry_run: bool,
    restart: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Ask the same questions about every row of FILE: CSV, TSV, JSON Lines or plain lines.

    Run the same command again to resume, and to retry the rows that failed.
    """
    client = Client(ledger="batch", **options)
    checked = client._checked(questions)
    source = Source(file, column, format)
    job = FileBatch(client, source, checked, max_cost)
    if not column and len(source.columns) > 1:
        click.echo(
            f"Each state is a whole row ({len(source.columns)} columns); --column picks one.",
            err=True,
        )
    if dry_run:
        _print_estimate(job, as_json)
        return
    if out is None:
        raise click.UsageError("Missing option '--out'.")

    try:
        with _progress(job.tally) as on_row:
            job.run(out, concurrency, restart=restart, on_row=on_row)
    except KeyboardInterrupt:
        click.echo("Stopped. The same command resumes.", err=True)
        raise SystemExit(130) from None
    tally = job.tally
    if as_json:
        print_json(asdict(tally) | {"left": tally.left})
    problems = []
    if tally.left:
        problems.append(f"stopped at --max-cost, {tally.left:,} of {tally.rows:,} rows to go")
    if tally.failed:
        problems.append(f"{tally.failed:,} failed, such as {tally.first_error}")
    if problems:
        raise click.ClickException(
            f"{'; '.join(problems)}\nThe same command sends only those rows. "
            "A row that failed may be mended in the input first."
        )


def _print_estimate(job: FileBatch, as_json: bool) -> None:
    usage = job.estimate()
    if as_json:
        print_json({"rows": job.tally.rows, **asdict(usage)})
    else:
        click.echo(
            f"{job.tally.rows:,} rows, ~{usage.input_tokens:,} tokens, {dollars(usage.cost, True)}"
        )


@contextmanager
def _progress(tally: Tally) -> Iterator[Callable[[], None]]:
    """Yields what to call after each row: a bar in a terminal, else a line now and then."""
    from rich.progress import BarColumn, Progress, TextColumn

    started = logged = time.monotonic()

    def summary() -> str:
        rate = (tally.answered + tally.failed) / max(time.monotonic() - started, 0.001)
        return (
            f"{tally.earlier + tally.answered:,} of {tally.rows:,} rows, {tally.failed:,} failed, "
            f"{rate:,.0f}/s, {tally.tokens:,} tokens, {dollars(tally.cost, tally.cost_is_estimate)}"
        )

    def on_row() -> None:
        nonlocal logged
        bar.update(task, completed=tally.rows - tally.left, description=summary())
        if bar.disable and time.monotonic() - logged > _LOG_EVERY:
            logged = time.monotonic()
            click.echo(summary(), err=True)

    err = console(stderr=True)
    columns = BarColumn(20), TextColumn("{task.description}")
    bar = Progress(*columns, console=err, transient=True, disable=not err.is_terminal)
    task = bar.add_task("", total=tally.rows)
    try:
        with bar:
            yield on_row
    finally:
        if tally.edited_copy:
            click.echo(f"The output had been edited. That copy is in {tally.edited_copy}", err=True)
        if tally.left < tally.rows:
            click.echo(summary(), err=True)
