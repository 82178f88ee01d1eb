"""Put a gate in front of a scheduler's job."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from typesafe_client import TypeSafeError

from .. import _definition
from .._errors import GateError
from .._storage import Store
from .._tick.judge import client_for
from . import cron, github, hermes, systemd
from .base import PLACEHOLDER, Installed, Job

SCHEDULERS = {"cron": cron, "systemd": systemd, "github": github, "hermes": hermes}

_FOLDERS = ("CRON_GATE_HOME", "TYPESAFE_CLIENT_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME")
_SETTINGS = ("TYPESAFE_BASE_URL", "TYPESAFE_DEFAULT_MODEL")


def install(
    store: Store, scheduler: str, command: Sequence[str], schedule: str | None, home: Path | None
) -> Installed:
    module, gate = _module(scheduler), _definition.load(store.definition)
    variables = {
        name: os.path.abspath(os.path.expanduser(value)) if name in _FOLDERS else value
        for name in (*_FOLDERS, *(_SETTINGS if gate.question else ()))
        if (value := os.environ.get(name))
    } | ({"CRON_GATE_HOME": str(home)} if home else {})
    job = Job(
        name=store.name,
        gate=gate,
        definition=store.definition,
        program=_program(),
        command=command or [PLACEHOLDER],
        folder=Path.cwd(),
        variables=variables,
        schedule=schedule,
    )
    for text in (*command, *job.program, str(job.folder), *variables.values(), schedule or ""):
        if not text.replace("\t", "").isprintable():
            raise GateError(
                "a scheduler's line can't hold a line break or a control character: "
                "put the job in a script, and give that"
            )
    installed: Installed = module.install(job)
    notes = list(installed.notes)
    if not command and PLACEHOLDER in installed.text:
        notes.append(f"Put your job in place of {PLACEHOLDER}, or give it here after --.")
    if command and module in (cron, systemd) and not shutil.which(command[0]):
        notes.append(f"Warning: there is no program {command[0]!r} here.")
    if gate.question and module is not github:
        notes += _judge_warnings(job, store)
    return replace(installed, notes=tuple(notes))


def uninstall(name: str, scheduler: str) -> str:
    return str(_module(scheduler).uninstall(name))


def _module(scheduler: str) -> ModuleType:
    if scheduler not in SCHEDULERS:
        raise GateError(f"{scheduler} is not a scheduler; there are: {', '.join(SCHEDULERS)}")
    return SCHEDULERS[scheduler]


def _program() -> list[str]:
    if Path(sys.argv[0]).stem == "cron-gate" and (started := shutil.which(sys.argv[0])):
        return [os.path.abspath(started)]
    script = shutil.which("cron-gate", path=sysconfig.get_path("scripts"))
    return [script] if script else [sys.executable, "-P", "-m", "cron_gate"]


def _judge_warnings(job: Job, store: Store) -> Iterator[str]:
    try:
        key = client_for(job.gate, store.home.settings).endpoint.key
    except TypeSafeError as error:
        yield f"Warning: every tick will wake, since {error}"
        return
    if key and key.source in os.environ:
        yield (
            f"Warning: the key is only in this shell's {key.source}, which the scheduler won't "
            "have, so every tick will wake. Save it with `typesafe login`."
        )
