"""`report`."""

import os
from collections.abc import Sequence
from typing import Any

import click

from typesafe_client.kit.cli import example, json_option, print_json, print_table
from typesafe_client.kit.text import one_line

from .._hosts import HOSTS, Host
from .._report import report_on
from .._transcripts import past_turns, transcripts_of
from .options import host_name, router_for
from .output import counted, print_some, tracked

NAMES_SHOWN = 60


@click.command(epilog=example("skill-router report --host claude"))
@click.option("--host", type=host_name, help="Only this agent. By default, each that has run here.")
@json_option
def report(host: str | None, as_json: bool) -> None:
    """Show which hints were followed, which skills go unused, and what their list costs.

    It reads Claude Code's and Codex's transcripts and the router's log, and sends nothing.
    """
    hosts = [HOSTS[host]] if host else [h for h in HOSTS.values() if os.path.isdir(h.home())]
    reports = [_report(each) for each in hosts]
    if as_json:
        print_json({"hosts": reports})
    elif not reports:
        click.echo("No agent has run here yet. To see one's skills, name it with --host.", err=True)
    else:
        for number, each in enumerate(reports):
            click.echo("\n" * bool(number), nl=False)
            _show(each)


def _report(host: Host) -> dict[str, Any]:
    roster, paths = router_for((), host.name).roster(), transcripts_of(host)
    turns = past_turns(tracked(paths, f"Reading {host.title}"), host, roster)
    return report_on(host, roster, turns)


def _show(report: dict[str, Any]) -> None:
    host = HOSTS[report["host"]]
    if report["conversations"]:
        conversations = counted(report["conversations"], "conversation")
        read = f"{counted(report['prompts'], 'prompt')} in {conversations}"
    else:
        read = "no transcripts yet" if host.transcripts else "its transcripts are not read"
    click.secho(f"{host.title}: {counted(report['skills'], 'skill')}, {read}", bold=True)
    if report["never_used"] is not None:
        _show_usage(report)
    _show_names("Twins, installed twice", [" = ".join(pair) for pair in report["twins"]])
    if near := report["near_twins"]:
        click.echo("\nNear twins. Remove one of each pair, or reword them so that they differ:")
        rows = [(*pair["skills"], f"{pair['similarity']:.2f}") for pair in near]
        print_some(["skill", "is like", "similarity"], rows)
    _show_listing(report["listing"])
    _show_log(report["log"])


def _show_usage(report: dict[str, Any]) -> None:
    rate = report["hints_followed"]
    if rate["of"]:
        click.echo(f"\nHints followed: {rate['rows']:,} of {rate['of']:,} ({rate['share']:.0%})")
        print_some(["skill", "hints", "followed"], [[*r.values()] for r in report["hinted"]])
    else:
        click.echo("\nNo hints were given. `skill-router status` shows if the hook is installed.")
    if unhinted := report["loaded_without_hint"]:
        click.echo("\nLoaded with no hint. `skill-router teach --history` learns from these:")
        print_some(["skill", "loads"], [[*row.values()] for row in unhinted])
    _show_names("Never used", report["never_used"])


def _show_listing(listing: dict[str, Any]) -> None:
    cost = f"about {counted(listing['tokens'], 'token')} for {counted(listing['skills'], 'skill')}"
    if listing["from"] == "transcript":
        click.echo(f"\nIts latest list of skills took {cost}, in every request to the model.")
    elif listing["skills"]:
        click.echo(f"\nA list with every description takes {cost}.")
    _show_names("Listed with no description", listing["dropped"])
    _show_names("Listed with a shortened description", listing["shortened"])


def _show_log(log: dict[str, Any]) -> None:
    if log["decisions"]:
        click.echo(
            f"\nThe log since {log['since']}: {counted(log['hints'], 'hint')} in "
            f"{counted(log['decisions'], 'decision')}, of {log['median_ms']} ms at the median"
        )
        print_table(["reason", "decisions"], log["reasons"].items())


def _show_names(title: str, names: Sequence[str] | None) -> None:
    if names:
        shown, rest = ", ".join(names[:NAMES_SHOWN]), len(names) - NAMES_SHOWN
        more = f", and {rest:,} more in --json" if rest > 0 else ""
        click.echo("\n" + one_line(f"{title} ({len(names):,}): {shown}{more}"))
