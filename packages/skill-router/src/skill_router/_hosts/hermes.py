"""Hermes Agent."""

import locale
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from os.path import join, realpath
from typing import Any

from typesafe_client import InputError
from typesafe_client.kit.hermes import hermes_home
from typesafe_client.kit.nested import dig

from .._discovery import Found, Layout, Scan, SkillFile
from .._documents import listed, message_text, table, text_of, texts
from .._settings import whole_path
from .base import MAX_INPUT_BYTES, WINDOWS, Host, Turn, sh_command

_AMBIGUOUS = "another skill has its name"
_SYSTEMS = {"macos": "darwin", "windows": "win32"}
# The toolsets that need no key or service, with their tools. Whether Hermes has any other is
# known only inside it.
_PLAIN_TOOLSETS = {
    "terminal": ("terminal", "process"),
    "file": ("read_file", "write_file", "patch", "search_files"),
    "skills": ("skills_list", "skill_view", "skill_manage"),
    "todo": ("todo",),
    "memory": ("memory",),
    "code_execution": ("execute_code",),
    "delegation": ("delegate_task",),
}


class Hermes(Host):
    name = "hermes"
    title = "Hermes"
    home_variable = "HERMES_HOME"
    loading = 'call skill_view(name="{name}")'
    skips = ("misnamed", "venv")
    ignores_malformed_settings = True
    settings_file = "config.yaml"
    event = "pre_llm_call"
    approval = (
        "Start Hermes in a terminal and approve the hook when it asks, or start it once with "
        "--accept-hooks. Until then, Hermes skips it."
    )

    def home(self) -> str:
        return str(hermes_home())

    def find_skills(self, scan: Scan) -> Iterator[Found]:
        home = self.home()
        parent = os.path.dirname(home)
        root = os.path.dirname(parent) if os.path.basename(parent) == "profiles" else home
        scan.watch.add(root, join(root, "active_profile"))
        config = self.settings(scan, home, "config.yaml")
        skills = table(config.get("skills"))
        platform = scan.platform or scan.variable("HERMES_PLATFORM") or "cli"
        disabled = {
            *texts(skills.get("disabled")),
            *texts(dig(skills, "platform_disabled", platform)),
        }
        tools = _sure_tools(config, platform)
        own = ["skills", *texts(skills.get("create_dir")), *texts(skills.get("external_dirs"))]
        folders = [whole_path(_expanded(scan, path), home) for path in own]
        # A project's skill replaces another of its name. Elsewhere, two of a name are both kept.
        for tier in (_project_folders(scan, skills), folders):
            for file, name in _callable_names(scan, tier):
                if disabled & {file.name, file.folder_name}:
                    yield self.found(file, file.name, "config.yaml disables it")
                elif why := _unmet_condition(scan, file, tools):
                    yield self.found(file, file.name, why)._replace(shadows=False)
                else:
                    yield self.found(file, name or file.name, None if name else _AMBIGUOUS)

    def decode(self, data: bytes) -> str:
        try:
            return super().decode(data)
        except InputError:
            if len(data) > MAX_INPUT_BYTES:
                raise
            # Unless its Python is in UTF-8 mode, Hermes writes in the system's encoding.
            return data.decode(locale.getencoding(), "replace")

    def read_turn(self, payload: dict[str, Any]) -> Turn:
        extra = table(payload.get("extra"))
        message = extra.get("user_message")
        turn = {
            "prompt": message_text(message) if isinstance(message, list) else message,
            "platform": extra.get("platform"),
            "loaded": [*_loaded(listed(extra.get("conversation_history")))],
        }
        return super().read_turn(payload | turn)

    def reply(self, hint: str) -> dict[str, Any]:
        return {"context": hint}

    def hook_entry(self, program: str, seconds: int) -> dict[str, Any]:
        return {"command": self.command(program), "timeout": seconds}

    def command(self, program: str) -> str:
        import shlex

        # Hermes splits it as a POSIX shell would, on any system, and runs it without one.
        if WINDOWS:
            return shlex.join([program.replace("\\", "/"), self.name])
        return shlex.join(["/bin/sh", "-c", sh_command(program, self.name)])


