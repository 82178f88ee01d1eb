"""Read a skill's file as its author meant it, noting what a stricter host would not take."""

import os
import re
import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

from typesafe_client import InputError
from typesafe_client.kit.nested import dig

from .._documents import parse_yaml, table, texts
from .._front_matter import read_bytes, split

MAX_FRONT_MATTER_CHARS = 1 << 16
MAX_DESCRIPTION_CHARS = 4096
MAX_TAGS, MAX_TAG_CHARS = 64, 128

# What some host holds against a file. Each host's table names those that it minds.
QUIRKS = {
    "misnamed": "it is not named SKILL.md, in capitals",
    "link": "it is a symbolic link",
    "folderless": "it has no folder of its own",
    "nested": "its folder is not directly in the skills folder",
    "inner": "it is inside another skill's folder",
    "deep": "it is more than 6 folders deep",
    "hidden": "it is in a hidden folder",
    "venv": "its folder is named venv",
    "bom": "it starts with a byte order mark",
    "no-front-matter": "it has no front matter",
    "preamble": "it has a blank line or a comment above its front matter",
    "unclosed": "its front matter has no closing --- line",
    "loose-yaml": "its front matter is not valid YAML",
    "broken-yaml": "its front matter is not valid YAML",  # nor with quotes around each `a: b`
    "no-name": "it has no name",
    "long-name": "its name is longer than 64 characters",
    "no-description": "it has no description",
    "long-description": "its description is longer than 1,024 characters",
    "manual": "it sets disable-model-invocation",
    "paths": "it sets paths, and a hook can't see whether they have been touched",
}

_PROSE = ("name", "description")
_KEY = r"(?m)^([A-Za-z_][\w-]*)[ \t]*:(?!//)"
_VALUE_WITH_COLON = r"""(?m)^([\w-]+:)[ \t]+[^\s"'|>].*:.*(?:\n[ \t]+.*)*"""
# YAML would drop words of these: `Post to the #deploys channel`, `!important ...`, `&more ...`.
_LOSES_WORDS = r"""(?s)\s*+(?:[!&]|[^"'>|#].*[ \t]#\S)"""
_CONDITIONS = ("platforms", "environments", "when_to_use")
_MAX_CONDITIONS = 64


class SkillFile(NamedTuple):
    """A file as it was read, before any host's rules."""

    path: str
    root: str  # the folder that was searched for it
    stamp: str  # changes whenever its content does
    name: str  # the front matter's, else the folder's
    description: str
    tags: tuple[str, ...]
    conditions: dict[str, tuple[str, ...]]  # such as "platforms", or "openclaw.bins" of `metadata`
    quirks: tuple[str, ...]  # keys of QUIRKS
    problem: str | None  # why no host can have it

    @property
    def folder_name(self) -> str:
        """The name of the folder that it is in."""
        return _folder_name(self.path)

    def first_quirk(self, quirks: Iterable[str]) -> str | None:
        """The first of `quirks` that it has, in words."""
        return next((QUIRKS[quirk] for quirk in quirks if quirk in self.quirks), None)


def read_skill_file(path: str, root: str, place_quirks: tuple[str, ...] = ()) -> SkillFile:
    """The file at `path`, which was found under `root`. Trouble is its `problem`, not an error."""
    try:
        data = read_bytes(path)
        front, body, preamble, is_closed = split(data)
        fields, yaml_quirks = _fields(front or "")
    except InputError as error:
        return unusable(path, root, str(error))
    except OSError as error:
        return unusable(path, root, f"it can't be read: {error.strerror}")

    name = _prose(fields.get("name"))
    description = _prose(fields.get("description"))
    quirks = {
        "misnamed": os.path.basename(path) != "SKILL.md",
        "link": os.path.islink(path),
        "bom": data.startswith(b"\xef\xbb\xbf"),
        "no-front-matter": front is None,
        "preamble": preamble,
        "unclosed": not is_closed,
        "no-name": not name,
        "long-name": len(name) > 64,
        "no-description": not description,
        "long-description": len(description) > 1024,
        "manual": _is_true(fields.get("disable-model-invocation")),
        "paths": texts(fields.get("paths")),
    }
    about = f"{description or _first_paragraph(body)} {_prose(fields.get('when_to_use'))}"
    metadata = table(fields.get("metadata"))
    return SkillFile(
        path,
        root,
        f"{len(data):x}-{zlib.crc32(data):08x}",
        name or _folder_name(path),
        " ".join(about[:MAX_DESCRIPTION_CHARS].split()),
        _tags(fields.get("tags") or metadata.get("tags") or dig(metadata, "hermes", "tags")),
        _conditions(fields, metadata),
        (*place_quirks, *yaml_quirks, *(quirk for quirk, present in quirks.items() if present)),
        None if front or body else "it is empty",
    )


