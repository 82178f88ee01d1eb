"""The models that can write examples: three agents run headless, and the chat backend.

Skills are other people's text, so an agent is given no tools, MCP servers, skills or hooks.
"""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

from typesafe_client.kit.consent import chosen_client

from .._hosts import HOSTS
from .._settings import APP, Settings
from .headless import SECONDS, AgentError, Headless, find_program

Ask = Callable[[str], str]  # from a prompt to the reply; raises TypeSafeError

# In place of an agent's own, which takes thousands of tokens to describe tools.
_SYSTEM_PROMPT = "You write example data, in exactly the format that is asked for."


class Teacher(Protocol):
    """A model that can be asked for text."""

    name: str
    batch_size: int  # skills in a request
    at_once: int  # requests

    @property
    def destination(self) -> str:
        """Where the text goes, in words for the user."""

    def session(self) -> AbstractContextManager[Ask]:
        """Get ready to be asked. Raises TypeSafeError."""


class Chat:
    """The chat backend. It is often a small local model, with a short context."""

    name, batch_size, at_once = "chat", 3, 2

    def __init__(self, model: str | None, settings: Settings) -> None:
        self._client = chosen_client(APP, backend="chat", model=model, routes=settings.routes)

    @property
    def destination(self) -> str:
        return f"the model {self._client.endpoint.model} at {self._client.endpoint.base_url}"

    @contextmanager
    def session(self) -> Iterator[Ask]:
        yield lambda prompt: self._client.complete(prompt, deadline=SECONDS)


class _Agent(ABC):
    """An agent's command, which reads the prompt on standard input and prints the reply."""

    name: str
    batch_size, at_once = 10, 4

    def __init__(self, model: str | None) -> None:
        self._program = find_program(self.name)
        self._model = ["--model", model] if model else []

    @property
    def destination(self) -> str:
        return f"the model that {HOSTS[self.name].title} ({self._program}) is set up to use"

    @contextmanager
    def session(self) -> Iterator[Ask]:
        with Headless(self._program) as agent:
            arguments = [*self._set_up(agent), *self._model]
            yield lambda prompt: agent.run(arguments, prompt)

    @abstractmethod
    def _set_up(self, agent: Headless) -> list[str]:
        """Write the files and set the variables that it needs, and return its arguments."""


class _Claude(_Agent):
    name = "claude"

    def _set_up(self, agent: Headless) -> list[str]:
        agent.env["CLAUDE_CODE_SAFE_MODE"] = "1"  # No CLAUDE.md or plugins either.
        return [
            *("-p", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"),
            *("--settings", agent.write("settings.json", json.dumps({"disableAllHooks": True}))),
            *("--system-prompt", _SYSTEM_PROMPT, "--no-session-persistence"),
        ]


class _Codex(_Agent):
    """Codex has no one switch for its tools. Features, servers and the model each bring some."""

    name = "codex"
    _FEATURES = (
        *("shell_tool", "unified_exec", "shell_snapshot", "code_mode", "code_mode_only"),
        *("hooks", "plugins", "apps", "tool_suggest", "memories", "goals", "sleep_tool"),
        *("multi_agent", "multi_agent_v2", "view_image", "image_generation", "browser_use"),
        *("computer_use", "request_permissions_tool", "standalone_web_search", "token_budget"),
        *("context_management", "current_time_reminder", "deferred_executor"),
        "unbounded_connection_retries",  # No tool, but with no network it would never give up.
    )
    _SWITCHES = (
        *(f"features.{feature}" for feature in _FEATURES),
        *("tools.experimental_request_user_input.enabled", "tools.update_plan.enabled"),
        *("agents.enabled", "skills.include_instructions"),
        *("include_environment_context", "include_permissions_instructions"),
    )

    def _set_up(self, agent: Headless) -> list[str]:
        off = [word for switch in self._SWITCHES for word in ("-c", f"{switch}=false")]
        try:
            listed = agent.run([*off, "mcp", "list", "--json"])
            servers = [server["name"] for server in json.loads(listed)]
            models = json.loads(agent.run(["debug", "models"]))["models"]
            catalog = json.dumps({"models": [model | _NO_TOOLS for model in models]})
        except (AgentError, ValueError, LookupError, TypeError) as error:
            raise AgentError(
                f"Codex's tools can't be switched off, so it may need an upgrade ({error})"
            ) from None
        settings = [
            "mcp_servers={" + ",".join(f"'{name}'={{enabled=false}}" for name in servers) + "}",
            f"model_catalog_json={agent.write('models.json', catalog)}",
            f"model_instructions_file={agent.write('instructions.md', _SYSTEM_PROMPT)}",
            *("web_search=disabled", "project_doc_max_bytes=0", "notify=[]"),
        ]
        return [
            *("exec", "--skip-git-repo-check", "--ephemeral", "--sandbox", "read-only", *off),
            *(word for setting in settings for word in ("-c", setting)),
        ]


_NO_TOOLS: dict[str, object] = {  # in a model's entry of Codex's catalog
    "tool_mode": None,
    "apply_patch_tool_type": None,
    "multi_agent_version": None,
    "supports_search_tool": False,
    "experimental_supported_tools": [],
}


class _Gemini(_Agent):
    name = "gemini"

    def _set_up(self, agent: Headless) -> list[str]:
        # Only a project's settings outrank the user's, and only in a folder that is trusted.
        settings = {
            "tools": {"core": [], "discoveryCommand": ""},
            "hooksConfig": {"enabled": False},
            "skills": {"enabled": False},
            "experimental": {"enableAgents": False},
            "context": {"includeDirectoryTree": False, "memoryBoundaryMarkers": []},
        }
        agent.write(os.path.join(agent.cwd, ".gemini", "settings.json"), json.dumps(settings))
        agent.env |= {
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",  # One process, which we can stop.
            "GEMINI_SYSTEM_MD": agent.write("system.md", _SYSTEM_PROMPT),
        }
        # An empty list would allow every server, so it names one that no one has.
        return ["--extensions", "none", "--allowed-mcp-server-names", "no-such-server"]


_AGENTS: dict[str, Callable[[str | None], Teacher]] = {
    "claude": _Claude,
    "codex": _Codex,
    "gemini": _Gemini,
}
TEACHERS = (*_AGENTS, Chat.name)


def find_teacher(name: str, model: str | None, settings: Settings) -> Teacher:
    """One of TEACHERS, which uses `model` or else its own default. Raises TypeSafeError."""
    return Chat(model, settings) if name == Chat.name else _AGENTS[name](model)