def _loaded(history: list[Any]) -> Iterator[str]:
    """The skills that the model has viewed, or the person has invoked."""
    for message in map(table, history):
        if message.get("role") == "user":
            text = message_text(message.get("content"))
            yield from re.findall(r'^\[IMPORTANT: The user has invoked the "(.*?)" skill', text)
        for call in listed(message.get("tool_calls")):
            if dig(call, "function", "name") == "skill_view":
                arguments = text_of(dig(call, "function", "arguments"))
                yield from re.findall(r'"name":\s*"(.*?)"', arguments)


def _project_folders(scan: Scan, skills: dict[str, Any]) -> list[str]:
    """The folders of skills in a repository that the user has trusted. Hermes 0.19 has none."""
    trusted = texts(skills.get("trusted_project_dirs"))
    is_on = trusted and text_of(skills.get("project_discovery")).lower() != "false"
    root = scan.repository(scan.variable("TERMINAL_CWD")) if is_on else None
    roots = {realpath(whole_path(_expanded(scan, path), scan.cwd)) for path in trusted}
    if root and realpath(root) in roots - {realpath(whole_path("~"))}:
        return [join(root, ".hermes", "skills"), join(root, ".agents", "skills")]
    return []


def _callable_names(scan: Scan, folders: list[str]) -> Iterator[tuple[SkillFile, str | None]]:
    """Each file, with a word by which skill_view finds it and no other, if there is one."""
    words = {}
    files = [file for at in dict.fromkeys(folders) for file in scan.skill_files(at, Layout.DEEP)]
    for file in files:
        name = file.folder_name if file.first_quirk(["preamble", "unclosed"]) else file.name
        path = os.path.dirname(file.path)[len(file.root) :].strip(os.sep).replace(os.sep, "/")
        words[file.path] = name, path
    meanings = Counter(word for file in files for word in {*words[file.path], file.folder_name})
    for file in files:
        yield file, next((word for word in words[file.path] if meanings[word] == 1), None)


def _expanded(scan: Scan, path: str) -> str:
    return re.sub(r"\$\{?(\w+)\}?", lambda found: scan.variable(found[1]) or found[0], path)


def _sure_tools(config: dict[str, Any], platform: str) -> set[str]:
    """The names of the toolsets and tools that this Hermes is sure to have."""
    chosen = texts(dig(config, "platform_toolsets", platform))
    has_all = not chosen or any(name.startswith("hermes-") for name in chosen)
    off = texts(dig(config, "agent", "disabled_toolsets"))
    return {
        name
        for toolset, tools in _PLAIN_TOOLSETS.items()
        if (has_all or toolset in chosen) and toolset not in off
        for name in (toolset, *tools)
    }


def _unmet_condition(scan: Scan, file: SkillFile, tools: set[str]) -> str | None:
    def values(*keys: str) -> list[str]:
        written = (
            file.conditions.get(key) or file.conditions.get(f"hermes.{key}", ()) for key in keys
        )
        return [value.lower() for some in written for value in some]

    systems = values("platforms")
    if systems and not any(sys.platform.startswith(_SYSTEMS.get(s, s)) for s in systems):
        return f"it is only for {', '.join(systems)}"
    places = values("environments")
    if places and not any(_is_in(scan, place) for place in places):
        return f"it is only for {', '.join(places)}"
    if lacking := [v for v in values("requires_tools", "requires_toolsets") if v not in tools]:
        return f"it requires {', '.join(lacking)}, which Hermes may not have"
    if rivals := values("fallback_for_tools", "fallback_for_toolsets"):
        return f"it is a fallback for {', '.join(rivals)}, which Hermes may have"
    return None


def _is_in(scan: Scan, environment: str) -> bool:
    match environment:
        case "kanban":
            return any(map(scan.variable, ["HERMES_KANBAN_TASK", "HERMES_KANBAN_BOARD"]))
        case "docker":
            return any(map(scan.exists, ["/.dockerenv", "/run/.containerenv"]))
        case "s6":
            return any(map(scan.exists, ["/run/s6", "/package/admin/s6-overlay"]))
    return True


HOST = Hermes()
