"""Codex CLI."""

import os
import re
from collections.abc import Iterator
from os.path import join
from typing import Any

from typesafe_client.kit.nested import dig

from .._discovery import Found, Layout, ListedSkill, Scan, SkillFile
from .._documents import listed, message_text, table, text_of, texts
from .._settings import whole_path
from .base import Host
from .transcript import Event, Kind

SYSTEM = "/etc/codex/skills"
# Codex cuts its list, without a word, at a budget that grows with the model's context.
_SURELY_WHOLE_CHARS = 7000


class Codex(Host):
    name = "codex"
    title = "Codex"
    home_variable = "CODEX_HOME"
    expands_dollar_names = True
    home_folder = "~/.codex"
    skips = (
        *("misnamed", "hidden", "deep", "link", "bom", "preamble", "unclosed"),
        *("no-front-matter", "long-name", "no-description"),
    )
    settings_file = "hooks.json"
    approval = "Start Codex and approve the hook in /hooks. Until then, Codex skips it silently."
    transcripts = "sessions/**/*.jsonl"
    skill_marks = (b"SKILL.md",)
    compaction_mark = b'"compacted"'
    bulk_marks = (
        *(b'"function_call"', b'"function_call_output"', b'"CommandExecution"', b'"reasoning"'),
        *(b'"custom_tool_call_output"', b'"assistant"', b'"token_count"', b'"session_meta"'),
    )
    load_mark = b"SKILL.md"

    def find_skills(self, scan: Scan) -> Iterator[Found]:
        home = self.home()
        config = self.settings(scan, home, "config.toml")
        switches = _switches(config, home)
        projects = scan.project_folders() if scan.repository() else [scan.cwd]
        own = [
            *(join(folder, dot) for folder in projects for dot in (".agents", ".codex")),
            whole_path("~/.agents"),
            home,
        ]
        places = [
            *(("", join(place, "skills")) for place in own),
            ("", join(home, "skills", ".system")),
            ("", SYSTEM),
            *_plugin_folders(scan, home, config),
        ]
        for prefix, folder in places:
            for file in scan.skill_files(folder, Layout.DEEP):
                name = prefix + file.name
                found = self.found(file, name, _switched_off(scan, file, name, switches))
                # Codex lists both skills of one name, so one that is off hides no other.
                yield found._replace(shadows=False)

    def events(self, row: dict[str, Any]) -> Iterator[Event]:
        payload = table(row.get("payload"))
        match payload.get("type"):
            case "user_message":
                yield Event(Kind.PROMPT, text_of(payload.get("message")))
            case "item_completed" if dig(payload, "item", "type") == "UserMessage":
                yield Event(Kind.PROMPT, message_text(dig(payload, "item", "content")))
            case "function_call" | "custom_tool_call":  # It loads a skill by reading the file.
                command = text_of(payload.get("arguments") or payload.get("input"))
                if "*** Begin Patch" in command:  # To edit a skill is not to load it.
                    return
                for word in re.split(r"""[\s"'`;|&()]+""", command):
                    path = re.sub(r"\\+", "/", word).rstrip("/")
                    if path.endswith("/SKILL.md"):
                        yield Event(Kind.LOAD, path)
            case "message":
                for text in texts([dig(part, "text") for part in listed(payload.get("content"))]):
                    yield from _message_events(payload.get("role"), text)


def _message_events(role: object, text: str) -> Iterator[Event]:
    if role == "user" and (invoked := re.match(r"<skill>\s*<name>(.*?)</name>", text)):
        yield Event(Kind.INVOCATION, invoked[1])
    elif role == "developer" and text.startswith("<skills_instructions>"):
        roots = dict(re.findall(r"(?m)^- `(r\d+)` = `(.*)`$", text))
        skills = []
        for name, description, path in re.findall(r"(?m)^- (.+?): (.*?) ?\(file: (.*)\)$", text):
            root, _, rest = path.partition("/")
            whole = os.path.normpath(join(roots[root], rest) if root in roots else path)
            skills.append(ListedSkill(name, description, whole))
        kind = Kind.LISTING if len(text) < _SURELY_WHOLE_CHARS else Kind.CUT_LISTING
        yield Event(kind, text, tuple(skills))
    elif role == "developer" and not text.startswith("<"):
        yield Event(Kind.CONTEXT, text)


def _switches(config: dict[str, Any], home: str) -> dict[str, bool]:
    """Whether a skill is on, by its name or its real path. The last word on one holds."""
    switches = {}
    for rule in listed(dig(config, "skills", "config")):
        paths = (os.path.realpath(whole_path(path, home)) for path in texts(dig(rule, "path")))
        for key in (*paths, *texts(dig(rule, "name"))):
            switches[key] = rule.get("enabled") is not False
    return switches


def _plugin_folders(scan: Scan, home: str, config: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each enabled plugin's folders of skills, with the prefix of their names."""
    for key, plugin in table(config.get("plugins")).items():
        name, _, market = key.partition("@")
        cache = join(home, "plugins", "cache", market, name)
        versions = list(filter(os.path.isdir, scan.children(cache)))
        if not versions or dig(plugin, "enabled") is False:
            continue
        root = max(versions, key=_version_order)
        manifest = scan.manifest(root, ".codex-plugin", "plugin.json") or scan.manifest(
            root, ".claude-plugin", "plugin.json"
        )
        named = [p for p in texts(manifest.get("skills")) if p.startswith("./") and ".." not in p]
        for path in named or ["skills"]:
            yield f"{text_of(manifest.get('name')) or name}:", whole_path(path, root)


def _version_order(folder: str) -> tuple[bool, list[int]]:
    version = os.path.basename(folder)
    return version == "local", [*map(int, re.findall(r"\d+", version))]


def _switched_off(scan: Scan, file: SkillFile, name: str, switches: dict[str, bool]) -> str | None:
    if switches and False in (switches.get(name), switches.get(os.path.realpath(file.path))):
        return "config.toml sets enabled = false for it"
    # The scan watches the skill's folders, so only a file that is there needs a watch.
    sidecar = join(os.path.dirname(file.path), "agents", "openai.yaml")
    policy = scan.manifest(sidecar).get("policy") if os.path.exists(sidecar) else None
    if str(dig(policy, "allow_implicit_invocation")).lower() == "false":
        return "its agents/openai.yaml sets allow_implicit_invocation: false"
    return None


HOST = Codex()
