"""`list`, `show`, `log` and `report`."""

from collections.abc import Mapping
from typing import Any

import click

from typesafe_client.kit.cli import example, json_option, print_json, print_table

from .._gates import Gates
from .._reports.report import Point
from .._reports.status import Status

_UNITS = (("h", 3600), ("min", 60), ("s", 1))
_TIMELINE_WIDTH, _TIMELINE_ROWS = 60, 12
_LEGEND = (
    ". skipped   # useful   o idle   ! missed, had it been live   x failed   + ran   ~ overlap"
    "   - backing off"
)


@click.command("list", epilog=example("cron-gate list"))
@json_option
def list_gates(as_json: bool) -> None:
    """Show each gate's runs, skips, failures and time saved, and what looks wrong."""
    gates = Gates().list()
    if as_json:
        print_json([gate.to_json() for gate in gates])
    elif not gates:
        click.echo("There are no gates yet: see `cron-gate define --help`.", err=True)
    else:
        headers = [
            "gate",
            "runs",
            "skips",
            "skipped",
            "last reason",
            "last tick",
            "failed",
            "saved",
        ]
        print_table(headers, map(_list_row, gates))
        for gate in gates:
            for flag in gate.flags:
                click.echo(f"! {gate.gate}: {flag}")


def _list_row(gate: Status) -> list[object]:
    counts = [gate.gate, gate.runs, gate.skips, f"{gate.share_skipped:.0%}"]
    return [*counts, gate.last_reason, gate.last_tick, gate.failures, _duration(gate.seconds_saved)]


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    unit, size = next((pair for pair in _UNITS if abs(seconds) >= pair[1]), _UNITS[-1])
    return f"{seconds / size:,.1f} {unit}"


@click.command(epilog=example("cron-gate show heartbeat"))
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
    for problem in snapshot.problems if snapshot else ():
        click.echo(f"A tick would wake without asking, since {problem}.", err=True)


@click.command(epilog=example("cron-gate log heartbeat --last 50"))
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
    elif "status" in entry and not detail:
        detail = f"status {entry['status']}{', idle' if entry.get('idle') else ''}"
    return [
        *map(entry.get, ("time", "gate")),
        what,
        *map(entry.get, ("reason", "probability")),
        detail,
    ]


@click.command(epilog=example("cron-gate report heartbeat"))
@click.argument("name")
@json_option
def report(name: str, as_json: bool) -> None:
    """Draw a timeline, and show what other settings would have saved."""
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
    if found.seconds_saved is not None:
        click.echo(f"Time saved so far: {_duration(found.seconds_saved)}\n")
    if any(cap.runs for cap in found.caps):
        print_table(
            ["max skips", "forced runs", "runs saved", "time saved", "useful runs delayed"],
            [
                (cap.max_skips, cap.runs, cap.saved, _duration(cap.seconds_saved), cap.delayed)
                for cap in found.caps
            ],
        )
        click.echo()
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
        return {"still_running": "~", "backing_off": "-"}.get(point.reason, ".")
    if point.outcome == "useful" and point.reason == "shadow":
        return "!"
    return {"useful": "#", "idle": "o", "failed": "x", None: "+"}[point.outcome]
