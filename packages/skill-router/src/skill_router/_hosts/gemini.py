"""Gemini CLI."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from os.path import join
from typing import Any

from .._discovery.roster import Offer, skipped
from .._discovery.scan import Layout, Survey, is_within, upwards
from .._documents import dig, texts
from .._models import Skill
from .._settings import whole_path
from .base import Host

SYSTEM_SETTINGS = {
    "darwin": "/Library/Application Support/GeminiCli/settings.json",
    "win32": r"C:\ProgramData\gemini-cli\settings.json",
}.get(sys.platform, "/etc/gemini-cli/settings.json")
_SKIPS = ("misnamed", "hidden", "nested", "padded", "no-front-matter", "no-name", "no-description")


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    event = "BeforeAgent"
    home_variable = "GEMINI_CLI_HOME"
    hooks_file = "settings.json"
    approval = (
        "Start a new session. Gemini CLI runs the hook unless hooksConfig.enabled is false, and "
        "asks you to approve each activate_skill; with -p, pass --allowed-tools activate_skill."
    )

    def home(self, variable: Callable[[str], str | None] = os.environ.get) -> str:
        return join(whole_path(variable(self.home_variable) or "~"), ".gemini")

    def how_to_load(self, skill: Skill) -> str:
        return f'call activate_skill with the name "{skill.name}"'

    def variable_files(self, cwd: str) -> list[str]:
        return [join(at, *name) for at in upwards(cwd) for name in ([".env"], [".gemini", ".env"])]

    def hooks_switched_off(self, settings: dict[str, Any]) -> str | None:
        is_off = dig(settings, "hooksConfig", "enabled") is False
        return "hooksConfig.enabled is false" if is_off else None

    def hook_entry(self, program: str, seconds: int) -> dict[str, Any]:
        return super().hook_entry(program, seconds * 1000)

    def command(self, program: str) -> str:
        if os.name != "nt":
            return super().command(program)
        quoted = program.replace("'", "''")
        return f"try {{ & '{quoted}' {self.name} }} catch {{}}; exit 0"

    def offers(self, survey: Survey) -> Iterator[Offer]:
        home = self.home(survey.variable)
        workspace = [join(survey.cwd, ".agents"), join(survey.cwd, ".gemini")]
        if _is_distrusted(survey, home):
            workspace = []
        layers = [
            *(survey.document(place, "settings.json") for place in (home, *workspace[1:])),
            survey.document(survey.variable("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or SYSTEM_SETTINGS),
        ]
        disabled = {name.lower() for at in layers for name in texts(dig(at, "skills", "disabled"))}
        switches = [on for at in layers if (on := dig(at, "skills", "enabled")) is not None]
        all_off = switches[-1:] == [False]
        user = [join(os.path.dirname(home), ".agents"), home]
        folders = [join(at, "skills") for at in (*workspace, *user, *_extensions(survey, home))]
        for folder in (*folders, *_built_in(survey)):
            for entry in survey.entries(folder, Layout.FLAT):
                name = re.sub(r'[:\\/<>*?"|]', "-", entry.name)
                is_off = all_off or name.lower() in disabled
                refusal = "settings.json disables it" if is_off else None
                yield skipped(entry, _SKIPS, self.title) or Offer(entry, name, refusal)


def _is_distrusted(survey: Survey, home: str) -> bool:
    """Gemini CLI asks about a new folder before its first turn, so no answer is not a no."""
    if word := survey.variable("GEMINI_CLI_TRUST_WORKSPACE"):
        return word == "false"
    levels = survey.document(home, "trustedFolders.json")
    for path in sorted(levels, key=len, reverse=True):
        folder = os.path.dirname(path) if levels[path] == "TRUST_PARENT" else path
        if is_within(survey.cwd, os.path.realpath(folder)):
            return bool(levels[path] == "DO_NOT_TRUST")
    return False


def _extensions(survey: Survey, home: str) -> Iterator[str]:
    """The folder of each extension that is on here."""
    switches = survey.document(home, "extensions", "extension-enablement.json")
    here = "/" + survey.cwd.replace("\\", "/").strip("/") + "/"
    for folder in survey.subfolders(join(home, "extensions")):
        install = survey.document(folder, ".gemini-extension-install.json")
        if install.get("type") == "link":
            folder = join(folder, *texts(install.get("source")))
        for name in texts(survey.document(folder, "gemini-extension.json").get("name")):
            rules = texts(dig(switches, name, "overrides"))
            met = [r for r in rules if fnmatchcase(here, r.removeprefix("!").replace("[", "[[]"))]
            if not (met and met[-1].startswith("!")):
                yield folder


def _built_in(survey: Survey) -> list[str]:
    """They lie beside the script that the `gemini` command links to."""
    commands = (join(at, "gemini") for at in survey.variable("PATH").split(os.pathsep))
    command = next(filter(survey.exists, filter(os.path.isabs, commands)), None)
    return [join(os.path.dirname(os.path.realpath(command)), "builtin")] if command else []
