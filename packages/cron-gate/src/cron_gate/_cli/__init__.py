"""The `cron-gate` command."""

import sys
from typing import NoReturn

from . import ticks


def main() -> NoReturn:
    """Run the command in `sys.argv`. Only a command that is not a tick loads click."""
    command, arguments = "".join(sys.argv[1:2]), sys.argv[2:]
    if command not in ticks.SUMMARIES:
        from .commands import cli

        cli(prog_name="cron-gate")
    try:
        sys.exit(ticks.check(arguments) if command == "check" else ticks.run(arguments))
    except KeyboardInterrupt:
        sys.exit(130)
