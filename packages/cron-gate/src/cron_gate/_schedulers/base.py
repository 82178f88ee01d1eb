"""What every scheduler is given, and what it gives back.

A scheduler is a module named in `SCHEDULERS`, with `install(job) -> Installed` and
`uninstall(name) -> str`.
"""

import os
import shlex
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .._definition import Definition

PLACEHOLDER = "YOUR-JOB"  # for the command, when the user gave none


@dataclass(frozen=True)
class Job:
    name: str
    gate: Definition
    definition: Path
    program: Sequence[str]  # cron-gate itself, by its absolute path
    command: Sequence[str]
    folder: Path
    variables: Mapping[str, str]  # those that the gate needs, and the scheduler won't have
    schedule: str | None

    @property
    def absolute_command(self) -> list[str]:
        """The command with its program's full path, since a scheduler's PATH is short."""
        program, *arguments = self.command
        found = shutil.which(program)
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


@dataclass(frozen=True)
class Installed:
    text: str  # to give to the scheduler
    notes: tuple[str, ...] = ()  # what to do with it, and warnings
    written: Path | None = None
