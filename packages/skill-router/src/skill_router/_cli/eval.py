"""`eval`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from typesafe_client.kit.cli import example, json_option, print_json, print_table
from typesafe_client.kit.measures import confusions
from typesafe_client.kit.tables import Table
from typesafe_client.kit.tables.options import table_options
from typesafe_client.kit.text import one_line

from .._eval import Trial, measure, taught_rows, try_judge, try_ranker
from .._labels import read_labels
from .._settings import Settings
from .index import build_index
from .options import roster_options, router_with_skills, shortened
from .output import print_some, tracked

SWEEP = [step / 10 for step in range(1, 10)]

_MEANINGS = {
    "top1": "of rows with a skill: it is ranked first",
    "right": "of rows with a skill: it is named",
    "wrong": "of rows with a skill: another is named",
    "needless": "of rows with none: one is named",
}
_COLUMNS = {
    "misses": ("line", "miss", "gold", "first", "text"),
    "confused": ("gold", "first", "rows"),
    "left_out": ("line", "why"),
}
_HEADERS = {"first": "ranked first", "text": "prompt", "why": "left out because"}
_SWEPT = ("right", "wrong", "needless")


@click.command("eval", epilog=example("skill-router eval prompts.csv --skills ~/.claude/skills"))
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@roster_options
@click.option("--judge", is_flag=True, help="Measure the judge, and so send it the prompts.")
@table_options
@json_option
def evaluate(
    file: Path,
    skills: tuple[str, ...],
    host: str | None,
    judge: bool,
    table: Callable[..., Table],
    as_json: bool,
) -> None:
    """Measure the built-in ranker, or the judge, on your own labelled prompts.

    FILE is JSON Lines or CSV. A row has `text`, the prompt, and `gold`, the skill that fits it:
    empty or null if none does. `also` may list skills that are as good.
    """
    router = router_with_skills(skills, host)
    names = [skill.name for skill in router.roster().skills]
    rows, left_out = read_labels(table(file, ["text"]), router.roster())
    if taught := taught_rows(rows, names):
        click.echo(
            f"Warning: the router was taught {len(taught):,} of these {len(rows):,} prompts (see "
            f"line {taught[0].line}), so the figures flatter it. Measure on others.",
            err=True,
        )
    tier = build_index(router)
    if judge:
        trials, failures = try_judge(router, tracked(rows, "Routing"))
    else:
        trials, failures = list(try_ranker(router, tracked(rows, "Routing"))), {}
    if trials:
        lines = sorted((left_out | failures).items())
        report = {
            "by": "judge" if judge else tier,
            "skills": len(names),
            **_report(trials, router.settings, ("gate", "fits") if judge else ("confidence",)),
            "taught": [row.line for row in taught],
            "left_out": [{"line": line, "why": why} for line, why in lines],
        }
        (print_json if as_json else _show)(report)
    if failures:
        raise click.ClickException(
            f"{len(rows) - len(trials)} of {len(rows)} rows were not measured: "
            f"{one_line(failures.popitem()[1])}"
        )


def _report(trials: Sequence[Trial], settings: Settings, swept: Sequence[str]) -> dict[str, Any]:
    def step(setting: str, value: Any) -> dict[str, Any]:
        tried = settings._replace(**{setting: value})
        measures = measure([trial.outcome(tried) for trial in trials])
        shares = {name: getattr(measures, name).share for name in _SWEPT}
        return {"setting": setting, "value": value, **shares, "names": measures.names}

    outcomes = [trial.outcome(settings) for trial in trials]
    measures = measure(outcomes)
    thresholds = {setting: getattr(settings, setting) for setting in swept}
    misses = sorted((each for each in outcomes if each.miss), key=lambda each: not each.named)
    mistaken = [
        (row.gold, first)
        for row, first, _ in outcomes
        if row.gold and first and first not in row.right
    ]
    return {
        "rows": len(trials),
        "thresholds": thresholds,
        **{name: getattr(measures, name).to_json() for name in _MEANINGS},
        "names": measures.names,
        "misses": [
            {
                "line": each.row.line,
                "miss": each.miss,
                "gold": each.row.gold,
                "first": each.first,
                "named": each.named,
                "text": each.row.text,
            }
            for each in misses
        ],
        "confused": [
            {"gold": gold, "first": first, "rows": rows}
            for (gold, first), rows in confusions(mistaken)
        ],
        "sweep": [
            step(setting, value)
            for setting, now in thresholds.items()
            for value in sorted({*SWEEP, now})
        ],
    }


def _show(report: dict[str, Any]) -> None:
    by = "the judge" if report["by"] == "judge" else f"the built-in ranker ({report['by']})"
    click.echo(f"{report['rows']:,} prompts, {report['skills']:,} skills, by {by}\n")
    print_table(
        ["measure", "share", "95% interval", "rows", ""],
        (_measure_row(name, report[name]) for name in _MEANINGS),
    )
    if report["names"]:
        click.echo(f"\nA hint names {report['names']:.2f} skills on average.")
    for part, columns in _COLUMNS.items():
        if rows := [[shortened(str(item[key] or "-")) for key in columns] for item in report[part]]:
            click.echo()
            print_some([_HEADERS.get(key, key) for key in columns], rows)
    click.echo()
    print_table(
        ["setting", "value", *_SWEPT, ""],
        (
            (
                step["setting"],
                *(_figure(step[name]) for name in ("value", *_SWEPT)),
                "now" if step["value"] == report["thresholds"][step["setting"]] else "",
            )
            for step in report["sweep"]
        ),
    )


def _measure_row(name: str, rate: dict[str, Any]) -> list[str]:
    return [
        name.replace("1", "-1"),
        _figure(rate["share"]),
        " to ".join(map(_figure, rate["interval"] or ())),
        f"{rate['rows']} of {rate['of']}",
        _MEANINGS[name],
    ]


def _figure(share: float | None) -> str:
    return "-" if share is None else f"{share:.2f}"
