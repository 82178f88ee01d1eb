"""OpenCode."""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from os.path import join
from typing import Any

from typesafe_client.kit.nested import dig

from .._discovery import Found, Layout, Scan
from .._documents import merged, texts
from .._settings import whole_path
from .base import PluginHost

_CONFIG_FILES = ("opencode.json", "opencode.jsonc")


class OpenCode(PluginHost):
    name = "opencode"
    title = "OpenCode"
    home_variable = "XDG_CONFIG_HOME"
    loading = 'call the skill tool with the name "{name}"'
    skips = ("misnamed", "preamble", "no-front-matter", "broken-yaml", "no-name", "no-description")
    reads_claude_folders = True
    dialect = "JSON5"
    settings_file = "opencode.json"
    plugin_file = "plugins/skill-router.js"

    def home(self) -> str:
        return join(whole_path(os.environ.get(self.home_variable) or "~/.config"), "opencode")

    def find_skills(self, scan: Scan) -> Iterator[Found]:
        projects = scan.project_folders()[::-1]
        # As it reads them: the weakest first.
        own = [
            self.home(),
            *(join(folder, ".opencode") for folder in (*projects, whole_path("~"))),
            *texts(scan.variable("OPENCODE_CONFIG_DIR")),
        ]
        files = [
            join(self.home(), "config.json"),
            *(join(self.home(), name) for name in _CONFIG_FILES),
            *texts(scan.variable("OPENCODE_CONFIG")),
            *(join(folder, name) for folder in (*projects, *own[1:]) for name in _CONFIG_FILES),
        ]
        config = merged([self.settings(scan, file) for file in files])
        extra = [whole_path(path, scan.cwd) for path in texts(dig(config, "skills", "paths"))]
        strict = [*(join(place, name) for place in own for name in ("skill", "skills")), *extra]
        shared = [
            join(folder, dot, "skills")
            for folder in (whole_path("~"), *projects)
            for dot in _shared_folders(scan)
        ]
        for folder in reversed([*shared, *strict]):
            for file in scan.skill_files(folder, Layout.DEEP):
                if folder in strict and (quirk := file.first_quirk(["hidden"])):
                    yield Found(file, file.name, f"{quirk}, so OpenCode skips it", shadows=False)
                else:
                    yield self.found(file, file.name, _denial(config, file.name))


def _shared_folders(scan: Scan) -> list[str]:
    """The other agents' folders that it reads."""

    def is_off(*switches: str) -> bool:
        values = (scan.variable(f"OPENCODE_DISABLE_{switch}") for switch in switches)
        return any(value.lower() in ("1", "true") for value in values)

    if is_off("EXTERNAL_SKILLS"):
        return []
    return [".agents"] if is_off("CLAUDE_CODE", "CLAUDE_CODE_SKILLS") else [".claude", ".agents"]


def _denial(config: dict[str, Any], name: str) -> str | None:
    """Each level of `permission` is an action, or a table of globs whose last match holds."""

    def rules(value: object) -> dict[str, Any]:
        return value if isinstance(value, dict) else {"*": value}

    action = "deny" if dig(config, "tools", "skill") is False else None
    for tool, by_name in rules(config.get("permission")).items():
        for glob, chosen in rules(by_name).items():
            if chosen and fnmatchcase("skill", tool) and fnmatchcase(name, glob):
                action = chosen
    return "its permission in opencode.json is deny" if action == "deny" else None


HOST = OpenCode()
