"""The `typesafe` command."""

from .. import __version__
from ..kit.cli import Program, example
from . import batch, eval, filter, judge, keys, mcp, usage

main = Program(
    "typesafe",
    version=__version__,
    help="Ask a judgment model yes/no, choice and score questions about one state.",
    epilog=example("typesafe login", 'typesafe judge "I was charged twice." --questions q.json'),
)
for command in (
    judge.judge,
    keys.models,
    filter.filter_lines,
    batch.batch,
    eval.evaluate,
    keys.status,
    keys.check,
    keys.login,
    keys.logout,
    usage.usage,
    mcp.mcp,
):
    main.add_command(command)
