"""Parse the YAML, JSON and TOML that other people wrote, and look into it whatever its shape."""

import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal

from typesafe_client import InputError
from typesafe_client.kit.files import read_text
from typesafe_client.kit.nested import dig

MAX_BYTES = 4 << 20
MAX_DEPTH = 32

Dialect = Literal["JSON", "JSONC", "JSON5"]  # JSONC allows comments; JSON5 far more
Place = tuple[str | int, ...]  # keys and indexes, from the top of a document

_TOO_DEEP = f"its YAML is nested deeper than the limit of {MAX_DEPTH}"
_STRING_OR_COMMENT = (
    r"""(?s)("(?:[^"\\]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+')|//[^\r\n]*|/\*.*?(?:\*/|\Z)"""
)


class MalformedError(InputError):
    """A file is not valid in its format, so the program that it is for can't read it either."""

    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"{path} {cause}")
        self.cause = cause


def read_document(path: str, dialect: Dialect) -> dict[str, Any]:
    """A settings file; empty if there is none. Raises InputError or OSError."""
    try:
        return parse_document(read_text(Path(path), limit=MAX_BYTES), path, dialect)
    except (FileNotFoundError, NotADirectoryError):
        return {}


def parse_document(text: str, path: str, dialect: Dialect) -> dict[str, Any]:
    """The table in `text`: TOML or YAML if `path` ends so, else JSON. Raises InputError."""
    kind = {"toml": "TOML", "yaml": "YAML"}.get(path.rpartition(".")[2], dialect)
    try:
        content = _PARSERS[kind](text) if text.strip() else None
    except (InputError, RecursionError):
        raise InputError(f"{path} is nested too deeply") from None
    except ValueError as error:
        raise MalformedError(path, f"is not valid {kind[:4]}: {error}") from None
    if not isinstance(content, dict | None):
        raise MalformedError(path, "does not hold a table of settings")
    return content or {}


def parse_yaml(text: str) -> Any:
    """YAML with every scalar as text, so that `name: 007` and `name: no` stay as written.

    It is built from the parser's events, which come without recursion, and an alias shares its
    anchor's value. So neither nesting nor aliases can exhaust the stack or the memory.
    Raises InputError past the limit of nesting, and a plain ValueError for bad syntax.
    """
    import yaml

    value: Any
    anchors: dict[str | None, Any] = {}
    stack: list[tuple[Any, list[Any]]] = [(None, [])]  # each open collection's start, and items
    try:
        parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(text)
        while event := parser.get_event():
            if isinstance(event, yaml.ScalarEvent):
                value = anchors[event.anchor] = event.value
            elif isinstance(event, yaml.CollectionStartEvent):
                stack.append((event, []))
                if len(stack) > MAX_DEPTH + 1:
                    raise InputError(_TOO_DEEP)
                continue
            elif isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors:
                    raise ValueError("an alias has no anchor")
                value = anchors[event.anchor]
            elif isinstance(event, yaml.CollectionEndEvent):
                start, items = stack.pop()
                is_mapping = isinstance(event, yaml.MappingEndEvent)
                value = anchors[start.anchor] = _mapping(items) if is_mapping else items
            else:
                continue
            stack[-1][1].append(value)
    except yaml.YAMLError as error:
        # The error's own text quotes the line, which may hold a key.
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "an unprintable character"
        if "nesting depth" in problem:  # libyaml reads ahead, and met its own limit first.
            raise InputError(_TOO_DEEP) from None
        raise ValueError(f"{problem}, on line {mark.line + 1}" if mark else problem) from None
    documents = stack[0][1]
    if len(documents) > 1:
        raise ValueError("it holds more than one document")
    return documents[0] if documents else None


def blank_comments(text: str) -> str:
    """JSON with spaces in place of its comments."""
    return re.sub(_STRING_OR_COMMENT, lambda found: found[1] or " " * len(found[0]), text)


def table(value: object) -> dict[str, Any]:
    """`value` if it is a table, else an empty one."""
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    """`value` if it is a list, else an empty one."""
    return value if isinstance(value, list) else []


def text_of(value: object) -> str:
    """`value` if it is a text, else an empty one."""
    return value if isinstance(value, str) else ""


def texts(value: object) -> tuple[str, ...]:
    """The texts in a list, or the one that was written in place of a list."""
    if not value:
        return ()
    items = value if isinstance(value, list) else [value]
    found = (item.strip() for item in items if isinstance(item, str))
    return tuple(item for item in found if item not in ("", "~", "null"))


def message_text(content: object) -> str:
    """The words of a chat message, whose content is a text or a list of parts."""
    return text_of(content) or "\n".join(texts([dig(part, "text") for part in listed(content)]))


def merged(layers: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """Tables laid over each other at every depth. The last to set a value wins."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both_tables = isinstance(value, dict) and isinstance(result.get(key), dict)
            result[key] = merged([result[key], value]) if both_tables else value
    return result


def _mapping(items: list[Any]) -> dict[str, Any]:
    """A YAML mapping from its keys and values in turn, over any that `<<` merges in."""
    try:
        mapping = dict(zip(items[::2], items[1::2], strict=True))
    except TypeError:
        raise ValueError("a key is not a plain text") from None
    bases = mapping.pop("<<", [])
    for base in bases if isinstance(bases, list) else [bases]:
        mapping = table(base) | mapping
    return mapping


def _parse_jsonc(text: str) -> Any:
    return json.loads(blank_comments(text).rstrip() or "null")


def _parse_json5(text: str) -> Any:
    try:
        return _parse_jsonc(
            text
        )  # Most are no more than that, and it is hundreds of times as quick.
    except ValueError:
        import json5

        return json5.loads(text)


def _parse_toml(text: str) -> Any:
    import tomllib

    return tomllib.loads(text)


_PARSERS: dict[str, Callable[[str], Any]] = {
    "JSON": json.loads,
    "JSONC": _parse_jsonc,
    "JSON5": _parse_json5,
    "TOML": _parse_toml,
    "YAML": parse_yaml,
}
