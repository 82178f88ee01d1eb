"""The log of decisions. It never holds a prompt's text, nor a server's, which may echo it."""

import time
from contextlib import suppress

from typesafe_client import SettingsError
from typesafe_client.kit.folders import state_folder
from typesafe_client.kit.journal import Journal

from ._models import Decision, Reason
from ._settings import APP

VERSION = 1
MAX_BYTES = 256 << 10


def journal() -> Journal:
    return Journal(state_folder(APP) / "log.jsonl", max_bytes=MAX_BYTES)


def record(decision: Decision, caller: str, started: float) -> None:
    """`started` is by `time.monotonic`. A log that can't be written costs nothing else."""
    shown, failure = decision.to_json(), decision.judge_failure
    line = {
        "version": VERSION,
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "caller": caller,
        **{key: shown[key] for key in ("skill", "reason", "source", "detail")},
        **({"detail": failure.message} if failure and failure.reason is Reason.NO_JUDGE else {}),
        "candidates": shown["candidates"][:5],
        "judge_failure": failure and {"reason": failure.reason, "status": failure.status},
        "ms": round((time.monotonic() - started) * 1000),
    }
    with suppress(OSError, SettingsError):
        journal().append(line)
