"""The `cron-gate` command."""

import gc
import sys
from itertools import takewhile
from typing import NoReturn


def main() -> NoReturn:
    """Run the command in `sys.argv`. A tick does without click, which would double its time."""
    command, arguments = "".join(sys.argv[1:2]), sys.argv[2:]
    own = set(takewhile("--".__ne__, arguments))
    if command not in ("check", "run") or own & {"-h", "--help", "--version"}:
        from .commands import cli

        cli(prog_name="cron-gate")
    gc.disable()  # A tick is over before it could free much.
    try:
        from . import ticks

        sys.exit(ticks.check(arguments) if command == "check" else ticks.run(arguments))
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # Python collects once more as it exits, which is a seventh of a tick.
