"""A launchd agent, for macOS."""

import itertools
import math
import os
import plistlib
from pathlib import Path

from .._errors import GateError
from . import schedule
from .base import Installed, Job

MAX_TIMES = 2000  # launchd has no ranges, so each time is an entry of its own.


class Launchd:
    """Prints the agent's property list."""

    def install(self, job: Job) -> Installed:
        label, path = _label_and_path(job.name)
        log = str(Path.home() / "Library/Logs" / f"{label}.log")
        agent = {
            "Label": label,
            "ProgramArguments": ["/bin/sh", "-c", job.script(), label, *job.absolute_command],
            "WorkingDirectory": str(job.folder),
            # launchd's own PATH lacks Homebrew, and with it the node that most agents run on.
            "EnvironmentVariables": {"PATH": os.environ.get("PATH", os.defpath)},
            "StandardOutPath": log,
            "StandardErrorPath": log,
            **_trigger(job.schedule),
        }
        note = f"Save that as {path}. Then: launchctl bootstrap gui/$(id -u) {path}"
        text = plistlib.dumps(agent, sort_keys=False).decode().rstrip()
        return Installed(text, (note, *job.local_warnings()))

    def uninstall(self, name: str) -> str:
        label, path = _label_and_path(name)
        return (
            f"Nothing was written for launchd: run `launchctl bootout gui/$(id -u)/{label}`, "
            f"and delete {path}."
        )


def _label_and_path(name: str) -> tuple[str, str]:
    return f"cron-gate-{name}", f"~/Library/LaunchAgents/cron-gate-{name}.plist"


def _trigger(text: str) -> dict[str, object]:
    if text == schedule.AT_BOOT:
        return {"RunAtLoad": True}
    parsed = schedule.parse(text)
    if isinstance(parsed, schedule.Interval):
        return {"StartInterval": parsed.minutes * 60}

    alternatives = [times or {"minute": [*range(60)]} for times in parsed.calendar().alternatives()]
    if sum(math.prod(map(len, times.values())) for times in alternatives) > MAX_TIMES:
        raise GateError(
            f"launchd would need a list of over {MAX_TIMES:,} times for {text!r}: "
            'simplify it, or give an interval such as "every 5m"'
        )
    entries = [
        dict(zip(map(str.title, times), values, strict=True))
        for times in alternatives
        for values in itertools.product(*times.values())
    ]
    return {"StartCalendarInterval": entries}
