"""OpenClaw."""

import json
import os
import sys
from collections.abc import Iterator
from os.path import join
from typing import Any

from typesafe_client import InputError
from typesafe_client.kit.nested import dig

from .._discovery import Found, Layout, Scan, SkillFile, is_within
from .._documents import listed, merged, table, text_of, texts
from .._settings import whole_path
from .base import PluginHost

_ID = "skill-router"
_MAX_INCLUDES = 10  # one within another
_ON_BY_DEFAULT = {"browser": {"enabled": True, "evaluateEnabled": True}}


class OpenClaw(PluginHost):
    name = "openclaw"
    title = "OpenClaw"
    home_variable = "OPENCLAW_STATE_DIR"
    expands_dollar_names = True
    skips = (
        *("misnamed", "hidden", "inner", "deep", "link", "preamble", "unclosed"),
        *("no-front-matter", "broken-yaml", "no-description"),
    )
    hides = ("manual",)
    dialect = "JSON5"
    settings_file = "openclaw.json"
    plugin_file = f"extensions/{_ID}/index.js"
    approval = "Restart the gateway: openclaw gateway restart."

    def home(self) -> str:
        profile = os.environ.get("OPENCLAW_PROFILE") or "default"
        folder = ".openclaw" if profile == "default" else f".openclaw-{profile}"
        default = join(os.environ.get("OPENCLAW_HOME") or "~", folder)
        return whole_path(os.environ.get(self.home_variable) or default)

    def settings_path(self) -> str:
        return whole_path(os.environ.get("OPENCLAW_CONFIG_PATH") or super().settings_path())

    def find_skills(self, scan: Scan) -> Iterator[Found]:
        for variable in ("OPENCLAW_HOME", "OPENCLAW_PROFILE", "OPENCLAW_CONFIG_PATH"):
            scan.variable(variable)
        config = self._with_includes(scan, {"$include": self.settings_path()}, "", _MAX_INCLUDES)
        name = scan.platform or "main"
        agent = table(dig(config, "agents", "defaults")) | table(_agents(config).get(name))
        only_bundled = texts(dig(config, "skills", "allowBundled"))
        links = [
            os.path.realpath(whole_path(path)) for path in _loading(config, "allowSymlinkTargets")
        ]
        for folder, source in self._folders(scan, config, name, agent):
            inside = [os.path.realpath(folder), *links]
            for file in scan.skill_files(folder, Layout.DEEP):
                why = _unmet_condition(scan, file, config)
                if source == "workspace" and not any(is_within(file.path, at) for at in inside):
                    why = "it is a link that leads out of its folder, so OpenClaw skips it"
                elif source == "bundled" and only_bundled and file.name not in only_bundled:
                    why = "skills.allowBundled does not name it"
                elif "skills" in agent and file.name not in texts(agent["skills"]):
                    why = f"the skills of the agent {name} do not include it"
                yield self.found(file, file.name, why)

    def _folders(
        self, scan: Scan, config: dict[str, Any], name: str, agent: dict[str, Any]
    ) -> Iterator[tuple[str, str]]:
        """Each folder of skills, and whether it is like a "workspace", "managed" or "bundled"."""
        home = self.home()
        configured = text_of(agent.get("workspace")) or scan.variable("OPENCLAW_WORKSPACE_DIR")
        # A turn names its agent and its workspace. A command is run from anywhere.
        workspace = scan.cwd if scan.platform else whole_path(configured or "workspace", home)
        yield join(workspace, "skills"), "workspace"
        yield join(workspace, ".agents", "skills"), "workspace"
        if home == whole_path("~/.openclaw"):
            yield whole_path("~/.agents/skills"), "managed"
        yield join(home, "skills"), "managed"
        yield join(home, "agents", name, "agent", "workshop-skills"), "workspace"
        if package := scan.npm_package("openclaw", "openclaw"):
            yield join(package, "skills"), "bundled"
            everyone = tuple(_agents(config)) or ("main",)
            if (name,) == (texts(dig(agent, "systemAgent", "agentId")) or everyone):
                yield join(package, "custodian-skills"), "bundled"
        yield from ((whole_path(path), "workspace") for path in _loading(config, "extraDirs"))
        yield join(home, "plugin-skills"), "managed"  # It links its plugins' skills here.

    def _with_includes(self, scan: Scan, value: Any, folder: str, depth: int) -> Any:
        """`value`, with the content of the files that any `$include` in it names."""
        if not isinstance(value, dict):
            return value
        layers = []
        for path in (join(folder, path) for path in texts(value.get("$include"))):
            if depth < 0:
                raise InputError(f"{path} is included more than {_MAX_INCLUDES} deep")
            content = self.settings(scan, path)
            layers.append(self._with_includes(scan, content, os.path.dirname(path), depth - 1))
        rest = {key: item for key, item in value.items() if key != "$include"}
        return merged(
            [*layers, {k: self._with_includes(scan, v, folder, depth) for k, v in rest.items()}]
        )

    def hook_files(self, program: str, seconds: int) -> dict[str, str]:
        beside = {
            "package.json": {
                "name": _ID,
                "type": "module",
                "openclaw": {"extensions": ["./index.js"]},
            },
            "openclaw.plugin.json": {
                "id": _ID,
                "activation": {"onStartup": True},
                "configSchema": {"type": "object", "additionalProperties": False},
            },
        }
        return super().hook_files(program, seconds) | {
            f"extensions/{_ID}/{name}": json.dumps(content, indent=2) + "\n"
            for name, content in beside.items()
        }

    def permissions(self, settings: dict[str, Any]) -> dict[tuple[str, ...], Any]:
        entry = {"enabled": True, "hooks": {"allowConversationAccess": True}}
        needed: dict[tuple[str, ...], Any] = {("plugins", "entries", _ID): entry}
        if dig(settings, "plugins", "allow"):  # To start such a list would switch off the others.
            needed["plugins", "allow"] = _ID
        return needed

    def hooks_switched_off(self, settings: dict[str, Any]) -> str | None:
        if dig(settings, "plugins", "enabled") is False:
            return "plugins.enabled is false"
        return "plugins.deny names it" if _ID in texts(dig(settings, "plugins", "deny")) else None


