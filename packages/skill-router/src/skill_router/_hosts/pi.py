"""pi. In a turn it lists its own skills, and so those of its packages too."""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from os.path import join
from typing import Any

from typesafe_client.kit.nested import dig

from .._discovery import Found, Layout, ListedSkill, Scan, SkillFile
from .._documents import listed, text_of, texts
from .._settings import whole_path
from .base import PluginHost, Turn


class Pi(PluginHost):
    name = "pi"
    title = "pi"
    home_variable = "PI_CODING_AGENT_DIR"
    home_folder = "~/.pi/agent"
    skips = (
        *("misnamed", "hidden", "inner", "bom", "preamble", "unclosed"),
        *("no-front-matter", "loose-yaml", "no-description"),
    )
    hides = ("manual",)
    ignores_malformed_settings = True
    plugin_file = "extensions/skill-router.js"
    approval = "Start a new session, or type /reload."

    def find_skills(self, scan: Scan) -> Iterator[Found]:
        levels = {join(scan.cwd, ".pi"): scan.project_folders(), self.home(): [whole_path("~")]}
        for place, folders in levels.items():
            entries = texts(self.settings(scan, place, "settings.json").get("skills"))
            rules = [entry for entry in entries if entry[0] in "!+-"]
            paths = [*(entry for entry in entries if entry not in rules), "skills"]
            files = [file for path in paths for file in _files(scan, whole_path(path, place))]
            for folder in folders:
                files += scan.skill_files(join(folder, ".agents", "skills"), Layout.DEEP)
            for file in files:
                is_off = _is_excluded(file.path, rules, place)
                yield self.found(file, file.name, "settings.json excludes it" if is_off else None)

    def read_turn(self, payload: dict[str, Any]) -> Turn:
        turn = super().read_turn(payload)
        if "skills" not in payload:
            return turn
        listing = tuple(
            ListedSkill(*(text_of(dig(skill, key)) for key in ("name", "description", "filePath")))
            for skill in listed(payload["skills"])
            if not dig(skill, "disableModelInvocation")
        )
        return turn._replace(listing=listing)


def _files(scan: Scan, path: str) -> Iterator[SkillFile]:
    """The skills under a folder, where any Markdown file at the top is one; or one such file."""
    yield from scan.skill_files(path, Layout.DEEP)
    for loose in (path, *scan.children(path)):
        if loose.endswith(".md") and os.path.isfile(loose):
            yield scan.skill_file(loose)


def _is_excluded(path: str, rules: list[str], base: str) -> bool:
    """`!glob` excludes, `+path` brings back, and `-path` excludes whatever else is said."""
    forms = [
        form.replace(os.sep, "/")
        for place in (path, os.path.dirname(path))
        for form in (place, place.removeprefix(join(base, "")), os.path.basename(place))
    ]
    signs = {r[0] for r in rules if any(fnmatchcase(f, r[1:].removeprefix("./")) for f in forms)}
    return "-" in signs or signs == {"!"}


HOST = Pi()
