"""GitHub Copilot CLI."""

import json
import os
import re
from collections.abc import Iterator
from os.path import join
from typing import Any

from typesafe_client.kit.nested import dig

from .._discovery import Found, Layout, ListedSkill, Scan
from .._documents import listed, table, text_of, texts
from .._settings import whole_path
from .base import Host, Turn, powershell_command, sh_command
from .claude_plugins import commands, marketplace_entry
from .transcript import Event, Kind

_MANIFEST_FOLDERS = (".plugin", "", ".github/plugin", ".claude-plugin")


class Copilot(Host):
    name = "copilot"
    title = "Copilot CLI"
    home_variable = "COPILOT_HOME"
    home_folder = "~/.copilot"
    loading = 'call the skill tool with "{name}"'
    skips = (
        *("misnamed", "hidden", "inner", "preamble", "unclosed", "no-front-matter"),
        *("loose-yaml", "long-name", "long-description"),
    )
    hides = ("manual",)
    reads_claude_folders = True
    dialect = "JSON5"
    ignores_malformed_settings = True
    event = None
    skill_marks = (b'"skill.invoked"', b'"system.message"')
    compaction_mark = b'"session.compaction_complete"'

    def find_skills(self, scan: Scan) -> Iterator[Found]:
        home = self.home()
        # config.json holds what it has installed, and held the settings in older releases.
        settings = self.settings(scan, home, "config.json") | self.settings(
            scan, home, "settings.json"
        )
        projects = scan.project_folders()
        folders = [
            *(
                join(at, dot, "skills")
                for at in projects
                for dot in (".github", ".agents", ".claude")
            ),
            join(home, "skills"),
            "~/.agents/skills",
            *_plugin_folders(scan, settings),
            *texts(scan.variable("COPILOT_SKILLS_DIRS").split(",")),
            *texts(settings.get("skillDirectories")),
        ]
        named = [
            (file, file.name.replace(" ", "-"))
            for folder in folders
            for file in scan.skill_files(whole_path(folder, scan.cwd), Layout.DEEP)
        ]
        for at in projects:
            named += commands(scan, join(at, ".claude", "commands"))
        disabled = texts(settings.get("disabledSkills"))
        for file, name in named:
            why = "disabledSkills names it" if name in disabled else None
            if not re.fullmatch(r"[\w:.-]+", name, re.ASCII):
                why = "its name holds a sign or an accent, so Copilot CLI skips it"
            yield self.found(file, name, why)

    def read_turn(self, payload: dict[str, Any]) -> Turn:
        session = os.path.basename(text_of(payload.get("sessionId")))
        transcript = join(self.home(), "session-state", session, "events.jsonl")
        return super().read_turn(payload | {"session_id": session, "transcript_path": transcript})

    def events(self, row: dict[str, Any]) -> Iterator[Event]:
        if row.get("agentId"):  # A subagent's.
            return
        if row.get("type") == "skill.invoked":
            yield Event(Kind.LOAD, text_of(dig(row, "data", "name")))
        elif row.get("type") == "system.message":
            prompt = text_of(dig(row, "data", "content"))
            if found := re.search(r"(?s)<available_skills>\n(.*?)</available_skills>", prompt):
                yield Event(Kind.LISTING, found[1], _entries(found[1]))

    def reply(self, hint: str) -> dict[str, Any]:
        return {"additionalContext": hint}

    def hook_files(self, program: str, seconds: int) -> dict[str, str]:
        hook = {
            "type": "command",
            "bash": sh_command(program, self.name),
            "powershell": powershell_command(program, self.name),
            "timeoutSec": seconds,
        }
        content = {"version": 1, "hooks": {"userPromptSubmitted": [hook]}}
        return {"hooks/skill-router.json": json.dumps(content, indent=2) + "\n"}


def _plugin_folders(scan: Scan, settings: dict[str, Any]) -> Iterator[str]:
    """Each enabled plugin's folders of skills."""
    enabled = table(settings.get("enabledPlugins"))
    roots: list[str] = []
    for plugin in map(table, listed(settings.get("installedPlugins"))):
        if enabled.get(f"{plugin.get('name')}@{plugin.get('marketplace')}", plugin.get("enabled")):
            roots += texts(plugin.get("cache_path"))
    for key in (key for key, is_on in enabled.items() if is_on is True):
        name, _, market = key.partition("@")  # A marketplace that is a local folder is read live.
        for folder in texts(dig(settings, "extraKnownMarketplaces", market, "source", "path")):
            sources = texts(marketplace_entry(scan, folder, name).get("source"))
            roots += [whole_path(source, folder) for source in sources]
    for root in roots:
        manifests = (scan.manifest(root, folder, "plugin.json") for folder in _MANIFEST_FOLDERS)
        named = texts(dig(next(filter(None, manifests), None), "skills"))
        yield from (whole_path(path, root) for path in named or ["skills"])


def _entries(text: str) -> tuple[ListedSkill, ...]:
    """Those that did not fit in the list follow it, by name alone."""
    described = re.findall(r"(?s)<name>(.*?)</name>\s*<description>(.*?)</description>", text)
    rest = text.partition("Additional skills available (invoke by name):")[2].split(",")
    return (*map(ListedSkill._make, [(*e, "") for e in described]), *map(ListedSkill, texts(rest)))


HOST = Copilot()
