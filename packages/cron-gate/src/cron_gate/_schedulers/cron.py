"""A crontab line."""

import re
import shlex

from .._errors import GateError
from .base import Installed, Job

MAX_COMMAND_BYTES = 998  # Debian's cron takes no more.

_SCHEDULE = re.compile(r"@[a-z]+|[\w*/,~-]+( +[\w*/,~-]+){4}")


def install(job: Job) -> Installed:
    schedule = job.schedule or "0 * * * *"
    if not _SCHEDULE.fullmatch(schedule):
        raise GateError('a cron schedule is five fields, as in "*/15 * * * *", or one like @hourly')
    words = shlex.join(job.absolute_command)
    line = f"cd {shlex.quote(str(job.folder))} || exit; set -- {words}; {job.script()}"
    # cron ends the line at a bare %, and some crons take a backslash to escape the next one.
    # Every backslash is inside single quotes, where '' adds nothing and keeps it from that.
    line = line.replace("\\", "\\''").replace("%", "\\%")
    if len(line.encode()) > MAX_COMMAND_BYTES:
        raise GateError("the line would be too long for cron: put the job in a script")
    return Installed(f"{schedule} {line}", ("Add this line with `crontab -e`.",))


def uninstall(name: str) -> str:
    return f"Nothing was written for cron: remove the line for {name} with `crontab -e`."
