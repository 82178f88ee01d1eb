"""The `skill-router` command."""

from importlib import import_module

import click

from typesafe_client.kit.cli import Program, example

from .._version import __version__

# Each command's module and function. To import them all would double the time of the quick ones.
_COMMANDS = {
    "suggest": "suggest.suggest",
    "skills": "suggest.skills",
    "install": "install.install",
    "uninstall": "install.uninstall",
    "status": "status.status",
    "check": "status.check",
    "config": "config.config",
    "log": "log.log",
    "index": "index.index",
    "teach": "teach.teach",
    "report": "report.report",
    "eval": "eval.evaluate",
    "mcp": "mcp.mcp",
}


class _Commands(Program):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name in _COMMANDS and name not in self.commands:
            module, function = _COMMANDS[name].split(".")
            self.add_command(getattr(import_module(f"{__name__}.{module}"), function))
        return self.commands.get(name)


main = _Commands(
    "skill-router",
    version=__version__,
    help="Tell an agent which of its skills fits a prompt, before the model call.",
    epilog=example('skill-router suggest "merge these PDFs"', "skill-router install codex"),
)
