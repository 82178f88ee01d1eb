"""Parse the YAML, JSON and TOML that other people wrote, within limits."""

import json
import re
from pathlib import Path
from typing import Any

from typesafe_client import InputError
from typesafe_client.kit.files import read_text

MAX_BYTES = 4 << 20
MAX_DEPTH = 32
MAX_ALIASES = 100

_TOO_DEEP = f"its YAML is nested deeper than the limit of {MAX_DEPTH}"
_STRING_OR_COMMENT = r'(?s)("(?:[^"\\]++|\\.)*+"?)|//[^\r\n]*|/\*.*?(?:\*/|\Z)'


def read_document(path: str) -> dict[str, Any]:
    """A settings file, by its extension; empty if there is none. Raises InputError or OSError."""
    try:
        return parse_document(read_text(Path(path), limit=MAX_BYTES), path)
    except (FileNotFoundError, NotADirectoryError):
        return {}


def parse_document(text: str, path: str) -> dict[str, Any]:
    kind = path.rpartition(".")[2]
    try:
        content = _PARSERS[kind](text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid {kind.upper()}: {error}") from None
    if not isinstance(content, dict | None):
        raise InputError(f"{path} does not hold a table of settings")
    return content or {}


def parse_yaml(text: str) -> Any:
    """YAML with every scalar as text, so that `name: 007` and `name: no` stay as written.

    Raises InputError past a limit, and a plain ValueError for bad syntax.
    """
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    depth = aliases = 0
    try:
        # Events come without recursion, so nesting is refused before it can overflow a stack.
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            if depth > MAX_DEPTH:
                raise InputError(_TOO_DEEP)
            if aliases > MAX_ALIASES:
                raise InputError(f"its YAML has more aliases than the limit of {MAX_ALIASES}")
        return yaml.load(text, loader)
    except yaml.YAMLError as error:
        # The error's own text quotes the line, which may hold a key.
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "an unprintable character"
        if "nesting depth" in problem:  # libyaml reads ahead, and met its own limit first.
            raise InputError(_TOO_DEEP) from None
        raise ValueError(f"{problem}, on line {mark.line + 1}" if mark else problem) from None


def blank_comments(text: str) -> str:
    """JSON with spaces in place of the comments that Gemini CLI allows."""
    return re.sub(_STRING_OR_COMMENT, lambda found: found[1] or " " * len(found[0]), text)


def dig(value: Any, *keys: str) -> Any:
    """`value[key][key]...`, or None where the document has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def texts(value: object) -> tuple[str, ...]:
    """The texts in a list, or the one that was written in place of a list."""
    items = value if isinstance(value, list) else [value]
    found = (item.strip() for item in items if isinstance(item, str))
    return tuple(item for item in found if item not in ("", "~", "null"))


def _parse_json(text: str) -> Any:
    bare = blank_comments(text)
    return json.loads(bare) if bare.strip() else None


def _parse_toml(text: str) -> Any:
    import tomllib

    return tomllib.loads(text)


_PARSERS = {"json": _parse_json, "toml": _parse_toml, "yaml": parse_yaml}
