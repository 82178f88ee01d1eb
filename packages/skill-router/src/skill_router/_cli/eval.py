"""`eval`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from typesafe_client.kit.cli import console, example, json_option, print_json, print_table
from typesafe_client.kit.tables import Table
from typesafe_client.kit.text import one_line

from .._eval.measures import Rate, confusions, measure
from .._eval.trials import Thresholds, Trial, try_judge, try_ranker
from .._labels import Labelled, read_labels
from .._models import Reason
from .index import build_index
from .options import roster_options, router_for, shortened

SWEEP = [step / 10 for step in range(1, 10)]
SHOWN = 15  # misses and confusions; --json has them all

_MEANINGS = {
    "top1": "of rows with a skill: it is ranked first",
    "right": "of rows with a skill: it is named",
    "wrong": "of rows with a skill: another is named",
    "needless": "of rows with none: one is named",
}


@click.command("eval", epilog=example("skill-router eval prompts.csv --skills ~/.claude/skills"))
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@roster_options
@click.option("--judge", is_flag=True, help="Measure the judge, and so send it the prompts.")
@json_option
def evaluate(
    file: Path, skills: tuple[str, ...], host: str | None, judge: bool, as_json: bool
) -> None:
    """Measure the built-in ranker, or the judge, on your own labelled prompts.

    FILE is JSON Lines or CSV. A row has `text`, the prompt, and `gold`, the skill that fits it:
    empty or null if none does. `also` may list skills that are as good.
    """
    router = router_for(skills, host)
    names = [skill.name for skill in router.roster().skills]
    if not names:
        raise click.ClickException(f"{Reason.NO_SKILLS.meaning}: name their folder with --skills")
    rows, left_out = read_labels(Table(file, ["text"]), router.roster())
    settings, source = router.settings, build_index(router)
    if judge:
        trials, failures = try_judge(router, _tracked(rows))
        source, thresholds = "judge", {"gate": settings.gate, "fits": settings.fits}
    else:
        trials, failures = try_ranker(router, _tracked(rows)), {}
        thresholds = {"confidence": settings.confidence}
    if trials:
        report = {"by": source, "skills": len(names), **_report(trials, thresholds)}
        lines = sorted((left_out | failures).items())
        report["left_out"] = [{"line": line, "why": why} for line, why in lines]
        (print_json if as_json else _show)(report)
    if failures:
        raise click.ClickException(
            f"{len(rows) - len(trials)} of {len(rows)} rows were not measured: "
            f"{one_line(failures.popitem()[1])}"
        )


def _tracked(rows: Sequence[Labelled]) -> Iterable[Labelled]:
    from rich.progress import track

    out = console(stderr=True)
    return track(rows, "Routing", console=out, transient=True, disable=not out.is_terminal)


def _report(trials: Sequence[Trial], thresholds: Thresholds) -> dict[str, Any]:
    def shares(setting: str, value: float) -> dict[str, float | None]:
        _, *rates = measure([trial.outcome({**thresholds, setting: value}) for trial in trials])
        return dict(zip(("right", "wrong", "needless"), (r.share for r in rates), strict=True))

    outcomes = [trial.outcome(thresholds) for trial in trials]
    misses = [outcome for outcome in outcomes if outcome.miss]
    return {
        "rows": len(trials),
        "thresholds": thresholds,
        **{name: _rate(rate) for name, rate in measure(outcomes)._asdict().items()},
        "misses": [
            {
                "line": each.row.line,
                "miss": each.miss,
                "gold": next(iter(each.row.right), None),
                "first": each.first,
                "text": each.row.text,
            }
            for each in sorted(misses, key=lambda outcome: outcome.named is None)
        ],
        "confused": [
            {"gold": gold, "first": first, "rows": rows}
            for (gold, first), rows in confusions(outcomes)
        ],
        "sweep": [
            {"setting": setting, "value": value, **shares(setting, value)}
            for setting, now in thresholds.items()
            for value in sorted({*SWEEP, now})
        ],
    }


def _rate(rate: Rate) -> dict[str, Any]:
    return {"share": rate.share, "interval": rate.interval, **rate._asdict()}


def _show(report: dict[str, Any]) -> None:
    by = "the judge" if report["by"] == "judge" else f"the built-in ranker ({report['by']})"
    click.echo(f"{report['rows']:,} prompts, {report['skills']:,} skills, by {by}\n")
    print_table(
        ["measure", "share", "95% interval", "rows", ""],
        (
            (
                name.replace("1", "-1"),
                _figure(rate["share"]),
                " to ".join(map(_figure, rate["interval"] or ())),
                f"{rate['rows']} of {rate['of']}",
                meaning,
            )
            for name, meaning in _MEANINGS.items()
            for rate in [report[name]]
        ),
    )
    _show_some(["line", "miss", "gold", "ranked first", "prompt"], report["misses"])
    _show_some(["gold", "confused with", "rows"], report["confused"])
    _show_some(["line", "left out because"], report["left_out"])
    click.echo()
    print_table(
        ["setting", "value", "right", "wrong", "needless", ""],
        (
            (name, *map(_figure, figures), "now" * (figures[0] == report["thresholds"][name]))
            for name, *figures in map(dict.values, report["sweep"])
        ),
    )


def _show_some(headers: list[str], items: list[dict[str, Any]]) -> None:
    if items:
        click.echo()
        rows = ([shortened(str(cell or "-")) for cell in item.values()] for item in items[:SHOWN])
        print_table(headers, rows)
    if len(items) > SHOWN:
        click.echo(f"and {len(items) - SHOWN:,} more, in --json")


def _figure(share: float | None) -> str:
    return "-" if share is None else f"{share:.2f}"
