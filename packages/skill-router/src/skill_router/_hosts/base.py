"""What a host is: a table of facts, and the rules by which it finds its skills.

The defaults are Claude Code's hook contract, which most of the others have copied.
"""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

from typesafe_client import InputError
from typesafe_client.kit.files import decode
from typesafe_client.kit.nested import dig

from .._discovery import Found, ListedSkill, Scan, SkillFile
from .._documents import Dialect, MalformedError, text_of, texts
from .._models import Skill
from .._settings import whole_path
from .transcript import Event, read_events, replay

MAX_INPUT_BYTES = 16 << 20  # Hermes sends the whole conversation.
WINDOWS = os.name == "nt"


class Turn(NamedTuple):
    """What a host tells its hook."""

    prompt: str
    cwd: str | None = None
    session: str | None = None
    platform: str = ""  # Hermes's platform, or OpenClaw's agent: each has its own skills
    listing: tuple[ListedSkill, ...] | None = None  # the host's own list, if it gives it
    loaded: frozenset[str] = frozenset()  # the names or paths of the skills in the conversation


class Host(ABC):
    """One agent. A subclass fills in the table, and says where the skills are."""

    name: str  # in our commands; also the agent's own command
    title: str  # in messages
    home_variable: str
    home_folder: str  # when that variable is not set
    loading = 'read the file "{path}"'  # ends the sentence "To load it, ..."

    # Its skills. Both tuples hold keys of `QUIRKS`.
    skips: tuple[str, ...] = ()  # it does not read such a file
    hides: tuple[str, ...] = ()  # it reads the file, but does not offer the skill to its model
    reads_claude_folders = False

    # Its settings.
    dialect: Dialect = "JSON"  # of those that are JSON
    ignores_malformed_settings = False  # else it stops, and so do we

    # Its hook: an entry in the list `hooks.<event>` of `settings_file`, or else `hook_files`.
    settings_file = "settings.json"  # in its home
    event: str | None = "UserPromptSubmit"
    expands_dollar_names = False  # whether `$name` in a prompt loads that skill
    names_shell = False  # whether an entry must ask for PowerShell to be sure of it
    approval = "Start a new session."  # what the user must do before the hook runs

    # Its transcript. A hook parses only the rows that hold one of the marks.
    transcripts = ""  # a glob, in its home
    skill_marks: tuple[bytes, ...] = ()
    compaction_mark = b""
    # `report` skips the rows that have a bulk mark near their start, unless they have `load_mark`.
    bulk_marks: tuple[bytes, ...] = ()
    load_mark = b""

    def home(self) -> str:
        """The folder of its settings."""
        return whole_path(os.environ.get(self.home_variable) or self.home_folder)

    def how_to_load(self, skill: Skill) -> str:
        """The end of the sentence "To load it, ..."."""
        return self.loading.format(name=skill.name, path=skill.path)

    # Finding skills

    @abstractmethod
    def find_skills(self, scan: Scan) -> Iterator[Found]:
        """Every file that looks like one of its skills. Of two with one name, the first wins."""

    def found(self, file: SkillFile, name: str, switched_off: str | None = None) -> Found:
        """`file` as this host takes it, given why its settings rule the skill out, if they do."""
        if file.problem:
            return Found(file, name, file.problem, shadows=False)
        if quirk := file.first_quirk(self.skips):
            return Found(file, name, f"{quirk}, so {self.title} skips it", shadows=False)
        return Found(file, name, file.first_quirk(self.hides) or switched_off)

    def settings(self, scan: Scan, *parts: str) -> dict[str, Any]:
        """One of its settings files. Raises InputError if what it would do with it is not known."""
        path = os.path.join(*parts)
        try:
            return scan.settings(path, self.dialect)
        except MalformedError as error:
            if not self.ignores_malformed_settings:
                raise
            scan.ignored[path] = f"it {error.cause}, so {self.title} ignores it"
            return {}

    # Serving a turn

    def decode(self, data: bytes) -> str:
        """The hook's input as text. Raises InputError."""
        return decode(data, "the input", limit=MAX_INPUT_BYTES)

    def read_turn(self, payload: dict[str, Any]) -> Turn:
        """The hook's input, with what its transcript adds. Raises InputError."""
        prompt = payload.get("prompt")
        if not isinstance(prompt, str):
            raise InputError(f"the input has no prompt where {self.title} puts it")
        events: Iterator[Event] = iter(())
        if self.skill_marks and (transcript := text_of(payload.get("transcript_path"))):
            events = read_events(transcript, self.events, self.skill_marks, self.compaction_mark)
        listing, loaded = replay(events)
        return Turn(
            prompt,
            text_of(payload.get("cwd")) or None,
            str(payload.get("session_id") or "") or None,
            text_of(payload.get("platform")),
            listing,
            loaded.union(texts(payload.get("loaded"))),
        )

    def events(self, row: dict[str, Any]) -> Iterator[Event]:
        """What one row of its transcript records."""
        return iter(())

    def reply(self, hint: str) -> dict[str, Any]:
        """What the hook prints."""
        return {"hookSpecificOutput": {"hookEventName": self.event, "additionalContext": hint}}

    # Installing

    def settings_path(self) -> str:
        """The file that `install` edits."""
        return os.path.join(self.home(), self.settings_file)

    def hook_entry(self, program: str, seconds: int) -> dict[str, Any]:
        """What goes into the event's list, to run `program` for at most `seconds`."""
        hook = {"type": "command", "command": self.command(program), "timeout": seconds}
        if self.names_shell and hook["command"] == powershell_command(program, self.name):
            hook["shell"] = "powershell"
        return {"hooks": [hook]}

    def hook_files(self, program: str, seconds: int) -> dict[str, str]:
        """Files of our own, by their paths in its home."""
        return {}

    def permissions(self, settings: dict[str, Any]) -> dict[tuple[str, ...], Any]:
        """What `settings` must hold for those files to run: an item of a list, or a table."""
        return {}

    def hooks_switched_off(self, settings: dict[str, Any]) -> str | None:
        """What in `settings` keeps our hook from running, if anything."""
        return "disableAllHooks is true" if dig(settings, "disableAllHooks") is True else None

    def command(self, program: str) -> str:
        """A command line that blocks no prompt, even once `program` has been removed."""
        if not WINDOWS:
            return sh_command(program, self.name)
        # Without quotes, every shell reads it alike. Only status 2 blocks, which none then gives.
        plain = program.replace("\\", "/")
        is_plain = re.fullmatch(r"[\w:/.~-]+", plain)
        return f"{plain} {self.name}" if is_plain else powershell_command(program, self.name)


class PluginHost(Host):
    """A host that has no command hooks. A few lines of JavaScript, in `plugins/`, call ours."""

    event = None
    plugin_file: str  # in its home

    def reply(self, hint: str) -> dict[str, Any]:
        return {"context": hint}

    def hook_files(self, program: str, seconds: int) -> dict[str, str]:
        import json
        from importlib.resources import files

        folder = files(__package__) / "plugins"
        code = "\n".join((folder / f"{part}.js").read_text("utf-8") for part in ("ask", self.name))
        hook = json.dumps({"program": program, "host": self.name, "seconds": seconds})
        return {self.plugin_file: code.replace("__HOOK__", hook)}


def sh_command(program: str, argument: str) -> str:
    """Run `program` in a POSIX shell, and succeed whatever happens."""
    import shlex

    return f"{shlex.quote(program)} {argument} 2>/dev/null || true"


def powershell_command(program: str, argument: str) -> str:
    """Run `program` in PowerShell, and succeed whatever happens."""
    quoted = re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", program)  # Curly quotes end a string too.
    return f"try {{ & '{quoted}' {argument} }} catch {{}}; exit 0"
