"""What a host is. The defaults are the hook contract that most of them share."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from .._discovery.roster import Offer
from .._discovery.scan import Survey
from .._models import Skill
from .._settings import whole_path


class Turn(NamedTuple):
    prompt: object  # text, unless the host broke its contract
    platform: str = ""


class Host(ABC):
    name: str  # in commands
    title: str  # in messages
    event: str  # the hook that runs before the model call
    home_variable: str
    hooks_file: str  # in its home
    approval: str  # what the user must do before the hook runs

    @abstractmethod
    def offers(self, survey: Survey) -> Iterator[Offer]:
        """Every file that looks like one of this host's skills, the strongest first."""

    @abstractmethod
    def how_to_load(self, skill: Skill) -> str:
        """The end of the sentence "To load it, ..."."""

    def home(self, variable: Callable[[str], str | None] = os.environ.get) -> str:
        return whole_path(variable(self.home_variable) or f"~/.{self.name}")

    def variable_files(self, cwd: str) -> list[str]:
        """A project's files from which this host sets its hooks' environment."""
        return []

    def hooks_switched_off(self, settings: dict[str, Any]) -> str | None:
        """What in the content of `hooks_file` keeps every hook from running, if anything."""
        return None

    def read_turn(self, payload: dict[str, Any]) -> Turn:
        return Turn(payload.get("prompt"))

    def reply(self, hint: str) -> dict[str, Any]:
        return {"hookSpecificOutput": {"hookEventName": self.event, "additionalContext": hint}}

    def hook_entry(self, program: str, seconds: int) -> dict[str, Any]:
        """What goes into the event's list in `hooks_file`."""
        return {
            "hooks": [{"type": "command", "command": self.command(program), "timeout": seconds}]
        }

    def command(self, program: str) -> str:
        """A command that succeeds even once `program` has been removed."""
        import shlex

        if os.name == "nt":  # Which shell will run it is not known, and only status 2 blocks.
            return f'"{program.replace(os.sep, "/")}" {self.name}'
        return f"{shlex.quote(program)} {self.name} 2>/dev/null || true"
