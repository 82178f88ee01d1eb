"""Put a gate in front of a scheduler's job."""

import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from .. import _definition
from .._errors import GateError
from .._storage import Store
from .base import FOLDERS, PLACEHOLDER, Installed, Job, Scheduler
from .cron import Cron
from .github import GitHub
from .hermes import Hermes
from .launchd import Launchd
from .schedule import DEFAULT
from .systemd import Systemd

SCHEDULERS: dict[str, Scheduler] = {
    "cron": Cron(),
    "systemd": Systemd(),
    "launchd": Launchd(),
    "github": GitHub(),
    "hermes": Hermes(),
}

_SHELLS = ("sh", "bash", "dash", "ksh", "zsh", "fish")
_JUDGE_VARIABLES = ("TYPESAFE_BASE_URL", "TYPESAFE_DEFAULT_MODEL")


def install(
    store: Store, scheduler: str, command: Sequence[str], schedule: str | None, home: Path | None
) -> Installed:
    """Do the work of `Gates.install`. `home` is the folder that `Gates` was given, if any."""
    chosen, gate = _named(scheduler), _definition.load(store.definition)
    variables = {
        name: os.path.abspath(os.path.expanduser(value)) if name in FOLDERS else value
        for name in (*FOLDERS, *(_JUDGE_VARIABLES if gate.question else ()))
        if (value := os.environ.get(name))
    } | ({"CRON_GATE_HOME": str(home)} if home else {})
    job = Job(
        name=store.name,
        gate=gate,
        definition=store.definition,
        settings=store.home.settings,
        program=_program(),
        command=command or [PLACEHOLDER],
        folder=Path.cwd(),
        variables=variables,
        schedule=DEFAULT if schedule is None else schedule.strip(),
    )
    for text in (*command, *job.program, str(job.folder), *variables.values(), job.schedule):
        if not text.replace("\t", "").isprintable():
            raise GateError(
                "a scheduler's line can't hold a line break or a control character: "
                "put the job in a script, and give that"
            )
    installed = chosen.install(job)
    notes = list(installed.notes)
    if not command and PLACEHOLDER in installed.text:
        notes.append(f"Put your job in place of {PLACEHOLDER}, or give it here after --.")
    variable = re.search(r"\$\{?(CRON_GATE_\w+)", " ".join(command))
    if variable and not any(Path(word).stem in _SHELLS for word in command):
        notes.append(
            f"Warning: no shell will expand ${variable[1]}, so the job gets that as it is. "
            f"""Write: sh -c 'my-agent "${variable[1]}"'"""
        )
    return replace(installed, notes=tuple(notes))


def uninstall(name: str, scheduler: str) -> str:
    """Do the work of `Gates.uninstall`."""
    return _named(scheduler).uninstall(name)


def _named(scheduler: str) -> Scheduler:
    if scheduler not in SCHEDULERS:
        raise GateError(f"{scheduler} is not a scheduler; there are: {', '.join(SCHEDULERS)}")
    return SCHEDULERS[scheduler]


def _program() -> list[str]:
    if Path(sys.argv[0]).stem == "cron-gate" and (started := shutil.which(sys.argv[0])):
        return [os.path.abspath(started)]
    script = shutil.which("cron-gate", path=sysconfig.get_path("scripts"))
    return [script] if script else [sys.executable, "-P", "-m", "cron_gate"]
