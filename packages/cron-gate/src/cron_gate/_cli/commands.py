"""The commands that people type. `check` and `run`, which schedulers start, are in `ticks`."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from typesafe_client import BACKEND_NAMES
from typesafe_client.kit.cli import Program, example, json_option, print_json, print_table

from .. import __version__
from .._definition import KINDS
from .._errors import GateError
from .._gates import Gates
from .._reports.report import Point
from . import ticks
from .install import install, uninstall

_TIMELINE_WIDTH, _TIMELINE_ROWS = 60, 12
_LEGEND = (
    ". skipped   # useful   o idle   ! missed, had it been live   x failed   + ran   ~ overlap"
)


@click.group(
    "cron-gate",
    cls=Program,
    version=__version__,
    errors=(GateError,),
    epilog=example(
        "cron-gate define heartbeat --file APPROVALS.md --changed src",
        "cron-gate run heartbeat -- my-agent --once",
    ),
)
def cli() -> None:
    """Skip scheduled agent runs that would do nothing."""


for _name, _summary in ticks.SUMMARIES.items():
    cli.add_command(click.Command(_name, help=_summary))  # For the list in --help.


@cli.command(
    epilog=example(
        "cron-gate define heartbeat --file APPROVALS.md --file log.jsonl:900 \\",
        '  --written-by-job log.jsonl --question "Is there an approved task still to do?"',
    )
)
@click.argument("name")
@click.option("--question", help="A yes/no question for the judge; yes means run.")
@click.option(
    "--file", multiple=True, metavar="PATH[:TAIL]", help="A file, or its last characters."
)
@click.option("--changed", multiple=True, metavar="PATH", help="A file or a whole tree.")
@click.option("--url", multiple=True, metavar="URL", help="A page on this machine.")
@click.option("--text", multiple=True, help="Fixed words for the judge.")
@click.option("--command", multiple=True, metavar="CMD", help="What a program prints. No shell.")
@click.option("--mask", multiple=True, metavar="REGEX", help="Leave this out of every source.")
@click.option("--ignore", multiple=True, metavar="GLOB", help="Leave this out of every tree.")
@click.option("--written-by-job", multiple=True, metavar="PATH", help="The job writes this source.")
@click.option("--skip-below", type=float, help="Skip below this probability.  [default: 0.2]")
@click.option("--max-skips", type=int, help="Wake after this many skips in a row.  [default: 4]")
@click.option("--max-age", metavar="DURATION", help="Wake when the last run is this old, as in 6h.")
@click.option("--timeout", type=float, help="Seconds for the whole decision.  [default: 5]")
@click.option("--shadow/--no-shadow", default=None, help="Always wake; record what it would do.")
@click.option("--idle-pattern", metavar="REGEX", help="Found in the output of an idle run.")
@click.option("--idle-status", type=int, help="The exit status of an idle run.")
@click.option("--backend", type=click.Choice(["auto", *BACKEND_NAMES]), help="This gate's judge.")
@click.option("--base-url", metavar="URL", help="The judge's server.")
@click.option("--model", help="The judge's model.")
@click.option(
    "--clear", multiple=True, metavar="NAME", help="Remove a setting or a kind of source."
)
def define(name: str, clear: Sequence[str], **options: Any) -> None:
    """Create or update a gate.

    What is not given is kept. Source options repeat, and replace the sources of their kind.
    """
    sources = [_source(kind, text) for kind in KINDS for text in options.pop(kind)]
    given = {option: value for option, value in options.items() if value not in (None, ())}
    clear = [setting.replace("-", "_") for setting in clear]
    defined = Gates().define(name, sources=sources, clear=clear, **given)
    for warning in defined.warnings:
        click.echo(f"Warning: {warning}", err=True)
    click.echo(f"Defined {name} in {defined.path}")


def _source(kind: str, text: str) -> dict[str, object]:
    tailed = re.fullmatch(r"(.+):([0-9]+)", text) if kind == "file" else None
    if tailed and not Path(text).exists():
        return {"file": tailed[1], "tail": int(tailed[2])}
    return {kind: text}


@cli.command("list", epilog=example("cron-gate list"))
@json_option
def list_gates(as_json: bool) -> None:
    """Show each gate's runs and skips, and what looks wrong."""
    gates = Gates().list()
    if as_json:
        print_json([gate.to_json() for gate in gates])
    elif not gates:
        click.echo("There are no gates yet: see `cron-gate define --help`.", err=True)
    else:
        print_table(
            ["gate", "runs", "skips", "skipped", "last reason", "last tick"],
            [
                (g.gate, g.runs, g.skips, f"{g.share_skipped:.0%}", g.last_reason, g.last_tick)
                for g in gates
            ],
        )
        for gate in gates:
            for flag in gate.flags:
                click.echo(f"! {gate.gate}: {flag}")


