"""Put our hook into a host's settings and take it out, leaving the rest of the file as it is."""

import codecs
import copy
import json
import os
import re
import shlex
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from math import ceil
from pathlib import Path
from typing import Any

from typesafe_client import InputError
from typesafe_client.kit.files import read_text, write_whole

from ..._documents import MAX_BYTES, dig, listed, parse_document
from .. import HOSTS, Host
from .splice import Place, Splicer

PROGRAM = "skill-router-hook"
SPARE_SECONDS = 6  # The host's own limit is only a backstop to our deadline.

_OUR_COMMAND = re.compile(rf"""(?:^|[/\\\s"']){PROGRAM}(?:\.exe)?["']* +(?:{"|".join(HOSTS)})\b""")


@dataclass(frozen=True)
class Edit:
    path: Path
    before: str
    after: str

    @property
    def changes(self) -> bool:
        return self.after != self.before

    def apply(self) -> None:
        mode, mark = 0o600, b""
        if self.path.exists():
            mode = stat.S_IMODE(self.path.stat().st_mode)
            mark = codecs.BOM_UTF8 * self.path.read_bytes().startswith(codecs.BOM_UTF8)
        write_whole(self.path, mark + self.after.encode(), mode=mode)
        self.path.chmod(mode)  # In case the umask took something away.


def hooks_path(host: Host) -> Path:
    return Path(host.home(), host.hooks_file)


def hook_state(host: Host, timeout: float) -> str:
    """Whether the hook is there, and anything that keeps it from working."""
    try:
        file = _File(host)
        if not file.commands:
            return "not installed"
        if switch := host.hooks_switched_off(file.content):
            return f"installed, but {switch}"
        if _with_our_hook(file, host, timeout).changes:
            return f"installed with another path or timeout: run `skill-router install {host.name}`"
    except (InputError, OSError):
        return "its settings can't be read"
    return "installed"


def plan_install(host: Host, timeout: float) -> Edit:
    """Raises InputError or OSError for a file that can't be edited safely."""
    return _with_our_hook(_File(host), host, timeout)


def _with_our_hook(file: "_File", host: Host, timeout: float) -> Edit:
    entry = host.hook_entry(hook_program(), ceil(timeout) + SPARE_SECONDS)
    # YAML is read with its numbers as text.
    as_read = {key: str(value) if type(value) is int else value for key, value in entry.items()}
    is_current = len(file.commands) == 1 and as_read in dig(file.content, "hooks", host.event)
    if not (is_current or file.is_hand_made):
        file.remove_ours()
        file.append(entry, as_read)
    return file.edit(f"add this to the list hooks.{host.event} by hand: {json.dumps(entry)}")


def plan_uninstall(host: Host) -> Edit:
    file = _File(host)
    if file.is_hand_made:
        raise InputError(f"{hooks_path(host)} runs the hook in a command of your own: edit that")
    file.remove_ours()
    return file.edit("take the hook out by hand")


def hook_program() -> str:
    """Where the installer of this very package put the hook."""
    for file in metadata.distribution("skill-router").files or ():
        if file.stem == PROGRAM and os.path.isfile(path := os.path.abspath(file.locate())):
            return path
    raise InputError(f"the {PROGRAM} command is missing: install skill-router again")


class _File:
    """A host's settings, as text and as content. Each edit is made to both, then compared."""

    def __init__(self, host: Host) -> None:
        self._event = host.event
        self._path = hooks_path(host)
        self._before = read_text(self._path, limit=MAX_BYTES) if self._path.exists() else ""
        self._splicer = Splicer(self._before, is_json=self._path.suffix == ".json")
        try:
            self.content = parse_document(self._before, str(self._path))
        except InputError as error:
            raise InputError(f"{error}. Mend it and try again; nothing was changed") from None
        self.commands = [self._at(at)["command"] for at in _our_hooks(self.content, host.event)]
        self.is_hand_made = any(_is_hand_made(command, host) for command in self.commands)

    def append(self, entry: dict[str, Any], as_read: dict[str, Any]) -> None:
        hooks = self._collection(self.content, "hooks", dict)
        self._collection(hooks, self._event, list).append(as_read)
        self._splicer.append(("hooks", self._event), entry)

    def remove_ours(self) -> None:
        while place := next(_our_hooks(self.content, self._event), None):
            # Take with it each list or table that holds nothing else.
            while len(place) > 1 and (len(self._at(place[:-1])) == 1 or place[3:] == ("hooks",)):
                place = place[:-1]
            del self._at(place[:-1])[place[-1]]
            self._splicer.remove(place)

    def edit(self, otherwise: str) -> Edit:
        try:
            is_right = parse_document(self._splicer.text, str(self._path)) == self.content
        except InputError:
            is_right = False
        if not is_right:
            raise InputError(
                f"{self._path} can't be edited without changing something else, perhaps for a "
                "repeated key, a YAML alias under hooks, or the way that it ends. Nothing was "
                f"changed; {otherwise}"
            )
        return Edit(self._path, self._before, self._splicer.text)

    def _at(self, place: Place) -> Any:
        node: Any = self.content
        for step in place:
            node = node[step]
        return node

    def _collection(self, parent: dict[str, Any], key: str, kind: type) -> Any:
        found = parent.get(key)
        if found in (None, "", "~", "null"):
            found = kind()
        if not isinstance(found, kind):
            shape = "a table" if kind is dict else "a list"
            raise InputError(f"{self._path}: {key} must be {shape}. Nothing was changed")
        parent[key] = copy.copy(found)  # Through a YAML alias, it could be another key's too.
        return parent[key]


def _is_hand_made(command: str, host: Host) -> bool:
    """Whether it holds more than any `install` would write, such as a variable or a pipe."""
    try:
        extra = _words(command) - _words(host.command(PROGRAM))
    except ValueError:  # A quote is not closed.
        return True
    return any(Path(word).stem != PROGRAM for word in extra)


def _words(command: str) -> set[str]:
    words = shlex.split(command)
    return _words(words[2]) if words[1:2] == ["-c"] and len(words) == 3 else set(words)


def _our_hooks(content: dict[str, Any], event: str) -> Iterator[Place]:
    """Where they are: in the event's list, or in a group in it."""
    for index, item in enumerate(listed(dig(content, "hooks", event))):
        group = [(("hooks", at), hook) for at, hook in enumerate(listed(dig(item, "hooks")))]
        for within, hook in [((), item), *group]:
            command = dig(hook, "command")
            if isinstance(command, str) and _OUR_COMMAND.search(command):
                yield ("hooks", event, index, *within)
