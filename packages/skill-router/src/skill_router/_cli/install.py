"""`install` and `uninstall`."""

import difflib

import click

from typesafe_client import InputError
from typesafe_client.kit.cli import example
from typesafe_client.kit.redact import redact

from .._examples import Examples
from .._hosts import HOSTS, Host
from .._hosts.install import Edit, hook_path, hook_state, is_present, plan_install, plan_uninstall
from .._settings import load_settings
from .._teach.teachers import TEACHERS
from .options import host_name

_dry_run = click.option("--dry-run", is_flag=True, help="Show the change, and make none.")


@click.command(
    help=f"""Add the hook to an agent, so that each prompt is routed.

    HOST is one of {", ".join(HOSTS)}. With none, this looks for agents and offers each.
    """,
    epilog=example("skill-router install codex"),
)
@click.argument("name", type=host_name, required=False, metavar="[HOST]")
@click.option("--yes", is_flag=True, help="With no host named, take every one found.")
@_dry_run
def install(name: str | None, yes: bool, dry_run: bool) -> None:
    if name:
        _install(HOSTS[name], dry_run)
    else:
        _offer_each(ask=not (yes or dry_run), dry_run=dry_run)
    if not (dry_run or Examples().rows):
        click.echo(teach_advice(name))


@click.command(epilog=example("skill-router uninstall codex"))
@click.argument("name", type=host_name, metavar="HOST")
@_dry_run
def uninstall(name: str, dry_run: bool) -> None:
    """Take the hook out of an agent."""
    host = HOSTS[name]
    edits = plan_uninstall(host)
    if not edits:
        click.echo(f"The hook is not in {hook_path(host)}")
    for edit in edits:
        _carry_out(edit, dry_run, "Removed" if edit.after is None else "Removed the hook from")


def teach_advice(host: str | None) -> str:
    """The `teach` command that suits this machine, and what it is for."""
    present = [name for name in TEACHERS if name in HOSTS and is_present(HOSTS[name])]
    teacher = host if host in TEACHERS else next(iter(present), "chat")
    command = f"skill-router teach --with {teacher}" + (f" --host {host}" if host else "")
    return f"For better hints, have example prompts written for your skills: `{command}`"


def _offer_each(*, ask: bool, dry_run: bool) -> None:
    hosts = [host for host in HOSTS.values() if is_present(host)]
    if not hosts:
        raise click.ClickException(f"no agent was found. Name one of: {', '.join(HOSTS)}")
    click.echo(f"Found {', '.join(f'{host.title} ({host.name})' for host in hosts)}.")
    failures = []
    for host in hosts:
        try:
            if not ask or not plan_install(host, load_settings().timeout) or _agrees(host):
                _install(host, dry_run)
        except (InputError, OSError) as error:  # One agent's broken settings hold up no other.
            failures.append(str(error))
        except click.Abort:
            click.echo("\nNo answer. To install without questions, name a host or pass --yes.")
            break
    if failures:
        raise click.ClickException("\n".join(failures))


def _agrees(host: Host) -> bool:
    return click.confirm(f"Add the hook to {host.title}?", default=True, err=True)


def _install(host: Host, dry_run: bool) -> None:
    edits = plan_install(host, load_settings().timeout)
    if not edits:
        click.echo(f"The hook is already in {hook_path(host)}")
    for edit in edits:
        _carry_out(edit, dry_run, "Added the hook to" if edit.path == hook_path(host) else "Wrote")
    if not dry_run:
        click.echo(host.approval)
        if (state := hook_state(host, load_settings().timeout)) != "installed":
            click.echo(f"Warning: the hook is {state}.", err=True)


def _carry_out(edit: Edit, dry_run: bool, done: str) -> None:
    if not dry_run:
        edit.apply()
        click.echo(f"{done} {edit.path}")
    elif edit.after is None:
        click.echo(f"Would remove {edit.path}")
    else:
        click.echo(f"Would change {edit.path}")
        lines = difflib.unified_diff(edit.before.splitlines(), edit.after.splitlines(), n=0)
        for line in list(lines)[2:]:
            # The line before ours gains a comma, and may hold a key.
            click.echo(redact(line.rstrip()))
