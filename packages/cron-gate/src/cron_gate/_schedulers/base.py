"""What every scheduler is given, and what it gives back."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from typesafe_client import TypeSafeError
from typesafe_client.kit.command import typesafe_command

from .._definition import Definition
from .._job.process import find_program
from .._tick.judge import client_for

PLACEHOLDER = "YOUR-JOB"  # for the command, when the user gave none

# The variables that say where the gate's files and the judge's keys are.
FOLDERS = ("CRON_GATE_HOME", "TYPESAFE_CLIENT_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME")


@dataclass(frozen=True)
class Installed:
    """What `install` made.

    Attributes:
        text: what to give the scheduler.
        notes: what to do with it, and warnings.
        written: the file that was written, if any.
    """

    text: str
    notes: tuple[str, ...] = ()
    written: Path | None = None


@dataclass(frozen=True)
class Job:
    """A job to put behind a gate, as `install` was asked for it."""

    name: str  # the gate's
    gate: Definition
    definition: Path
    settings: Path  # the file that all gates share
    program: Sequence[str]  # cron-gate itself, by its absolute path
    command: Sequence[str]
    folder: Path
    variables: Mapping[str, str]  # those that the gate needs, and the scheduler won't have
    schedule: str  # as it was typed

    @property
    def absolute_command(self) -> list[str]:
        """The command with its program's full path, since a scheduler's PATH is short."""
        program, *arguments = self.command
        found = find_program(program)
        return [os.path.abspath(found) if found else program, *arguments]

    def script(self) -> str:
        """A shell's line that runs "$@" behind the gate, or by itself if the gate crashes.

        An exit status can't tell a crashed gate from a failed job, so the gate acknowledges.
        """
        settings = [f"{name}={shlex.quote(value)}" for name, value in self.variables.items()]
        gate = " ".join([*settings, shlex.join([*self.program, "run", self.name])])
        return (
            f'{{ ack=$({gate} --ack-fd 3 -- "$@" 3>&1 >&4 4>&-); }} 4>&1; '
            'code=$?; [ "$ack" ] || exec "$@"; exit $code'
        )

    def local_warnings(self) -> Iterator[str]:
        """What will be missing when a scheduler on this machine starts the job."""
        if self.command[0] != PLACEHOLDER and not find_program(self.command[0]):
            yield f"Warning: there is no program {self.command[0]!r} here."
        if not self.gate.question:
            return
        try:
            endpoint = client_for(self.gate, self.settings).endpoint
        except TypeSafeError as error:
            yield f"Warning: every tick will wake, since {error}"
            return
        if endpoint.key and endpoint.key.source in os.environ:
            server = ["--base-url", endpoint.base_url] if endpoint.is_custom else []
            login = typesafe_command("login", "--backend", endpoint.backend.name, *server)
            yield (
                f"Warning: the key is only in this shell's {endpoint.key.source}, which the "
                f"scheduler won't have, so every tick will wake. Save it with `{login}`."
            )

    def unapplied(self, *settings: str) -> Iterator[str]:
        """A warning for each of these settings that the gate has, though only `run` applies it."""
        for setting in settings:
            if getattr(self.gate, setting):
                yield f"Warning: {setting} has no effect here, as cron-gate doesn't start the job."


class Scheduler(Protocol):
    """Something that starts jobs. A new one is a file here, and a row in `SCHEDULERS`."""

    def install(self, job: Job) -> Installed:
        """Put the gate in front of `job`. Raises GateError for what this scheduler can't take."""

    def uninstall(self, name: str) -> str:
        """Remove what `install` wrote for the gate `name`, and say what is left to do."""
