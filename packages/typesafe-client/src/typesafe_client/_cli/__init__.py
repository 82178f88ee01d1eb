"""The `typesafe` command."""

from importlib import import_module

import click

from .. import __version__
from ..kit.cli import Program, example

# Each command's module and function. Only the one that is run gets loaded.
_COMMANDS = {
    "judge": ("judge", "judge"),
    "filter": ("filter", "filter_lines"),
    "batch": ("batch", "batch"),
    "eval": ("eval", "evaluate"),
    "status": ("account", "status"),
    "check": ("account", "check"),
    "models": ("account", "models"),
    "login": ("account", "login"),
    "logout": ("account", "logout"),
    "usage": ("account", "usage"),
    "mcp": ("servers", "mcp"),
    "mock": ("servers", "mock"),
}


class _Typesafe(Program):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _COMMANDS and cmd_name not in self.commands:
            module, function = _COMMANDS[cmd_name]
            self.add_command(getattr(import_module(f".{module}", __name__), function))
        return super().get_command(ctx, cmd_name)


main = _Typesafe(
    "typesafe",
    version=__version__,
    help="Ask a judgment model yes/no, choice and score questions about one state.",
    epilog=example("typesafe login", 'typesafe judge "You have won!" --ask "Is it spam?"'),
)
