"""Put our hook into a host and take it out, leaving the rest of its settings as they are."""

import codecs
import json
import os
import re
import shlex
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from math import ceil
from pathlib import Path
from typing import NamedTuple

from typesafe_client import InputError
from typesafe_client.kit.files import read_text, write_whole
from typesafe_client.kit.nested import dig

from ..._documents import MAX_BYTES, Place, listed, table
from ..base import Host, powershell_command, sh_command
from .settings_file import SettingsFile

PROGRAM = "skill-router-hook"
SPARE_SECONDS = 6  # The host's own limit is only a backstop to our deadline.


class Edit(NamedTuple):
    """A change to one file. An `after` of None deletes it."""

    path: Path
    before: str
    after: str | None

    def apply(self) -> None:
        """Make the change, keeping the file's mode and byte order mark."""
        if self.after is None:
            self.path.unlink()
            if self.path.parent.name == "skill-router":
                with suppress(OSError):  # It holds more.
                    self.path.parent.rmdir()
            return
        mode, mark = 0o600, b""
        if self.path.exists():
            mode = stat.S_IMODE(self.path.stat().st_mode)
            mark = codecs.BOM_UTF8 * self.path.read_bytes().startswith(codecs.BOM_UTF8)
        write_whole(self.path, mark + self.after.encode(), mode=mode)
        self.path.chmod(mode)  # In case the umask took something away.


def is_present(host: Host) -> bool:
    """Whether the agent seems to be on this machine."""
    # Other programs are called `pi` and `copilot`, and an agent that has run has a home.
    has_own_name = host.name not in ("pi", "copilot")
    return os.path.isdir(host.home()) or (has_own_name and bool(shutil.which(host.name)))


def hook_path(host: Host) -> Path:
    """The file that holds our hook."""
    return next(iter(_hook_files(host, PROGRAM, 0)), Path(host.settings_path()))


def hook_state(host: Host, timeout: float) -> str:
    """Whether the hook is there, and anything that keeps it from working."""
    try:
        if not (_our_commands(_open(host), host) if host.event else hook_path(host).exists()):
            return "not installed"
        if switch := host.hooks_switched_off(_open(host).content):
            return f"installed, but {switch}"
        if plan_install(host, timeout):
            return f"installed with another path or timeout: run `skill-router install {host.name}`"
    except (InputError, OSError) as error:
        return f"its settings can't be read: {error}"
    return "installed"


def plan_install(host: Host, timeout: float) -> list[Edit]:
    """The edits that would install the hook, if any are needed.

    Raises InputError or OSError for a file that can't be edited safely.
    """
    program, seconds = hook_program(), ceil(timeout) + SPARE_SECONDS
    files = _hook_files(host, program, seconds)
    edits = [Edit(path, _text(path), text) for path, text in files.items()]
    if host.event:
        edits.append(_with_entry(host, host.event, program, seconds))
    elif host.permissions({}):
        edits.append(_with_permissions(host))
    return [edit for edit in edits if edit.after != edit.before]


def plan_uninstall(host: Host) -> list[Edit]:
    """The edits that would take the hook out, if it is there. Raises as `plan_install` does."""
    edits = []
    if host.event or host.permissions({}):
        file = _open(host)
        if any(_is_hand_made(command, host) for command in _our_commands(file, host)):
            raise InputError(f"{file.path} runs the hook in a command of your own: edit that")
        _remove_entries(file, host)
        _remove_permissions(file, host)
        edits.append(Edit(file.path, file.before, file.after("take the hook out by hand")))
    edits += [Edit(at, _text(at), None) for at in _hook_files(host, PROGRAM, 0) if at.exists()]
    return [edit for edit in edits if edit.after != edit.before]


def hook_program() -> str:
    """Where the installer of this very package put the hook."""
    for file in metadata.distribution("skill-router").files or ():
        if file.stem == PROGRAM and os.path.isfile(path := os.path.abspath(file.locate())):
            return path
    raise InputError(f"the {PROGRAM} command is missing: install skill-router again")


