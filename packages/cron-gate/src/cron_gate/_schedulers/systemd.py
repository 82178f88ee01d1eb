"""A systemd service.

Not `ExecCondition=`: that skips on any status from 1 to 254, so a crashed gate would skip.
"""

from .._errors import GateError
from .base import Installed, Job


def install(job: Job) -> Installed:
    if len((job.schedule or "").split()) >= 5:
        raise GateError('systemd takes an OnCalendar value, such as "*:0/15", not a cron schedule')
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
    timer = f"[Timer]\nOnCalendar={job.schedule or 'hourly'}\n\n[Install]\nWantedBy=timers.target"
    note = (
        f"Save that as ~/.config/systemd/user/{unit}.service, and beside it as {unit}.timer:\n\n"
        f"{timer}\n\nThen: systemctl --user enable --now {unit}.timer"
    )
    return Installed("\n".join(service), (note,))


def uninstall(name: str) -> str:
    return (
        "Nothing was written for systemd: run `systemctl --user disable --now "
        f"cron-gate-{name}.timer`, and delete the two units."
    )


def _quoted(word: str) -> str:
    return (
        '"' + word.translate(str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$"})) + '"'
    )
