"""Claude Code."""

import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from os.path import join
from typing import Any

from typesafe_client.kit.nested import dig

from .._discovery import Found, Layout, ListedSkill, Scan, SkillFile
from .._documents import merged, message_text, table, text_of, texts
from .base import Host
from .claude_plugins import commands, plugin_skills
from .transcript import Event, Kind

MANAGED = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}.get(sys.platform, "/etc/claude-code")


class Claude(Host):
    name = "claude"
    title = "Claude Code"
    home_variable = "CLAUDE_CONFIG_DIR"
    home_folder = "~/.claude"
    loading = 'call the Skill tool with "{name}"'
    skips = ("misnamed", "nested", "folderless")
    hides = ("manual", "paths")
    ignores_malformed_settings = True
    names_shell = True
    approval = "Start a new session. Claude Code runs hooks once you have trusted the folder."
    transcripts = "projects/**/*.jsonl"
    skill_marks = (b'"skill_listing"', b'"commandName"', b"<command-name>")
    compaction_mark = b'"compact_boundary"'
    bulk_marks = (b'"tool_result"', b'"assistant"', b'"api-request', b'"prompt_snapshot"')
    load_mark = b'"commandName"'

    def find_skills(self, scan: Scan) -> Iterator[Found]:
        home = self.home()
        start = scan.variable("CLAUDE_PROJECT_DIR") or scan.cwd  # A hook's folder follows `cd`.
        repository = scan.repository(start) or start
        layers = [
            self.settings(scan, home, "settings.json"),
            self.settings(scan, start, ".claude", "settings.json"),
            self.settings(scan, repository, ".claude", "settings.local.json"),
            self.settings(scan, start, ".claude", "settings.local.json"),
            self.settings(scan, MANAGED, "managed-settings.json"),
        ]
        settings = merged(layers)
        denied = [rule for layer in layers for rule in texts(dig(layer, "permissions", "deny"))]

        def own(file: SkillFile, name: str) -> Found:
            override = dig(settings, "skillOverrides", name)
            if override in ("off", "user-invocable-only"):
                return self.found(file, name, f"skillOverrides sets it to {override}")
            return self.found(file, name, _denial(name, denied))

        projects = (join(folder, ".claude") for folder in scan.project_folders(start))
        places = [join(MANAGED, ".claude"), home, *projects]
        for place in places:
            for file in scan.skill_files(join(place, "skills"), Layout.FLAT):
                yield own(file, file.folder_name)
        for place in places:
            for file, name in commands(scan, join(place, "commands")):
                yield own(file, name)
        for file, name, why in plugin_skills(scan, home, table(settings.get("enabledPlugins"))):
            yield self.found(file, name, why or _denial(name, denied))

    def events(self, row: dict[str, Any]) -> Iterator[Event]:
        attachment, is_subagents = table(row.get("attachment")), row.get("isSidechain")
        if name := text_of(dig(row, "toolUseResult", "commandName")):
            if dig(row, "toolUseResult", "success") is not False:
                yield Event(Kind.SUBAGENT_LOAD if is_subagents else Kind.LOAD, name)
        elif is_subagents:
            return
        elif attachment.get("type") == "skill_listing":
            kind = Kind.ADDITION if attachment.get("isInitial") is False else Kind.LISTING
            content = text_of(attachment.get("content"))
            yield Event(kind, content, _entries(texts(attachment.get("names")), content))
        elif attachment.get("type") == "hook_additional_context":
            yield from (Event(Kind.CONTEXT, text) for text in texts(attachment.get("content")))
        elif row.get("type") != "user" or row.get("isMeta") or row.get("isCompactSummary"):
            return
        elif text := message_text(dig(row, "message", "content")):
            command = re.search(r"(?m)^<command-name>/?(.*?)</command-name>", text)
            yield Event(Kind.INVOCATION, command[1]) if command else Event(Kind.PROMPT, text)


def _denial(name: str, denied: list[str]) -> str | None:
    for rule in denied:
        found = re.fullmatch(r"Skill(?:\((.*)\))?", rule)
        glob = found and (found[1] or "*")
        # A last ` *` or `:*` stands for any arguments.
        if glob and (fnmatchcase(name, glob) or glob in (f"{name} *", f"{name}:*")):
            return f"permissions.deny holds {rule}"
    return None


def _entries(names: tuple[str, ...], content: str) -> tuple[ListedSkill, ...]:
    """Each is `- name`, perhaps ` (label)`, and `: description` if there was room for it."""
    descriptions = dict.fromkeys(names, "")
    name = None
    for line in content.splitlines():
        head, _, rest = line.removeprefix("- ").partition(": ")
        head = head.partition(" (")[0]
        if line.startswith("- ") and head in descriptions:
            name, descriptions[head] = head, rest
        elif name:
            descriptions[name] += f" {line}"
    return tuple(ListedSkill(*entry) for entry in descriptions.items())


HOST = Claude()
