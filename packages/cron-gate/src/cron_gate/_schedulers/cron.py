"""A crontab line."""

import shlex

from .._errors import GateError
from . import schedule
from .base import Installed, Job

MAX_COMMAND_BYTES = 998  # Debian's cron takes no more.


class Cron:
    """Prints the line, for the user to add."""

    def install(self, job: Job) -> Installed:
        when = _when(job.schedule)
        words = shlex.join(job.absolute_command)
        line = f"cd {shlex.quote(str(job.folder))} || exit; set -- {words}; {job.script()}"
        # cron ends the line at a bare %, and some crons take a backslash to escape the next one.
        # Every backslash is inside single quotes, where '' adds nothing and keeps it from that.
        line = line.replace("\\", "\\''").replace("%", "\\%")
        if len(line.encode()) > MAX_COMMAND_BYTES:
            raise GateError("the line would be too long for cron: put the job in a script")
        notes = ("Add this line with `crontab -e`.", *job.local_warnings())
        return Installed(f"{when} {line}", notes)

    def uninstall(self, name: str) -> str:
        return f"Nothing was written for cron: remove the line for {name} with `crontab -e`."


def _when(text: str) -> str:
    if text == schedule.AT_BOOT:
        return text
    parsed = schedule.parse(text)
    if text.startswith("@"):
        return text.lower()
    # Whatever its fields mean to other schedulers, cron knows what they mean to it.
    return (parsed if isinstance(parsed, schedule.Calendar) else parsed.calendar()).cron
