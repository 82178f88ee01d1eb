"""`typesafe mcp`."""

import click

from .. import __version__
from ..kit.cli import example


@click.command(epilog=example("codex mcp add typesafe -- typesafe mcp"))
def mcp() -> None:
    """Serve judge, judge_batch and models to an agent, over MCP on stdio."""
    from .._mcp import TOOLS
    from ..kit.mcp import serve

    serve("typesafe", __version__, TOOLS)
