"""A systemd service and its timer.

Not `ExecCondition=`: that skips on any status from 1 to 254, so a crashed gate would skip.
"""

import shutil
import subprocess

from .._errors import GateError
from . import schedule
from .base import Installed, Job

# These are OnCalendar values already, and systemd's week starts on another day than cron's.
_OWN_NAMES = ("minutely", "hourly", "daily", "weekly", "monthly", "quarterly", "yearly")


class Systemd:
    """Prints the service, and gives the timer in a note."""

    def install(self, job: Job) -> Installed:
        unit = f"cron-gate-{job.name}"
        start = " ".join(map(_quoted, [job.script(), unit, *job.absolute_command]))
        service = [
            "[Unit]",
            f"Description={job.name}, behind cron-gate",
            "",
            "[Service]",
            "Type=oneshot",
            # The last slash keeps a name's final space or backslash from being read as syntax.
            f"WorkingDirectory={str(job.folder).replace('%', '%%').rstrip('/')}/",
            f"ExecStart=/bin/sh -c {start}",
        ]
        if job.gate.idle_status:
            service.append(f"SuccessExitStatus={job.gate.idle_status}")
        timer = ["[Timer]", *_triggers(job.schedule), "", "[Install]", "WantedBy=timers.target"]
        note = "\n\n".join(
            [
                f"Save that as ~/.config/systemd/user/{unit}.service, and this as {unit}.timer:",
                "\n".join(timer),
                f"Then: systemctl --user enable --now {unit}.timer",
            ]
        )
        return Installed("\n".join(service), (note, *job.local_warnings()))

    def uninstall(self, name: str) -> str:
        return (
            "Nothing was written for systemd: run `systemctl --user disable --now "
            f"cron-gate-{name}.timer`, and delete the two units."
        )


def _triggers(text: str) -> list[str]:
    if text == schedule.AT_BOOT:
        return ["OnStartupSec=0"]
    if text in _OWN_NAMES:
        return [f"OnCalendar={text}"]
    try:
        parsed = schedule.parse(text)
    except schedule.UnknownFormError as error:
        _check_with_systemd(text, error)
        return [f"OnCalendar={text}"]
    if isinstance(parsed, schedule.Interval) and parsed.cron is None:
        return [f"{key}={parsed.minutes}min" for key in ("OnActiveSec", "OnUnitActiveSec")]
    return [f"OnCalendar={_on_calendar(times)}" for times in parsed.calendar().alternatives()]


def _on_calendar(times: schedule.Times) -> str:
    month, day, hour, minute = (
        ",".join(f"{value:02}" for value in times.get(field, ())) or "*"
        for field in ("month", "day", "hour", "minute")
    )
    weekdays = ",".join(schedule.WEEKDAYS[value].title() for value in times.get("weekday", ()))
    return f"{weekdays} *-{month}-{day} {hour}:{minute}:00".lstrip()


def _check_with_systemd(text: str, unknown: GateError) -> None:
    if not (program := shutil.which("systemd-analyze")):
        raise GateError(f"{unknown}. An OnCalendar value needs systemd-analyze, to check it")
    answer = subprocess.run([program, "calendar", "--", text], capture_output=True, check=False)
    if answer.returncode:
        raise GateError(f'{unknown}. An OnCalendar value, such as "Mon..Fri 9:00", will do too')
    if b"never" in answer.stdout:
        raise GateError(f"the schedule {text!r} never comes")


def _quoted(word: str) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$"})
    return f'"{word.translate(escapes)}"'
