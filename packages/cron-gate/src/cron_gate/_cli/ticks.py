"""`check` and `run`, which schedulers start. Their `--help` is in `commands`.

A mistake in their arguments wakes the job, as any other trouble does.
"""

import json
import os
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress

from .._decision import Decision, Reason
from .._gates import Gates
from .._tick import record

SKIP = 3


class _UsageError(Exception):
    pass


def check(arguments: Sequence[str]) -> int:
    """`cron-gate check`. Returns its exit status."""
    try:
        name = _name(arguments, flags=("--dry-run", "--force", "--json", "--"))
        decision = Gates().check(
            name, dry_run="--dry-run" in arguments, force="--force" in arguments
        )
    except Exception as error:
        decision = _failing_open("check", arguments, error)
        _say(2, str(decision))
    _say(1, json.dumps(decision.to_json()) if "--json" in arguments else str(decision))
    return 0 if decision.wake else SKIP


def run(arguments: Sequence[str]) -> int:
    """`cron-gate run`. Returns its exit status."""
    split = arguments.index("--") if "--" in arguments else len(arguments)
    (own, ack_fd), command = _less_ack_fd(arguments[:split]), arguments[split + 1 :]
    if not command:
        _say(2, "cron-gate run: the job must follow --; see `cron-gate run --help`")
        return 2
    force = "--force" in own
    told: list[Decision] = []

    def tell(decision: Decision) -> None:
        told.append(decision)
        if decision.reason.fails_open or (force and not decision.wake):
            _say(2, str(decision))
        if ack_fd is not None:
            _say(ack_fd, decision.reason)
            with suppress(OSError):
                os.close(ack_fd)

    try:
        result = Gates().run(_name(own, flags=["--force"]), command, force=force, on_decision=tell)
    except Exception as error:
        if told:  # The job may have run, and must not run twice.
            raise
        from .._run import run_ungated

        tell(_failing_open("run", own, error))
        result = run_ungated(command, told[0])
    if result.problem:
        _say(2, f"cron-gate {result.decision.gate}: {result.problem}")
    return result.status


def _less_ack_fd(arguments: Sequence[str]) -> tuple[list[str], int | None]:
    """The other arguments, and the N of `--ack-fd N` or `--ack-fd=N`."""
    words = [part for word in arguments for part in word.split("=", 1)]
    for place, word in enumerate(words[1:]):
        if words[place] == "--ack-fd" and word.isdecimal() and len(word) < 10:
            return words[:place] + words[place + 2 :], int(word)
    return list(arguments), None


def _name(arguments: Sequence[str], *, flags: Collection[str]) -> str:
    """The one argument that is not a flag."""
    words = [word for word in arguments if word not in flags]
    if not words:
        raise _UsageError("the gate's name is missing")
    if stray := [word for word in words if word.startswith("-")] or words[1:]:
        raise _UsageError(f"{stray[0]} is not understood")
    return words[0]


def _failing_open(command: str, arguments: Sequence[str], error: Exception) -> Decision:
    name = next((word for word in arguments if not word.startswith("-")), "")
    if isinstance(error, _UsageError):
        detail = record.safe(f"{error}; see `cron-gate {command} --help`")
        return Decision(name, Reason.USAGE_ERROR, detail)
    return Decision(name, Reason.BUG, type(error).__name__)


def _say(descriptor: int, line: str) -> None:
    """Unbuffered, so that a full disk, a closed stream or the locale can't change the status."""
    with suppress(OSError):
        os.write(descriptor, f"{line}\n".encode(sys.getfilesystemencoding(), "backslashreplace"))
