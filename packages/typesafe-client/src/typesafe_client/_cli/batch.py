"""`typesafe batch`."""

import json
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from .._batch.output import FORMATS, Layout
from .._batch.run import Batch
from .._batch.source import Source
from .._client import Client
from ..kit.cli import example, json_option, print_json
from ..kit.tables import Table
from ..kit.tables.options import table_options
from . import running
from .options import cache_option, dollars, endpoint_options
from .questions import PROBABILITY, ask_option, by_question, given_questions, questions_option


@click.command(
    epilog=example(
        "typesafe batch tickets.csv --column body --questions q.json --out judged.csv",
        'cat events.jsonl | typesafe batch --column user.bio --ask "Is it spam?" | jq .answers',
    )
)
@running.file_argument
@questions_option
@ask_option
@click.option(
    "--out",
    "-o",
    type=click.Path(path_type=Path, allow_dash=True),
    help="A .csv, .tsv, .json or .jsonl file. By default, standard output.",
)
@click.option("--out-format", type=click.Choice(FORMATS), help="By default --out's, or jsonl.")
@click.option(
    "--above",
    multiple=True,
    metavar="QUESTION=P",
    help="Add a decision, made at this threshold from `typesafe eval`.",
)
@running.row_options
@click.option("--dry-run", is_flag=True, help="Estimate the cost, and send nothing.")
@click.option("--restart", is_flag=True, help="Replace the output instead of resuming it.")
@table_options
@running.pace_options
@endpoint_options
@cache_option
@json_option
def batch(
    *,
    file: Path | None,
    questions: str | None,
    ask: str | None,
    out: Path | None,
    out_format: str | None,
    above: tuple[str, ...],
    columns: tuple[str, ...],
    limit: int | None,
    sample: int | None,
    max_cost: float | None,
    dry_run: bool,
    restart: bool,
    table: Callable[..., Table],
    concurrency: int | None,
    rate: float | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Ask the same questions about every row of FILE, or of standard input.

    It reads CSV, TSV, JSON, JSON Lines, .xlsx and plain lines, gzipped or not. With --out, the same
    command run again sends only the rows that have no answer yet: new, edited, failed or unsent.
    """
    client = Client(ledger="batch", **options)
    prepared = client.prepare(given_questions(questions, ask))
    thresholds = {
        name: PROBABILITY.convert(value, None, None)
        for name, value in by_question("--above", above, prepared.questions).items()
    }
    out = None if str(out) == "-" else out
    ending = out.suffix.lower()[1:] if out else ""
    rows = table(running.input_of(file), columns)
    with closing(Source(rows, rows.name, columns, **running.chosen_rows(limit, sample))) as source:
        if not columns and len(source.columns) > 1:
            click.echo(
                f"Each state is a whole row ({len(source.columns)} columns); --column picks one.",
                err=True,
            )
        job = Batch(source, prepared, concurrency=concurrency, rate=rate, max_cost=max_cost)
        if dry_run:
            _print_estimate(job, as_json)
            return
        client.ensure_ready()
        format = out_format or (ending if ending in FORMATS else "jsonl")
        layout = Layout(format, prepared.questions, thresholds, rows.is_from_excel)
        try:
            with running.watched(job.tally, bar=bool(out) or not sys.stdout.isatty()):
                if out:
                    job.to_file(out, layout, rows.path, restart=restart)
                else:
                    job.to_stream(lambda data: click.echo(data, nl=False), layout)
        except KeyboardInterrupt:
            click.echo("Stopped. The same command resumes." if out else "Stopped.", err=True)
            raise SystemExit(130) from None
    if as_json:
        click.echo(json.dumps(asdict(job.tally) | {"left": job.tally.left}, indent=2), err=not out)
    if problems := running.problems(job.tally):
        cure = "\nThe same command sends only those rows, which you may mend first." if out else ""
        raise click.ClickException(problems + cure)


def _print_estimate(job: Batch, as_json: bool) -> None:
    usage = job.estimate()
    if as_json:
        print_json({"rows": job.tally.rows, **asdict(usage)})
    else:
        click.echo(
            f"{job.tally.rows:,} rows, ~{usage.input_tokens:,} tokens, {dollars(usage.cost, True)}"
        )
