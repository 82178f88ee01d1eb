"""The commands that people type. Of `check` and `run`, only the help is here: see `ticks`."""

from datetime import datetime
from pathlib import Path

import click

from typesafe_client.kit.cli import Program, example, json_option

from .. import __version__
from .._errors import GateError
from .._gates import Gates
from .define import define
from .install import install, uninstall
from .reports import list_gates, log, report, show


@click.group(
    "cron-gate",
    cls=Program,
    version=__version__,
    errors=(GateError,),
    epilog=example(
        "cron-gate define triage --log app.log --match ERROR",
        "cron-gate run triage -- my-agent --once",
    ),
)
def cli() -> None:
    """Skip scheduled agent runs that would do nothing."""


@cli.command(
    epilog=example(
        "cron-gate check triage; [ $? -eq 3 ] && exit",
        "if my-agent; then cron-gate done triage; else cron-gate failed triage; fi",
    )
)
@click.argument("name")
@click.option("--dry-run", is_flag=True, help="Record nothing.")
@click.option("--force", is_flag=True, help="Wake without asking.")
@json_option
def check(**options: object) -> None:
    """Decide now: exit 0 to wake, 3 to skip.

    A wake counts as a successful run, unless `failed` takes it back. Any trouble wakes, a mistake
    in these arguments too.
    """
    raise click.UsageError("`check` must be the first word")


@cli.command(
    epilog=example("""cron-gate run triage -- sh -c 'my-agent "Look into: $CRON_GATE_NEW"'""")
)
@click.argument("name")
@click.argument("command", nargs=-1, metavar="-- COMMAND...")
@click.option("--force", is_flag=True, help="Run without asking.")
@click.option("--ack-fd", metavar="N", help="Write a line to this descriptor once it has decided.")
def run(**options: object) -> None:
    """Run a job, unless the gate says to skip it.

    Exits with the job's status, or silently with 0 on a skip. The job finds CRON_GATE_REASON,
    CRON_GATE_CHANGED and CRON_GATE_NEW in its environment.
    """
    raise click.UsageError("`run` must be the first word")


for _command in (define, list_gates, show, log, report, install, uninstall):
    cli.add_command(_command)


@cli.command(epilog=example("my-agent && cron-gate done heartbeat"))
@click.argument("name")
@click.option(
    "--at", type=datetime.fromisoformat, metavar="TIME", help="When, in ISO form. By default, now."
)
def done(name: str, at: datetime | None) -> None:
    """After `check`: the job has ended well, so what it wrote is no change."""
    Gates().done(name, at=at)


@cli.command(epilog=example("my-agent || cron-gate failed heartbeat"))
@click.argument("name")
def failed(name: str) -> None:
    """After `check`: the job has failed, so its run is owed."""
    Gates().failed(name)


@cli.command(epilog=example("cron-gate forget heartbeat"))
@click.argument("name")
def forget(name: str) -> None:
    """Drop a gate's definition, counters and log."""
    Gates().forget(name)
    click.echo(f"Forgot {name}.")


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
