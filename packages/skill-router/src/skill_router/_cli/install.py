"""`install` and `uninstall`."""

import difflib
from typing import TYPE_CHECKING

import click

from typesafe_client.kit.cli import example
from typesafe_client.kit.redact import redact

from .._hosts import HOSTS
from .._settings import load_settings
from .options import host_name

if TYPE_CHECKING:
    from .._hosts.install import Edit

_dry_run = click.option("--dry-run", is_flag=True, help="Show the change, and make none.")


@click.command(epilog=example("skill-router install codex"))
@click.argument("name", type=host_name)
@_dry_run
def install(name: str, dry_run: bool) -> None:
    """Add the hook to a host's settings, so that each prompt is routed."""
    from .._hosts.install import plan_install

    host = HOSTS[name]
    edit = plan_install(host, load_settings().timeout)
    _carry_out(edit, dry_run, done="Added the hook to", needless="The hook is already in")
    click.echo(host.approval)


@click.command(epilog=example("skill-router uninstall codex"))
@click.argument("name", type=host_name)
@_dry_run
def uninstall(name: str, dry_run: bool) -> None:
    """Take the hook out of a host's settings."""
    from .._hosts.install import plan_uninstall

    edit = plan_uninstall(HOSTS[name])
    _carry_out(edit, dry_run, done="Removed the hook from", needless="The hook is not in")


def _carry_out(edit: "Edit", dry_run: bool, *, done: str, needless: str) -> None:
    if not edit.changes:
        click.echo(f"{needless} {edit.path}")
    elif dry_run:
        click.echo(f"Would change {edit.path}")
        lines = difflib.unified_diff(edit.before.splitlines(), edit.after.splitlines(), n=0)
        for line in list(lines)[2:]:
            # The line before ours gains a comma, and may hold a key.
            click.echo(redact(line.rstrip()))
    else:
        edit.apply()
        click.echo(f"{done} {edit.path}")
