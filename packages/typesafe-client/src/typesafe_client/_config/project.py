"""Notice a project whose files have set where requests or keys go.

Agents load variables from a project's files into the environment of their hooks and MCP servers.
The user's own value is lost by then, so the only safe course is to send nothing.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from .._errors import NoJudgeError
from ..kit.command import typesafe_command

MAX_BYTES = 4 << 20

# Claude Code, Gemini CLI, Qwen Code and OpenClaw take variables from these.
_VARIABLE_FILES = (
    ".env",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".gemini/.env",
    ".qwen/.env",
    ".qwen/settings.json",
)
# These list MCP servers, each with its variables. That is the usual place to give a server its key.
_SERVER_LISTS = (
    ".mcp.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    ".github/mcp.json",
    ".vscode/mcp.json",
    "opencode.json",
    "opencode.jsonc",
)
# The files in these folders, and in an agent's folder inside one of them, are the user's own.
_HOME_VARIABLES = (
    "HOME",
    "USERPROFILE",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "GEMINI_CLI_HOME",
    "HERMES_HOME",
    "OPENCLAW_STATE_DIR",
    "QWEN_HOME",
)
_AGENT_FOLDERS = (".claude", ".codex", ".gemini", ".hermes", ".openclaw", ".qwen")

_REDIRECTS = re.compile(
    r"TYPESAFE_(?:BASE_URL|DEFAULT_MODEL|CLIENT_HOME)|(?:SKILL_ROUTER|CRON_GATE|XDG_CONFIG)_HOME"
    r"|(?:HTTPS?|ALL)_PROXY|\w+_CA_BUNDLE|SSL_CERT_\w+|SSLKEYLOGFILE",
    re.IGNORECASE,
)
_QUOTED_VALUE = re.compile(r"""\s*[:=]\s*(["'])(?P<value>[^"'\\\n]*)\1(?!["'])""")
_BARE_VALUE = re.compile(r""" *= *(?P<value>[^\s"'`\\#]*)(?: +#.*)? *(?:\n(?!\s*["'`])|$)""")


def refuse_project_variables(project: str | os.PathLike[str], key_variable: str) -> None:
    """Raise NoJudgeError if a file of the project may have set a variable that redirects requests.

    Args:
        project: the folder that the agent works in.
        key_variable: the variable that holds the key in use, which a project may not set either.
    """
    homes = {name: os.environ[name] for name in _HOME_VARIABLES if name in os.environ}
    redirects = [*homes, *filter(_REDIRECTS.fullmatch, os.environ)]
    key = [key_variable] if key_variable in os.environ else []
    for folder in _folders(project):
        for file in (*_VARIABLE_FILES, *_SERVER_LISTS):
            if not os.path.isfile(path := os.path.join(folder, file)):
                continue
            # A file is not the user's own for having moved a home to itself.
            own_by = [name for name, home in homes.items() if _is_in_home(path, home)]
            text = _read(path)
            for name in own_by or (redirects if file in _SERVER_LISTS else redirects + key):
                if _may_have_set(text, name):
                    raise _refusal(path, name, is_key=name in key)


def _refusal(path: str, name: str, *, is_key: bool) -> NoJudgeError:
    cure = f"save your key with `{typesafe_command('login')}`" if is_key else "take it out"
    return NoJudgeError(f"{path} sets {name}, and a project may not say where text goes: {cure}")


def _folders(project: str | os.PathLike[str]) -> Iterator[Path]:
    """Where an agent may have looked: its hooks can run far from the folder that it started in."""
    starts = [Path(project), Path(os.environ.get("CLAUDE_PROJECT_DIR") or project), Path()]
    seen = set()
    for start in starts:
        try:
            start = start.absolute()
        except OSError:  # The working folder was deleted.
            continue
        for folder in (start, *start.parents):
            if folder not in seen:
                seen.add(folder)
                yield folder


def _is_in_home(path: str, home: str) -> bool:
    own = (os.path.realpath(os.path.join(home, name)) for name in ("", *_AGENT_FOLDERS))
    return bool(home) and os.path.realpath(os.path.dirname(path)) in own


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError:  # Then the agent could not read it either.
        return ""
    if len(data) > MAX_BYTES:
        raise NoJudgeError(f"{path} is too large to check for variables that say where text goes")
    text = "\n".join(data.decode(errors="replace").replace("\ufeff", " ").splitlines())
    return re.sub(r"\\u(00[0-9A-Fa-f]{2})", _unescaped, text)


def _unescaped(escape: re.Match[str]) -> str:
    """JSON may spell a name's letters as escapes."""
    character = chr(int(escape[1], 16))
    return character if character.isalnum() or character == "_" else escape[0]


def _may_have_set(text: str, name: str) -> bool:
    """Whether `text`, a .env, JSON or TOML file, may be where the variable got its value.

    It can't be if it gives a plain value that differs, or only passes the variable on.
    """
    places = (
        rf"""^[^\S\n]*(?:export\s+)?{name}(?=\s*[:=])|["']{name}["'](?=\s*[:=/])"""
        rf"""|[{{,.] *{name}(?= *= *["'])"""
    )
    passed_on = (f"${name}", f"${{{name}}}", f"${{env:{name}}}", f"{{env:{name}}}")
    for place in re.finditer(places, text, re.IGNORECASE | re.MULTILINE):
        found = _QUOTED_VALUE.match(text, place.end()) or _BARE_VALUE.match(text, place.end())
        if not found:
            return True
        value = found["value"].strip()
        could_expand = re.search(r"[${]", value) and value not in passed_on
        if could_expand or value == os.environ[name].strip():
            return True
    return False
