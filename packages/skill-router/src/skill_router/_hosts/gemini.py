"""Gemini CLI."""

import os
import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from os.path import join
from typing import Any

from typesafe_client.kit.nested import dig

from .._discovery import Found, Layout, Scan, is_within
from .._documents import listed, merged, text_of, texts
from .._settings import whole_path
from .base import WINDOWS, Host, powershell_command
from .transcript import Event, Kind

SYSTEM_SETTINGS = {
    "darwin": "/Library/Application Support/GeminiCli/settings.json",
    "win32": r"C:\ProgramData\gemini-cli\settings.json",
}.get(sys.platform, "/etc/gemini-cli/settings.json")


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    home_variable = "GEMINI_CLI_HOME"
    loading = 'call activate_skill with the name "{name}"'
    skips = (
        *("misnamed", "hidden", "nested", "preamble", "unclosed"),
        *("no-front-matter", "no-name", "no-description"),
    )
    dialect = "JSONC"
    event = "BeforeAgent"
    approval = (
        "Start a new session. Gemini CLI runs the hook unless hooksConfig.enabled is false, and "
        "asks you to approve each activate_skill; with -p, pass --allowed-tools activate_skill."
    )
    skill_marks = (b'"activate_skill"',)

    def home(self) -> str:
        return join(whole_path(os.environ.get(self.home_variable) or "~"), ".gemini")

    def find_skills(self, scan: Scan) -> Iterator[Found]:
        home = self.home()
        workspace = [join(scan.cwd, ".agents"), join(scan.cwd, ".gemini")]
        if self._is_distrusted(scan):
            workspace = []
        layers = [
            *(self.settings(scan, place, "settings.json") for place in (home, *workspace[1:])),
            self.settings(
                scan, scan.variable("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or SYSTEM_SETTINGS
            ),
        ]
        disabled = lower_union(layers, "skills", "disabled")
        all_off = dig(merged(layers), "skills", "enabled") is False
        user = [join(os.path.dirname(home), ".agents"), home]
        places = [*workspace, *user, *(folder for folder, _ in extensions(scan, home, "gemini"))]
        folders = [join(place, "skills") for place in places]
        if package := scan.npm_package("gemini", "@google/gemini-cli"):
            folders.append(join(package, "bundle", "builtin"))
        for folder in folders:
            for file in scan.skill_files(folder, Layout.FLAT):
                name = re.sub(r'[:\\/<>*?"|]', "-", file.name)
                is_off = all_off or name.lower() in disabled
                yield self.found(file, name, "settings.json disables it" if is_off else None)

    def _is_distrusted(self, scan: Scan) -> bool:
        """Gemini CLI asks about a new folder before its first turn, so no answer is not a no."""
        if word := scan.variable("GEMINI_CLI_TRUST_WORKSPACE"):
            return word == "false"
        return is_distrusted(scan.cwd, self.settings(scan, self.home(), "trustedFolders.json"))

    def events(self, row: dict[str, Any]) -> Iterator[Event]:
        for call in listed(row.get("toolCalls")):
            if dig(call, "name") == "activate_skill" and call.get("status") == "success":
                yield Event(Kind.LOAD, text_of(dig(call, "args", "name")))

    def hook_entry(self, program: str, seconds: int) -> dict[str, Any]:
        return super().hook_entry(program, seconds * 1000)

    def hooks_switched_off(self, settings: dict[str, Any]) -> str | None:
        is_off = dig(settings, "hooksConfig", "enabled") is False
        return "hooksConfig.enabled is false" if is_off else None

    def command(self, program: str) -> str:
        import shlex

        if WINDOWS:  # Here a missing program would block the prompt, so it needs the guard.
            return powershell_command(program, self.name)
        # At its time limit Gemini CLI kills the shell alone, and then waits for its pipes to
        # close. So the hook must not hold them.
        run = f"{shlex.quote(program)} {self.name}"
        return f'exec 2>/dev/null; reply=$( {run} ); printf %s "$reply"'


# Qwen Code began as a fork of Gemini CLI, and shares what follows.


def lower_union(layers: list[dict[str, Any]], *keys: str) -> set[str]:
    """The words that any of the settings files lists under `keys`, in lower case."""
    return {word.lower() for layer in layers for word in texts(dig(layer, *keys))}


def is_distrusted(cwd: str, levels: dict[str, Any]) -> bool:
    """Whether the nearest rule in trustedFolders.json says not to trust `cwd`."""
    for path in sorted(levels, key=len, reverse=True):
        folder = os.path.dirname(path) if levels[path] == "TRUST_PARENT" else path
        if is_within(cwd, os.path.realpath(folder)):
            return bool(levels[path] == "DO_NOT_TRUST")
    return False


def extensions(scan: Scan, home: str, host: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The folder and manifest of each extension that is on here."""
    switches = scan.manifest(home, "extensions", "extension-enablement.json")
    here = "/" + scan.cwd.replace("\\", "/").strip("/") + "/"
    for folder in scan.children(join(home, "extensions")):
        install = scan.manifest(folder, f".{host}-extension-install.json")
        if install.get("type") == "link":
            folder = join(folder, text_of(install.get("source")))
        manifest = scan.manifest(folder, f"{host}-extension.json")
        if name := text_of(manifest.get("name")):
            rules = texts(dig(switches, name, "overrides"))
            met = [r for r in rules if fnmatchcase(here, r.removeprefix("!").replace("[", "[[]"))]
            if not (met and met[-1].startswith("!")):
                yield folder, manifest


HOST = Gemini()
