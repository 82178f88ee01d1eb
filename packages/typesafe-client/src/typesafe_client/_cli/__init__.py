"""The `typesafe` command."""

import click

from .. import __version__
from ..kit.cli import Program, example
from . import account, batch, eval, filter, judge


@click.command(epilog=example("codex mcp add typesafe -- typesafe mcp"))
def mcp() -> None:
    """Serve judge, judge_batch and models to an agent, over MCP on stdio."""
    from .._mcp import TOOLS  # It loads jsonschema and asyncio, which no other command needs.
    from ..kit.mcp import serve

    serve("typesafe", __version__, TOOLS)


main = Program(
    "typesafe",
    version=__version__,
    help="Ask a judgment model yes/no, choice and score questions about one state.",
    epilog=example("typesafe login", 'typesafe judge "You have won!" --ask "Is it spam?"'),
)
for command in (
    judge.judge,
    filter.filter_lines,
    batch.batch,
    eval.evaluate,
    account.status,
    account.check,
    account.models,
    account.login,
    account.logout,
    account.usage,
    mcp,
):
    main.add_command(command)