def _open(host: Host) -> SettingsFile:
    return SettingsFile(Path(host.settings_path()), host.dialect)


def _text(path: Path) -> str:
    return read_text(path, limit=MAX_BYTES) if path.exists() else ""


def _hook_files(host: Host, program: str, seconds: int) -> dict[Path, str]:
    return {Path(host.home(), at): text for at, text in host.hook_files(program, seconds).items()}


# A hook that is an entry in the host's settings


def _with_entry(host: Host, event: str, program: str, seconds: int) -> Edit:
    file, entry = _open(host), host.hook_entry(program, seconds)
    commands = _our_commands(file, host)
    is_current = len(commands) == 1 and file.as_read(entry) in file.at(("hooks", event))
    if not (is_current or any(_is_hand_made(command, host) for command in commands)):
        _remove_entries(file, host)
        file.extend(("hooks", event), [entry])
    by_hand = f"add this to the list hooks.{event} by hand: {json.dumps(entry)}"
    return Edit(file.path, file.before, file.after(by_hand))


def _remove_entries(file: SettingsFile, host: Host) -> None:
    while place := next(_our_entries(file, host), None):
        is_alone_in_group = "hooks" in place[3:] and len(file.at(place[:-1])) == 1
        file.remove(place[:3] if is_alone_in_group else place)


def _our_commands(file: SettingsFile, host: Host) -> list[str]:
    return [file.at(place)["command"] for place in _our_entries(file, host)]


def _our_entries(file: SettingsFile, host: Host) -> Iterator[Place]:
    """Where they are: in the event's list, or in a group in it."""
    ours = rf"""(?:^|[/\\\s"']){PROGRAM}(?:\.exe)?["']* +{host.name}\b"""
    event = host.event or ""
    for index, item in enumerate(listed(dig(file.content, "hooks", event))):
        group = [(("hooks", at), hook) for at, hook in enumerate(listed(dig(item, "hooks")))]
        for within, hook in [((), item), *group]:
            command = dig(hook, "command")
            if isinstance(command, str) and re.search(ours, command):
                yield ("hooks", event, index, *within)


def _is_hand_made(command: str, host: Host) -> bool:
    """Whether it holds more than any `install` would write, such as a variable or a pipe."""
    forms = (form(PROGRAM, host.name) for form in (sh_command, powershell_command))
    usual = _words(host.command(PROGRAM)).union(*map(_words, forms))
    try:
        extra = _words(command) - usual
        return not all(word.removesuffix(".exe").endswith(PROGRAM) for word in extra)
    except ValueError:  # A quote is not closed.
        return True


def _words(command: str) -> set[str]:
    words = shlex.split(command)
    return _words(words[2]) if words[1:2] == ["-c"] and len(words) == 3 else set(words)


# What a host's settings must say of a plugin


def _with_permissions(host: Host) -> Edit:
    file = _open(host)
    needed = host.permissions(file.content)
    if not all(_grants(dig(file.content, *keys), value) for keys, value in needed.items()):
        _remove_permissions(file, host)
        for keys, value in needed.items():
            is_table = isinstance(value, dict)
            file.extend(*(keys[:-1], {keys[-1]: value}) if is_table else (keys, [value]))
    wanted = "; ".join(f"{'.'.join(keys)}: {json.dumps(value)}" for keys, value in needed.items())
    return Edit(
        file.path, file.before, file.after(f"add this by hand, and install again: {wanted}")
    )


def _grants(present: object, value: object) -> bool:
    if isinstance(value, dict):
        return all(_grants(table(present).get(key), item) for key, item in value.items())
    return present == value or value in listed(present)


def _remove_permissions(file: SettingsFile, host: Host) -> None:
    for keys, value in host.permissions(file.content).items():
        present = dig(file.content, *keys)
        if isinstance(value, dict) and present is not None:
            file.remove(keys)
        elif value in listed(present):
            file.remove((*keys, present.index(value)))
