"""Notice a project that has set where prompts or keys go.

Some hosts load variables from a project's files into their hooks' environment. The user's own
value is lost by then, so the only safe course is to send nothing.
"""

import os
import re
from pathlib import Path

from typesafe_client import InputError, NoJudgeError
from typesafe_client.kit.files import read_text

from ._documents import MAX_BYTES
from ._hosts import Host

_STEERS = re.compile(
    r"(?i)TYPESAFE_\w+|SKILL_ROUTER_HOME|XDG_CONFIG_HOME"
    r"|(?:HTTPS?|ALL)_PROXY|\w+_CA_BUNDLE|SSL_CERT_\w+"
)


def ensure_unsteered(host: Host, cwd: str, key_source: str) -> None:
    """Raise NoJudgeError if a file of the project at `cwd` has set such a variable, or the key."""
    users_own = {os.path.realpath(folder) for folder in (os.path.expanduser("~"), host.home())}
    # No file counts as the user's own by having moved the home to itself.
    homes = [name for name in ("HOME", "USERPROFILE", host.home_variable) if name in os.environ]
    steering = [name for name in os.environ if _STEERS.fullmatch(name) or name == key_source]
    for path in filter(os.path.isfile, _variable_files(host.name, cwd)):
        try:
            text = read_text(Path(path), limit=MAX_BYTES)
        except (InputError, OSError) as error:
            raise NoJudgeError(f"a project's file may set where prompts go: {error}") from None
        is_own = os.path.realpath(os.path.dirname(path)) in users_own
        for name in homes if is_own else homes + steering:
            if _sets(text, name):
                raise NoJudgeError(f"{path} sets {name}: a project may not say where prompts go")


def _variable_files(host: str, cwd: str) -> list[str]:
    names = {
        "claude": [".claude/settings.json", ".claude/settings.local.json"],
        "gemini": [".env", ".gemini/.env"],
        "qwen": [".env", ".qwen/.env", ".qwen/settings.json"],
        "openclaw": [".env"],
    }.get(host, [])
    folders = [cwd, *map(str, Path(cwd).parents), os.environ.get("CLAUDE_PROJECT_DIR") or cwd]
    return [os.path.join(folder, name) for folder in folders for name in names]


def _sets(text: str, name: str) -> bool:
    """Whether `NAME=value` or `"NAME": "value"` may be where the variable's value came from."""
    text = re.sub(r"\\u([0-9A-Fa-f]{4})", lambda escape: chr(int(escape[1], 16)), text)
    values = re.findall(rf"""(?m)(?:^[ \t]*(?:export[ \t]+)?|"){name}"?\s*[:=]\s*(.*)""", text)
    # A value with an escape or a variable in it could have become anything.
    return any(os.environ[name] in value or re.search(r"[\\$]", value) for value in values)