@cli.command(epilog=example("cron-gate show heartbeat"))
@click.argument("name")
@json_option
def show(name: str, as_json: bool) -> None:
    """Print exactly what would leave the machine."""
    snapshot = Gates().show(name)
    question, state = (snapshot.question, snapshot.state) if snapshot else (None, None)
    if as_json:
        print_json({"gate": name, "question": question, "state": state})
    elif snapshot:
        click.echo(f"{state}\n\nQuestion: {question}")
    else:
        click.echo(f"{name} has no question, so nothing leaves the machine.")
    for label in snapshot.unseen if snapshot else ():
        click.echo(f"This does not show all that changed in {label}, so a tick wakes.", err=True)


@cli.command(epilog=example("cron-gate log heartbeat --last 50"))
@click.argument("name", required=False)
@click.option("--last", "-n", default=20, type=click.IntRange(1), help="How many entries to show.")
@json_option
def log(name: str | None, last: int, as_json: bool) -> None:
    """Show the latest decisions, and how the runs ended."""
    entries = Gates().log(name, last=last)
    if as_json:
        print_json(entries)
    else:
        print_table(["time", "gate", "what", "reason", "useful", "detail"], map(_log_row, entries))


def _log_row(entry: Mapping[str, Any]) -> list[object]:
    what, detail = entry.get("event"), entry.get("detail")
    if what == "decided":
        what = "wake" if entry.get("wake") else "skip"
    elif "status" in entry:
        detail = f"status {entry['status']}{', idle' if entry.get('idle') else ''}"
    return [
        *map(entry.get, ("time", "gate")),
        what,
        *map(entry.get, ("reason", "probability")),
        detail,
    ]


@cli.command(epilog=example("cron-gate report heartbeat"))
@click.argument("name")
@json_option
def report(name: str, as_json: bool) -> None:
    """Draw a timeline, and weigh thresholds by shadow mode's runs."""
    found = Gates().report(name)
    if as_json:
        print_json(found.to_json())
        return
    points = found.timeline[-_TIMELINE_WIDTH * _TIMELINE_ROWS :]
    for start in range(0, len(points), _TIMELINE_WIDTH):
        row = points[start : start + _TIMELINE_WIDTH]
        click.echo(f"{row[0].time[:16]}  {''.join(map(_glyph, row))}")
    if points:
        click.echo(f"{_LEGEND}\n")
    if found.idle or found.useful:
        print_table(
            ["skip below", "idle runs saved", "useful runs missed"],
            [
                (
                    "(unchanged)" if row.threshold is None else f"{row.threshold:.2f}",
                    f"{row.saved} of {found.idle}",
                    f"{row.missed} of {found.useful}",
                )
                for row in found.thresholds
            ],
        )
        click.echo()
    click.echo(found.advice)


def _glyph(point: Point) -> str:
    if not point.wake:
        return "~" if point.reason == "still_running" else "."
    if point.outcome == "useful" and point.reason == "shadow":
        return "!"
    return {"useful": "#", "idle": "o", "failed": "x", None: "+"}[point.outcome]


@cli.command(epilog=example("my-agent || cron-gate failed heartbeat"))
@click.argument("name")
def failed(name: str) -> None:
    """Take back the last wake of `check`: the next tick wakes."""
    Gates().failed(name)


@cli.command(epilog=example("cron-gate forget heartbeat"))
@click.argument("name")
def forget(name: str) -> None:
    """Drop a gate's definition, counters and log."""
    Gates().forget(name)
    click.echo(f"Forgot {name}.")


cli.add_command(install)
cli.add_command(uninstall)


@cli.command(epilog=example("cron-gate mcp --root ~/project"))
@click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder that a model's gates may read. By default the working folder, unless that "
    "is the home folder or above it.",
)
@click.option("--allow-url", is_flag=True, help="Let a model's gates read pages on this machine.")
def mcp(root: Path | None, allow_url: bool) -> None:
    """Serve the gates to a model, as MCP tools over stdio."""
    from .._mcp import serve

    serve(root, allow_url=allow_url)
