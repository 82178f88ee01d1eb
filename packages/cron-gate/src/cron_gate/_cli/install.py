"""`install` and `uninstall`."""

from collections.abc import Sequence
from functools import partial

import click

from typesafe_client.kit.cli import example

from .._gates import Gates

# Not a click.Choice: loading the schedulers for their names would slow every other command.
_for = partial(
    click.option,
    "--for",
    "scheduler",
    metavar="SCHEDULER",
    help="cron, systemd, launchd, github or hermes.",
)


@click.command(
    epilog=example('cron-gate install heartbeat --for cron --schedule "@hourly" -- my-agent')
)
@click.argument("name")
@click.argument("command", nargs=-1)
@_for(required=True)
@click.option(
    "--schedule",
    metavar="WHEN",
    help='Five cron fields, a name such as @daily, or "every 30m".  [default: every 1h]',
)
def install(name: str, command: Sequence[str], scheduler: str, schedule: str | None) -> None:
    """Put a gate in front of a scheduler's job.

    Prints a crontab line, a systemd unit, a launchd agent or GitHub workflow steps, and on stderr
    what to do with it. For Hermes, writes the pre-run script.
    """
    installed = Gates().install(name, scheduler, command, schedule=schedule)
    # As bytes, so that the locale can't turn a letter in a path into an escape.
    click.echo(installed.text.encode())
    for note in installed.notes:
        click.echo(note, err=True)


@click.command(epilog=example("cron-gate uninstall heartbeat --for hermes"))
@click.argument("name")
@_for(default="hermes", show_default=True)
def uninstall(name: str, scheduler: str) -> None:
    """Remove Hermes's script, or say how to undo another install."""
    click.echo(Gates().uninstall(name, scheduler))
