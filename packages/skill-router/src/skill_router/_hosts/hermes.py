"""Hermes Agent."""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from .._discovery.roster import Offer, skipped
from .._discovery.scan import Layout, Survey
from .._discovery.skill_file import Entry
from .._documents import dig, texts
from .._models import Skill
from .._settings import whole_path
from .base import Host, Turn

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
    event = "pre_llm_call"
    home_variable = "HERMES_HOME"
    hooks_file = "config.yaml"
    approval = (
        "Start Hermes in a terminal and approve the hook when it asks, or start it once with "
        "--accept-hooks. Until then, Hermes skips it."
    )

    def how_to_load(self, skill: Skill) -> str:
        return f'call skill_view(name="{skill.name}")'

    def read_turn(self, payload: dict[str, Any]) -> Turn:
        message = dig(payload, "extra", "user_message")
        if isinstance(message, list):  # Text and images.
            message = "\n".join(texts([dig(part, "text") for part in message]))
        return Turn(message, "".join(texts(dig(payload, "extra", "platform"))))

    def reply(self, hint: str) -> dict[str, Any]:
        return {"context": hint}

    def hook_entry(self, program: str, seconds: int) -> dict[str, Any]:
        return {"command": self.command(program), "timeout": seconds}

    def command(self, program: str) -> str:
        import shlex

        command = super().command(program)
        return command if os.name == "nt" else shlex.join(["/bin/sh", "-c", command])

    def offers(self, survey: Survey) -> Iterator[Offer]:
        home = self.home(survey.variable)
        config = survey.document(home, "config.yaml")
        platform = survey.platform or survey.variable("HERMES_PLATFORM") or "cli"
        disabled = {
            *texts(dig(config, "skills", "disabled")),
            *texts(dig(config, "skills", "platform_disabled", platform)),
        }
        tools = _sure_tools(config, platform)
        external = (_expanded(survey, at) for at in texts(dig(config, "skills", "external_dirs")))
        found = [
            (entry, os.path.relpath(os.path.dirname(entry.path), folder).replace(os.sep, "/"))
            for folder in dict.fromkeys(whole_path(at, home) for at in ("skills", *external))
            for entry in survey.entries(folder, Layout.DEEP)
        ]
        # skill_view refuses a word that is the name, folder or path of more than one skill.
        meanings = Counter(word for e, path in found for word in {e.name, e.folder_name, path})
        for entry, path in found:
            name = next((word for word in (entry.name, path) if meanings[word] == 1), None)
            if refused := skipped(entry, ["misnamed", "venv"], self.title):
                yield refused
            elif disabled & {entry.name, entry.folder_name}:
                yield Offer(entry, entry.name, "config.yaml disables it")
            elif unmet := _unmet_condition(survey, entry, tools):
                yield Offer(entry, entry.name, unmet, claims_name=False)
            elif name is None:
                yield Offer(entry, entry.name, "another skill has its name", claims_name=False)
            else:
                yield Offer(entry, name)


def _expanded(survey: Survey, path: str) -> str:
    return re.sub(r"\$\{?(\w+)\}?", lambda found: survey.variable(found[1]) or found[0], path)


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


def _unmet_condition(survey: Survey, entry: Entry, tools: set[str]) -> str | None:
    def values(*keys: str) -> list[str]:
        return [value.lower() for key in keys for value in entry.conditions.get(key, ())]

    systems = values("platforms")
    if systems and not any(sys.platform.startswith(_SYSTEMS.get(s, s)) for s in systems):
        return f"it is only for {', '.join(systems)}"
    places = values("environments")
    if places and not any(_is_in(survey, place) for place in places):
        return f"it is only for {', '.join(places)}"
    if lacking := [v for v in values("requires_tools", "requires_toolsets") if v not in tools]:
        return f"it requires {', '.join(lacking)}, which Hermes may not have"
    if rivals := values("fallback_for_tools", "fallback_for_toolsets"):
        return f"it is a fallback for {', '.join(rivals)}, which Hermes may have"
    return None


def _is_in(survey: Survey, environment: str) -> bool:
    match environment:
        case "kanban":
            return any(map(survey.variable, ["HERMES_KANBAN_TASK", "HERMES_KANBAN_BOARD"]))
        case "docker":
            return any(map(survey.exists, ["/.dockerenv", "/run/.containerenv"]))
        case "s6":
            return any(map(survey.exists, ["/run/s6", "/package/admin/s6-overlay"]))
    return True
