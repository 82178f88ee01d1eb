"""`define`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from typesafe_client import BACKEND_NAMES
from typesafe_client.kit.cli import example

from .._definition import KINDS
from .._gates import Gates


@click.command(
    epilog=example(
        "cron-gate define triage --log app.log --match 'ERROR|FATAL' --job-timeout 20m",
        'cron-gate define heartbeat --file APPROVALS.md --question "Is a task approved?"',
    )
)
@click.argument("name")
@click.option("--question", help="A yes/no question for the judge; yes means run.")
@click.option(
    "--file", multiple=True, metavar="PATH[:TAIL]", help="A file, or its last characters."
)
@click.option("--log", multiple=True, metavar="PATH", help="The lines added to a log.")
@click.option("--git", multiple=True, metavar="PATH", help="The new commits of a repository.")
@click.option("--pending", multiple=True, metavar="PATH", help="Wake while this is not empty.")
@click.option("--changed", multiple=True, metavar="PATH", help="A file or a whole tree.")
@click.option("--url", multiple=True, metavar="URL", help="A page on this machine.")
@click.option("--text", multiple=True, help="Fixed words for the judge.")
@click.option("--command", multiple=True, metavar="CMD", help="What a program prints. No shell.")
@click.option("--match", multiple=True, metavar="REGEX", help="Keep only the lines that have this.")
@click.option("--drop", multiple=True, metavar="REGEX", help="Leave out the lines that have this.")
@click.option("--select", metavar="EXPRESSION", help="The part of JSON that matters, in JMESPath.")
@click.option("--due/--no-due", default=None, help="Wake when an ISO date in a source comes due.")
@click.option("--ok-status", multiple=True, type=int, metavar="N", help="A command may exit so.")
@click.option("--gitignore/--no-gitignore", default=None, help="Leave out what git ignores.")
@click.option("--mask", multiple=True, metavar="REGEX", help="Leave this out of every source.")
@click.option("--ignore", multiple=True, metavar="GLOB", help="Leave this out of every tree.")
@click.option("--written-by-job", multiple=True, metavar="PATH", help="The job writes this source.")
@click.option("--skip-below", type=float, help="Skip below this probability.  [default: 0.2]")
@click.option("--snapshot-chars", type=int, help="The most that is sent.  [default: 6000]")
@click.option("--max-skips", type=int, help="Wake after this many skips in a row.  [default: 4]")
@click.option("--max-age", metavar="DURATION", help="Wake when the last run is this old, as in 6h.")
@click.option("--timeout", type=float, help="Seconds for the whole decision.  [default: 5]")
@click.option(
    "--job-timeout", metavar="DURATION", help="Stop a job that runs this long, as in 20m."
)
@click.option("--failure-pattern", metavar="REGEX", help="Found in the output of a failed run.")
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
