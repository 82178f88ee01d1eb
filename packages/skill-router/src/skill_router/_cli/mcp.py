"""`mcp`."""

import click

from typesafe_client.kit.cli import example

from .._version import __version__
from .options import roster_options


@click.command(epilog=example("codex mcp add skill-router -- skill-router mcp --host codex"))
@roster_options
@click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    help="The model may name skill folders under this one. By default it is the working folder, "
    "unless that is the home folder or one above it.",
)
def mcp(skills: tuple[str, ...], host: str | None, root: str | None) -> None:
    """Serve the tools `route` and `skills` to a model, over stdio."""
    from typesafe_client.kit.mcp import Root, serve

    from .._mcp import tools

    serve("skill-router", __version__, tools(skills, host, Root(root)))
