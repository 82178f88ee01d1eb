"""Notice a project that has set where prompts or keys go.

Some hosts load variables from a project's files into their hooks' environment. The user's own
value is lost by then, so the only safe course is to send nothing.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from typesafe_client import InputError, NoJudgeError
from typesafe_client.kit.files import read_text

from ._documents import MAX_BYTES

_STEERS = re.compile(
    r"(?i)TYPESAFE_\w+|SKILL_ROUTER_HOME|OPENROUTER_API_KEY|AI_GATEWAY_API_KEY|XDG_CONFIG_HOME"
    r"|HOME|(?:HTTPS?|ALL)_PROXY|\w+_CA_BUNDLE|SSL_CERT_\w+"
)


def ensure_unsteered(files: Iterable[str], users_own: Iterable[str]) -> None:
    """Raise NoJudgeError if one of `files` set such a variable, unless it lies in `users_own`."""
    own = set(map(os.path.realpath, users_own))
    names = [name for name in os.environ if _STEERS.fullmatch(name)]
    for path in files:
        if os.path.realpath(os.path.dirname(path)) in own or not os.path.isfile(path):
            continue
        try:
            text = read_text(Path(path), limit=MAX_BYTES)
        except (InputError, OSError) as error:
            raise NoJudgeError(f"a project's file may set where prompts go: {error}") from None
        for name in names:
            if _sets(text, name):
                raise NoJudgeError(
                    f"{path} sets {name}, and a project may not say where prompts go"
                )


def _sets(text: str, name: str) -> bool:
    """Whether `NAME=value` or `"NAME": "value"` may be where the variable's value came from."""
    text = re.sub(r"\\u([0-9A-Fa-f]{4})", lambda escape: chr(int(escape[1], 16)), text)
    values = re.findall(rf"""(?m)(?:^[ \t]*(?:export[ \t]+)?|"){name}"?\s*[:=]\s*(.*)""", text)
    # A value with an escape or a variable in it could have become anything.
    return any(os.environ[name] in value or re.search(r"[\\$]", value) for value in values)
