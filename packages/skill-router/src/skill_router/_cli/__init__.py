"""The `skill-router` command."""

from typesafe_client.kit.cli import Program, example

from .._version import __version__
from . import config, eval, index, install, log, mcp, status, suggest

main = Program(
    "skill-router",
    version=__version__,
    help="Name the one agent skill that fits a prompt, before the model call.",
    epilog=example('skill-router suggest "merge these PDFs"', "skill-router install codex"),
)

for _command in (
    suggest.suggest,
    suggest.skills,
    index.index,
    eval.evaluate,
    install.install,
    install.uninstall,
    status.status,
    status.check,
    config.config,
    log.log,
    mcp.mcp,
):
    main.add_command(_command)
