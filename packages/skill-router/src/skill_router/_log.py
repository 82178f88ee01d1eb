"""The log of decisions. It never holds a prompt's text, nor a server's, which may echo it."""

import time
from contextlib import suppress
from typing import Any

from typesafe_client import SettingsError
from typesafe_client.kit.folders import state_folder
from typesafe_client.kit.journal import Journal

from ._models import Decision, Reason
from ._settings import APP

VERSION = 2  # Version 1 had no "skills".
MAX_BYTES = 256 << 10

# What a record of any version has. A line with less is damaged.
_FIELDS = {"time", "caller", "skill", "reason", "source", "detail", "candidates", "ms"}


def _journal() -> Journal:
    return Journal(state_folder(APP) / "log.jsonl", max_bytes=MAX_BYTES)


def record(decision: Decision, caller: str, started: float) -> None:
    """Log a decision that was `started` by `time.monotonic`. An unwritable log is no error."""
    shown, failure = decision.to_json(), decision.judge_failure
    line = {
        "version": VERSION,
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "caller": caller,
        **{key: shown[key] for key in ("skill", "skills", "reason", "source", "detail")},
        **({"detail": failure.message} if failure and failure.reason is Reason.NO_JUDGE else {}),
        "candidates": shown["candidates"][:5],
        "judge_failure": failure and {"reason": failure.reason, "status": failure.status},
        "ms": round((time.monotonic() - started) * 1000),
    }
    with suppress(OSError, SettingsError):
        _journal().append(line)


def latest(count: int = MAX_BYTES) -> list[dict[str, Any]]:
    """The last `count` records, or all of them, oldest first, each with its "skills"."""
    records = [record for record in _journal().newest(count) if record.keys() >= _FIELDS]
    for record in records:
        record.setdefault("skills", [record["skill"]] if record["skill"] else [])
    return records