def unusable(path: str, root: str, problem: str) -> SkillFile:
    """What stands for a file or folder that could not be read."""
    return SkillFile(path, root, "", _folder_name(path), "", (), {}, (), problem)


def _fields(front: str) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The front matter's values, and the quirks of its YAML."""
    if len(front) > MAX_FRONT_MATTER_CHARS:
        raise InputError(
            f"its front matter is longer than the limit of {MAX_FRONT_MATTER_CHARS:,} characters"
        )
    fields = _mapping(front)
    parts = re.split(_KEY, front)[1:]
    sources = dict(zip(map(str.lower, parts[::2]), parts[1::2], strict=True))
    quirks: tuple[str, ...] = ()
    if not fields and re.search(r"(?m)^[ \t]*[^#\s]", front):
        if not sources:
            raise InputError("its front matter is not a list of `key: value` lines")
        is_mendable = _mapping(re.sub(_VALUE_WITH_COLON, r"\1 quoted", front))
        quirks = ("loose-yaml",) if is_mendable else ("loose-yaml", "broken-yaml")
    if quirks or not all(isinstance(fields.get(key, ""), str) for key in _PROSE):
        # People write `description: Use when: ...`. Read key by key, so that it spoils no other.
        fields = {key: _field(key, source) for key, source in sources.items()}
    if re.match(_LOSES_WORDS, written := re.sub(r"\n#.*", "", sources.get("description", ""))):
        fields["description"] = written
    return fields, quirks


def _field(key: str, source: str) -> Any:
    value = _mapping(f"value: {source}").get("value")
    if value is None or (key in (*_PROSE, "when_to_use") and not isinstance(value, str)):
        return _unquoted(source.strip())
    return value


def _mapping(source: str) -> dict[str, Any]:
    """The keys of a YAML mapping, in lower case; none if it is not one."""
    try:
        value = parse_yaml(source)
    except InputError:
        raise
    except ValueError:
        return {}
    return {key.lower(): item for key, item in table(value).items()}


def _conditions(fields: dict[str, Any], metadata: dict[str, Any]) -> dict[str, tuple[str, ...]]:
    """What the hosts' rules look at, each as a list of texts."""
    openclaw = table(metadata.get("openclaw") or metadata.get("clawdbot"))
    gates = openclaw | table(openclaw.get("requires"))
    written = {
        **{key: fields.get(key) for key in _CONDITIONS},
        **{f"hermes.{key}": value for key, value in table(metadata.get("hermes")).items()},
        **{f"openclaw.{key}": value for key, value in gates.items()},
    }
    first = list(written.items())[:_MAX_CONDITIONS]
    return {key: values for key, value in first if value and (values := _tags(value))}


def _unquoted(source: str) -> str:
    if source[:1] in ("'", '"') and source.endswith(source[0]):
        return source[1:-1]
    return re.sub(r"^[>|][+-]?\s", "", source)


def _prose(value: object) -> str:
    return " ".join(texts(value)[:MAX_TAGS])


def _is_true(value: object) -> bool:
    return _prose(value).lower() in ("true", "yes", "on", "1")


def _tags(value: object) -> tuple[str, ...]:
    tags = texts(value.split(",") if isinstance(value, str) else value)
    return tuple(tag[:MAX_TAG_CHARS] for tag in tags[:MAX_TAGS])


def _first_paragraph(body: str) -> str:
    prose = re.sub(r"(?sm)<!--.*?(?:-->|\Z)|^#[^\n]*|^---+$", "", body)
    return next(filter(None, map(str.strip, prose.split("\n\n"))), "")


def _folder_name(path: str) -> str:
    return os.path.basename(os.path.dirname(path))