def _agents(config: dict[str, Any]) -> dict[str, Any]:
    """Each agent's settings, by its id. Older releases keep them in a list."""
    older = {text_of(dig(agent, "id")): agent for agent in listed(dig(config, "agents", "list"))}
    return table(dig(config, "agents", "entries")) or older


def _loading(config: dict[str, Any], key: str) -> tuple[str, ...]:
    return texts(dig(config, "skills", "load", key))


def _unmet_condition(scan: Scan, file: SkillFile, config: dict[str, Any]) -> str | None:
    def values(key: str) -> tuple[str, ...]:
        return file.conditions.get(f"openclaw.{key}", ())

    entry = table(dig(config, "skills", "entries", (*values("skillKey"), file.name)[0]))
    if entry.get("enabled") is False:
        return "openclaw.json disables it"
    if values("os") and sys.platform not in values("os"):
        return f"it is only for {', '.join(values('os'))}"
    if values("always") == ("true",):
        return None
    given = {*table(entry.get("env")), *(values("primaryEnv") if entry.get("apiKey") else ())}
    effective = merged([_ON_BY_DEFAULT, config])
    lacking = [
        *(program for program in values("bins") if not scan.which(program)),
        *(() if any(map(scan.which, values("anyBins"))) else values("anyBins")),
        *(name for name in values("env") if name not in given and not scan.has_variable(name)),
        *(key for key in values("config") if dig(effective, *key.split(".")) in (None, False, "")),
    ]
    return f"it requires {', '.join(lacking)}" if lacking else None


HOST = OpenClaw()
