"""The two commands that schedulers run.

These two use argparse because importing click would double the time of a tick.
"""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NoReturn

from .. import __version__
from .._decision import Decision, Reason
from .._gates import Gates
from .._tick import record

SKIP = 3

SUMMARIES = {
    "check": "Decide now: exit 0 to wake, 3 to skip.",
    "run": "Run a job, unless the gate says to skip it.",
}


class _UsageError(Exception):
    pass


class _Parser(argparse.ArgumentParser):
    def __init__(self, command: str, usage: str, details: str, example: str) -> None:
        super().__init__(
            prog=f"cron-gate {command}",
            usage=f"%(prog)s {usage}",
            description=f"{SUMMARIES[command]}\n\n{details}",
            epilog=f"Example:\n  {example}",
            # Left to find the width itself, argparse imports shutil and three compressors.
            formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=80),
            allow_abbrev=False,
        )
        self.add_argument("name", metavar="NAME", help="the gate")
        self.add_argument("--version", action="version", version=f"cron-gate {__version__}")

    def error(self, message: str) -> NoReturn:
        raise _UsageError(f"{message}; see `{self.prog} --help`")


def check(arguments: Sequence[str]) -> int:
    """`cron-gate check`. Returns its exit status."""
    parser = _Parser(
        "check",
        "NAME [--dry-run] [--force] [--json]",
        "A wake counts as a successful run. When the job ends, say `cron-gate done NAME`\n"
        "or `cron-gate failed NAME`. Any trouble wakes, a mistake in these arguments too.",
        "cron-gate check heartbeat; [ $? -eq 3 ] || my-agent || cron-gate failed heartbeat",
    )
    parser.add_argument("--dry-run", action="store_true", help="record nothing")
    parser.add_argument("--force", action="store_true", help="wake without asking")
    parser.add_argument("--json", action="store_true", help="print JSON")
    try:
        options = parser.parse_args(arguments)
        decision = Gates().check(options.name, dry_run=options.dry_run, force=options.force)
    except Exception as error:
        decision = _failing_open(arguments, error)
        _say(2, str(decision))
    _say(1, json.dumps(decision.to_json()) if "--json" in arguments else str(decision))
    return 0 if decision.wake else SKIP


def run(arguments: Sequence[str]) -> int:
    """`cron-gate run`. Returns its exit status."""
    parser = _Parser(
        "run",
        "NAME [--force] -- COMMAND...",
        "Exits with the job's status, or silently with 0 on a skip. The job finds\n"
        "CRON_GATE_REASON, CRON_GATE_CHANGED and CRON_GATE_NEW in its environment.",
        'cron-gate run heartbeat -- my-agent --prompt "work through the queue"',
    )
    parser.add_argument("--force", action="store_true", help="run without asking")
    parser.add_argument(
        "--ack-fd",
        type=int,
        metavar="N",
        help="write a line to this descriptor once the gate has decided",
    )
    split = arguments.index("--") if "--" in arguments else len(arguments)
    own, command = arguments[:split], arguments[split + 1 :]
    options = argparse.Namespace(ack_fd=None, force=False)
    told: list[Decision] = []

    def tell(decision: Decision) -> None:
        told.append(decision)
        if decision.reason.fails_open or (options.force and not decision.wake):
            _say(2, str(decision))
        if options.ack_fd is not None:
            _say(options.ack_fd, decision.reason)
            with suppress(OSError):
                os.close(options.ack_fd)

    try:
        if not command:
            parser.parse_known_args(own)  # for --help
            parser.error("the job must follow --")
        parser.parse_args(own, options)
        result = Gates().run(options.name, command, force=options.force, on_decision=tell)
    except Exception as error:
        if not command:
            _say(2, f"cron-gate run: {error}")
            return 2
        if told:  # The job may have run, and must not run twice.
            raise
        tell(_failing_open(own, error))
        from .._run import run_ungated

        result = run_ungated(command, told[0])
    if result.problem:
        _say(2, f"cron-gate {result.decision.gate}: {result.problem}")
    return result.status


def _failing_open(arguments: Sequence[str], error: Exception) -> Decision:
    name = next((word for word in arguments if not word.startswith("-")), "")
    if isinstance(error, _UsageError):
        return Decision(name, Reason.USAGE_ERROR, record.safe(str(error)))
    return Decision(name, Reason.BUG, type(error).__name__)


def _say(descriptor: int, line: str) -> None:
    """Unbuffered, so that a full disk, a closed stream or the locale can't change the status."""
    with suppress(OSError):
        os.write(descriptor, f"{line}\n".encode(sys.getfilesystemencoding(), "backslashreplace"))
