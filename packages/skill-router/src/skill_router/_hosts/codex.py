"""Codex CLI."""

import os
import re
from collections.abc import Iterator
from os.path import join
from typing import Any

from .._discovery.roster import Offer, skipped
from .._discovery.scan import Layout, Survey
from .._discovery.skill_file import Entry
from .._documents import dig, listed, table, texts
from .._hint import by_reading
from .._models import Skill
from .._settings import whole_path
from .base import Host

SYSTEM = "/etc/codex/skills"
_SKIPS = (
    *("misnamed", "hidden", "deep", "link", "bom", "padded"),
    *("no-front-matter", "long-name", "no-description"),
)


class Codex(Host):
    name = "codex"
    title = "Codex"
    event = "UserPromptSubmit"
    home_variable = "CODEX_HOME"
    hooks_file = "hooks.json"
    approval = "Start Codex and approve the hook in /hooks. Until then, Codex skips it silently."

    def how_to_load(self, skill: Skill) -> str:
        return by_reading(skill)

    def offers(self, survey: Survey) -> Iterator[Offer]:
        home = self.home(survey.variable)
        config = survey.document(home, "config.toml")
        switches = _switches(config, home)
        own = [
            *(join(at, dot) for at in survey.project_folders() for dot in (".agents", ".codex")),
            join(whole_path("~"), ".agents"),
            home,
        ]
        places = [
            *(("", join(place, "skills")) for place in own),
            ("", join(home, "skills", ".system")),
            ("", SYSTEM),
            *_plugins(survey, home, config),
        ]
        for prefix, folder in places:
            for entry in survey.entries(folder, Layout.DEEP):
                name = prefix + entry.name
                # Codex lists both skills of one name, so one that is off hides no other.
                yield skipped(entry, _SKIPS, self.title) or Offer(
                    entry, name, _refusal(survey, entry, name, switches), claims_name=False
                )


def _switches(config: dict[str, Any], home: str) -> dict[str, bool]:
    """Whether a skill is on, by its name or its real path. The last word on one holds."""
    switches = {}
    for rule in listed(dig(config, "skills", "config")):
        paths = (os.path.realpath(whole_path(path, home)) for path in texts(dig(rule, "path")))
        for key in (*paths, *texts(dig(rule, "name"))):
            switches[key] = rule.get("enabled") is not False
    return switches


def _plugins(survey: Survey, home: str, config: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key, plugin in table(config.get("plugins")).items():
        name, _, market = key.partition("@")
        versions = survey.subfolders(join(home, "plugins", "cache", market, name))
        if versions and dig(plugin, "enabled") is not False:
            newest = max(versions, key=lambda path: [*map(int, re.findall(r"\d+", path))])
            yield f"{name}:", join(newest, "skills")


def _refusal(survey: Survey, entry: Entry, name: str, switches: dict[str, bool]) -> str | None:
    if switches and False in (switches.get(name), switches.get(os.path.realpath(entry.path))):
        return "config.toml sets enabled = false for it"
    # The search watches the skill's folders, so only a file that is there needs a watch.
    sidecar = join(os.path.dirname(entry.path), "agents", "openai.yaml")
    policy = survey.document(sidecar).get("policy") if os.path.exists(sidecar) else None
    if str(dig(policy, "allow_implicit_invocation")).lower() == "false":
        return "its agents/openai.yaml sets allow_implicit_invocation: false"
    return None
