"""A pre-run script for Hermes cron."""

import os
import shlex
from importlib import resources
from pathlib import Path

from typesafe_client.kit.files import write_whole
from typesafe_client.kit.hermes import hermes_home

from .._errors import GateError
from . import schedule
from .base import FOLDERS, PLACEHOLDER, Installed, Job

_SIGNATURE = b"# Written by `cron-gate install`."


class Hermes:
    """Writes the script, and prints the command that creates a job with it."""

    def install(self, job: Job) -> Installed:
        if list(job.command) != [PLACEHOLDER]:
            raise GateError(
                "a Hermes job is a prompt, so give no command: see `hermes cron create`"
            )
        when, path = shlex.quote(_when(job.schedule)), _own_script(job.name)
        # Hermes may give a script another HOME, so every folder is as it is here, set or not.
        env = {**dict.fromkeys(FOLDERS), "HOME": os.path.expanduser("~"), **job.variables}
        settings = f"NAME = {job.name!a}\nPROGRAM = {list(job.program)!a}\nENV = {env!a}\n"
        body = resources.files(__package__).joinpath("hermes_script.txt").read_bytes()
        write_whole(path, b"%s\n%s\n%s" % (_SIGNATURE, settings.encode(), body))
        notes = (
            f"Wrote {path}. For a job that exists: hermes cron edit ID --script {path.name}",
            f"To force a run: CRON_GATE_FORCE=1 hermes cron run {job.name}",
            *job.local_warnings(),
            *job.unapplied("job_timeout", "failure_pattern"),
        )
        line = f"hermes cron create {when} 'YOUR PROMPT' --name {job.name} --script {path.name}"
        return Installed(line, notes, path)

    def uninstall(self, name: str) -> str:
        path = _own_script(name)
        if not path.exists():
            return f"There is no {path} to remove."
        path.unlink()
        return f"Removed {path}. Take it off its job with: hermes cron edit ID --script ''"


def _when(text: str) -> str:
    parsed = schedule.parse(text)
    if isinstance(parsed, schedule.Calendar):
        return parsed.calendar().cron
    hours, odd_minutes = divmod(parsed.minutes, 60)
    return f"every {parsed.minutes}m" if odd_minutes else f"every {hours}h"  # A bare 30m is once.


def _own_script(name: str) -> Path:
    path = hermes_home() / "scripts" / f"cron-gate-{name}.py"
    if path.exists() and _SIGNATURE not in path.read_bytes():
        raise GateError(f"{path} was not written by cron-gate, so it is left as it is")
    return path
