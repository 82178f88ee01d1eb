"""A pre-run script for Hermes cron."""

import os
import shlex
from importlib import resources
from pathlib import Path

from typesafe_client.kit.files import write_whole

from .._errors import GateError
from .base import PLACEHOLDER, Installed, Job

_SIGNATURE = b"# Written by `cron-gate install`."


def install(job: Job) -> Installed:
    if job.command != [PLACEHOLDER]:
        raise GateError("a Hermes job is a prompt, so give no command: see `hermes cron create`")
    path = _own_script(job.name)
    settings = f"NAME = {job.name!a}\nPROGRAM = {list(job.program)!a}\nENV = {job.variables!a}\n"
    body = resources.files(__package__).joinpath("hermes_script.txt").read_bytes()
    write_whole(path, b"%s\n%s\n%s" % (_SIGNATURE, settings.encode(), body))
    schedule = shlex.quote(job.schedule or "every 1h")
    line = f"hermes cron create {schedule} 'YOUR PROMPT' --name {job.name} --script {path.name}"
    note = f"Wrote {path}. For a job that exists: hermes cron edit ID --script {path.name}"
    return Installed(line, (note,), path)


def uninstall(name: str) -> str:
    path = _own_script(name)
    if not path.exists():
        return f"There is no {path} to remove."
    path.unlink()
    return f"Removed {path}. Take it off its job with: hermes cron edit ID --script ''"


def _own_script(name: str) -> Path:
    home = os.path.expanduser(os.environ.get("HERMES_HOME") or "~/.hermes")
    path = Path(os.path.abspath(home), "scripts", f"cron-gate-{name}.py")
    if path.exists() and _SIGNATURE not in path.read_bytes():
        raise GateError(f"{path} was not written by cron-gate, so it is left as it is")
    return path
