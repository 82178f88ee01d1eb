"""Claude Code, by its documentation."""

import os
import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from os.path import join
from typing import Any

from .._discovery.roster import Offer, skipped
from .._discovery.scan import Layout, Survey, is_within, upwards
from .._discovery.skill_file import Entry
from .._documents import dig, listed, table, texts
from .._models import Skill
from .base import Host

MANAGED = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}.get(sys.platform, "/etc/claude-code")
_PROJECT_SETTINGS = ("settings.json", "settings.local.json")


class Claude(Host):
    name = "claude"
    title = "Claude Code"
    event = "UserPromptSubmit"
    home_variable = "CLAUDE_CONFIG_DIR"
    hooks_file = "settings.json"
    approval = "Start a new session. Claude Code runs hooks once you have trusted the folder."

    def how_to_load(self, skill: Skill) -> str:
        return f'call the Skill tool with "{skill.name}"'

    def variable_files(self, cwd: str) -> list[str]:
        folders = [*upwards(cwd), os.environ.get("CLAUDE_PROJECT_DIR") or cwd]
        return [join(folder, ".claude", name) for folder in folders for name in _PROJECT_SETTINGS]

    def hooks_switched_off(self, settings: dict[str, Any]) -> str | None:
        return "disableAllHooks is true" if settings.get("disableAllHooks") is True else None

    def offers(self, survey: Survey) -> Iterator[Offer]:
        home = self.home(survey.variable)
        folders = [*survey.project_folders(), *texts(survey.variable("CLAUDE_PROJECT_DIR"))]
        projects = [join(folder, ".claude") for folder in dict.fromkeys(folders)]
        layers = [
            survey.document(home, "settings.json"),
            *(survey.document(at, name) for at in projects[::-1] for name in _PROJECT_SETTINGS),
            survey.document(MANAGED, "managed-settings.json"),
        ]
        overrides = _merged(layers, "skillOverrides")
        denied = [rule for layer in layers for rule in texts(dig(layer, "permissions", "deny"))]

        def offer(entry: Entry, name: str, override: object = None) -> Offer:
            return Offer(entry, name, _refusal(entry, name, override, denied))

        places = [join(MANAGED, ".claude"), home, *projects]
        for place in places:
            for entry in survey.entries(join(place, "skills"), Layout.FLAT):
                name = entry.folder_name
                yield self._skipped(entry) or offer(entry, name, overrides.get(name))
        for place in places:
            for entry, name in _commands(survey, place):
                yield skipped(entry, []) or offer(entry, name, overrides.get(name))
        for plugin, place in _plugins(survey, home, _merged(layers, "enabledPlugins")):
            for entry in survey.entries(join(place, "skills"), Layout.FLAT):
                yield self._skipped(entry) or offer(entry, f"{plugin}:{entry.name}")
            for entry, name in _commands(survey, place):
                yield skipped(entry, []) or offer(entry, f"{plugin}:{name}")

    def _skipped(self, entry: Entry) -> Offer | None:
        return skipped(entry, ["misnamed", "nested", "folderless"], self.title)


def _merged(layers: list[dict[str, Any]], key: str) -> dict[str, Any]:
    return {name: value for layer in layers for name, value in table(layer.get(key)).items()}


def _commands(survey: Survey, place: str) -> Iterator[tuple[Entry, str]]:
    folder = join(place, "commands")
    for entry in survey.entries(folder, Layout.LOOSE):
        yield entry, os.path.relpath(entry.path, folder).removesuffix(".md").replace(os.sep, ":")


def _plugins(survey: Survey, home: str, enabled: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The name and folder of each plugin that is on here."""
    installed = survey.document(home, "plugins", "installed_plugins.json")
    for key, installs in table(installed.get("plugins", installed)).items():
        for install in listed(installs) if enabled.get(key) is True else []:
            projects = texts(dig(install, "projectPath"))
            if all(is_within(survey.cwd, os.path.realpath(project)) for project in projects):
                for place in texts(dig(install, "installPath")):
                    yield key.partition("@")[0], join(home, place)


def _refusal(entry: Entry, name: str, override: object, denied: list[str]) -> str | None:
    switch = entry.conditions.get("disable-model-invocation", ("",))[0]
    if switch.lower() in ("true", "yes", "on", "1"):
        return "it sets disable-model-invocation"
    if override in ("off", "user-invocable-only"):
        return f"skillOverrides sets it to {override}"
    if "paths" in entry.conditions:
        return "it sets paths, and a hook can't see whether they have been touched"
    for rule in denied:
        found = re.fullmatch(r"Skill(?:\((.*)\))?", rule)
        glob = found and (found[1] or "*")
        # A last ` *` or `:*` stands for any arguments.
        if glob and (fnmatchcase(name, glob) or glob in (f"{name} *", f"{name}:*")):
            return f"permissions.deny holds {rule}"
    return None
