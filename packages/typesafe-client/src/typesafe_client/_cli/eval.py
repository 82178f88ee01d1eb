"""`typesafe eval`."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from .._batch.cells import predict
from .._batch.run import Batch
from .._batch.source import Source
from .._client import Client
from .._eval.labels import read_labelled
from .._eval.report import Outcome, report
from .._questions import Bool, Question
from ..kit.cli import example, json_option, print_json, print_table
from ..kit.measures import Finding
from ..kit.tables import Table
from ..kit.tables.options import table_options
from ..kit.text import one_line
from . import running
from .options import endpoint_options
from .questions import ask_option, bar, by_question, given_questions, questions_option

_MOST_CONFUSIONS = 8


@click.command(
    "eval",
    epilog=example(
        "typesafe eval labelled.csv --questions q.json --column body --label team=queue \\",
        "  --precision 0.95",
    ),
)
@running.file_argument
@questions_option
@ask_option
@click.option(
    "--label",
    "labels",
    multiple=True,
    metavar="QUESTION=COLUMN",
    help="Where a question's right answers are. By default, the column of its name.",
)
@click.option(
    "--precision",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="P",
    help="Recommend a threshold at which this share of the answers is right, such as 0.95.",
)
@running.row_options
@table_options
@running.pace_options
@endpoint_options
@click.option("--cache/--no-cache", default=True, help="Reuse earlier answers. On by default.")
@json_option
def evaluate(
    *,
    file: Path | None,
    questions: str | None,
    ask: str | None,
    labels: tuple[str, ...],
    precision: float | None,
    columns: tuple[str, ...],
    limit: int | None,
    sample: int | None,
    max_cost: float | None,
    table: Callable[..., Table],
    concurrency: int | None,
    rate: float | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Measure how often the answers match the labels in FILE, and find a threshold.

    Only the rows that have a label are sent, and the labels never are. A second run costs nothing.
    """
    client = Client(ledger="eval", **options)
    given = client.prepare(given_questions(questions, ask)).questions
    rows = table(running.input_of(file), columns)
    labelled = read_labelled(rows, given, by_question("--label", labels, given))
    prepared = client.prepare({name: given[name] for name in labelled.labels})
    client.ensure_ready()
    chosen = running.chosen_rows(limit, sample)
    outcomes: dict[str, list[Outcome]] = {name: [] for name in prepared.questions}
    with closing(Source(labelled.rows, rows.name, labelled.columns, **chosen)) as source:
        job = Batch(source, prepared, concurrency=concurrency, rate=rate, max_cost=max_cost)
        with running.watched(job.tally):
            for place, key, answers in job.answers():
                for name, answer in answers.items():
                    if (label := labelled.labels[name][place]) is not None:
                        outcomes[name].append(Outcome(key, label, predict(answer)))

    reports = {name: report(given[name], outcomes[name], precision) for name in outcomes}
    if as_json:
        print_json({"questions": reports, "unlabelled": labelled.unlabelled, **asdict(job.tally)})
    elif job.tally.answered:
        for place, (name, measures) in enumerate(reports.items()):
            click.echo("\n" * bool(place), nl=False)
            _print_report(name, given[name], measures)
    if problems := running.problems(job.tally):
        raise click.ClickException(f"{problems}\nThe figures leave those rows out.")


def _print_report(name: str, question: Question, measures: Mapping[str, Any]) -> None:
    name = one_line(name)
    if not measures["rows"]:
        click.echo(f"{name}: no labelled row was judged")
        return
    click.secho(
        f"{name}: accuracy {_share(measures['accuracy'], measures['interval'])} "
        f"on {measures['rows']:,} rows",
        bold=True,
    )
    click.echo(f"Always giving the commonest label would score {measures['baseline']:.1%}.")
    if confusions := measures["confusions"]:
        click.echo()
        shown = [each.values() for each in confusions[:_MOST_CONFUSIONS]]
        print_table(["labelled", "answered", "rows"], map(list, shown))
        if more := len(confusions) - len(shown):
            click.echo(f"and {more:,} more, which --json lists")
    if unreal := measures["no_real_probabilities"]:
        click.echo(f"\n{unreal:,} answers have no real probabilities, and count no further.")
    if measures["calibration"]:
        is_bool = isinstance(question, Bool)
        _print_calibration(measures["calibration"], is_bool)
        _print_thresholds(measures["thresholds"])
    click.echo(f"\n{_advice(name, measures['recommendation'])}")


def _print_calibration(calibration: Mapping[str, Any], is_bool: bool) -> None:
    def line(each: Mapping[str, Any]) -> list[str]:
        span = f"{each['low']:.1f}-{each['high']:.1f}"
        drawn = bar(each["observed"], mark=each["mean"])
        return [span, f"{each['rows']:,}", f"{each['mean']:.0%}", f"{each['observed']:.0%}", drawn]

    click.echo()
    observed = "labelled yes" if is_bool else "right"
    headers = ["P(yes)" if is_bool else "probability", "rows", "expected", observed, "| = expected"]
    print_table(headers, map(line, calibration["bins"]))
    click.echo(f"The probabilities are off by {calibration['error']:.1%} on average.")


def _print_thresholds(cuts: Sequence[Mapping[str, Any]]) -> None:
    def line(cut: Mapping[str, Any]) -> list[str]:
        shares = _share(cut["coverage"]), _precision(cut), _share(cut["recall"])
        return [f"{cut['threshold']:.2f}", *shares]

    click.echo()
    headers = ["threshold", "coverage", "precision", "recall"]
    # Of the thresholds that accept the same rows, the highest says the most.
    distinct = {cut["rows"]: cut for cut in cuts if cut["rows"]}
    print_table(headers, map(line, distinct.values()))


def _advice(name: str, recommendation: Mapping[str, Any] | None) -> str:
    if recommendation is None:
        return "For a threshold, name the precision that you need: --precision 0.95"
    target, cut = f"{recommendation['target'] * 100:g}% precision", recommendation["held_out"]
    rows = recommendation["tuning_rows"] + recommendation["held_out_rows"]
    if recommendation["finding"] is Finding.TOO_THIN:
        return f"The data is too thin to vouch for {target}: label more than these {rows:,} rows."
    if recommendation["finding"] is Finding.OUT_OF_REACH:
        return f"No threshold reaches {target}: reword the question, or check the labels."
    check = (
        f"On {recommendation['held_out_rows']:,} rows that did not choose it: "
        f"precision {_precision(cut)}, coverage {_share(cut['coverage'])}."
    )
    if recommendation["finding"] is Finding.NOT_CONFIRMED:
        return f"The threshold {cut['threshold']} fell short of {target}: label more rows.\n{check}"
    above = shlex.quote(f"{name}={cut['threshold']}")
    return f"Recommended threshold for {target}: --above {above}\n{check}"


def _precision(cut: Mapping[str, Any]) -> str:
    return _share(cut["precision"], cut["interval"])


def _share(share: float | None, interval: Sequence[float] | None = None) -> str:
    within = f" ({interval[0] * 100:.1f}-{interval[1]:.1%})" if interval else ""
    return "-" if share is None else f"{share:.1%}{within}"
