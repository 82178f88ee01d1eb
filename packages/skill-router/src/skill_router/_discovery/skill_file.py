"""Read a skill's file as its author meant it, noting what a stricter host would not take."""

import os
import re
import zlib
from typing import Any, NamedTuple

from typesafe_client import InputError

from .._documents import dig, parse_yaml, texts
from .._front_matter import read_bytes, split

MAX_FRONT_MATTER_CHARS = 1 << 16
MAX_DESCRIPTION_CHARS = 4096
MAX_TAGS, MAX_TAG_CHARS = 64, 128

QUIRKS = {
    "bom": "it starts with a byte order mark",
    "padded": "it has blank space before its front matter",
    "link": "it is a symbolic link",
    "misnamed": "it is not named SKILL.md, in capitals",
    "nested": "its folder is not directly in the skills folder",
    "deep": "it is more than 6 folders deep",
    "hidden": "it is in a hidden folder",
    "venv": "its folder is named venv",
    "folderless": "it has no folder of its own",
    "no-front-matter": "it has no front matter",
    "no-name": "it has no name",
    "long-name": "its name is longer than 64 characters",
    "no-description": "it has no description",
}

# What the hosts' rules look at, at the top level or under `metadata.hermes`.
_CONDITIONS = (
    "disable-model-invocation",
    "paths",
    "platforms",
    "environments",
    "requires_tools",
    "requires_toolsets",
    "fallback_for_tools",
    "fallback_for_toolsets",
)
_PROSE = ("name", "description")
_USED = {*_PROSE, *_CONDITIONS, "when_to_use", "tags", "metadata"}
_KEY = r"(?m)^([A-Za-z_][\w-]*)[ \t]*:(?!//)"
# YAML would drop words of these: `Post to the #deploys channel`, `!important ...`, `&more ...`.
_LOSES_WORDS = r"""(?s)\s*+(?:[!&]|[^"'>|#].*[ \t]#\S)"""


class Entry(NamedTuple):
    """A file as it was read, before any host's rules."""

    path: str
    stamp: str
    name: str  # the front matter's, else the folder's
    description: str
    tags: tuple[str, ...]
    conditions: dict[str, tuple[str, ...]]
    quirks: tuple[str, ...]  # keys of QUIRKS
    problem: str | None  # why no host can have it

    @property
    def folder_name(self) -> str:
        return _folder_name(self.path)


def read_entry(path: str) -> Entry:
    try:
        data = read_bytes(path)
        front, body = split(data)
        fields = _fields(front or "")
    except InputError as error:
        return unusable(path, str(error))
    except OSError as error:
        return unusable(path, f"it can't be read: {error.strerror}")

    name = _prose(fields.get("name"))
    description = _prose(fields.get("description"))
    hermes = dig(fields, "metadata", "hermes")
    quirks = {
        "bom": data.startswith(b"\xef\xbb\xbf"),
        "padded": front is not None and data[:1].isspace(),
        "link": os.path.islink(path),
        "misnamed": os.path.basename(path) != "SKILL.md",
        "no-front-matter": front is None,
        "no-name": not name,
        "long-name": len(name) > 64,
        "no-description": not description,
    }
    about = f"{description or _first_paragraph(body)} {_prose(fields.get('when_to_use'))}"
    conditions = {key: texts(fields.get(key) or dig(hermes, key)) for key in _CONDITIONS}
    return Entry(
        path,
        f"{len(data):x}-{zlib.crc32(data):08x}",
        name or _folder_name(path),
        " ".join(about[:MAX_DESCRIPTION_CHARS].split()),
        _tags(fields.get("tags") or dig(fields, "metadata", "tags") or dig(hermes, "tags")),
        {key: values for key, values in conditions.items() if values},
        tuple(quirk for quirk, present in quirks.items() if present),
        None if front or body else "it is empty",
    )


def unusable(path: str, problem: str) -> Entry:
    return Entry(path, "", _folder_name(path), "", (), {}, (), problem)


def _fields(front: str) -> dict[str, Any]:
    if len(front) > MAX_FRONT_MATTER_CHARS:
        raise InputError(
            f"its front matter is longer than the limit of {MAX_FRONT_MATTER_CHARS:,} characters"
        )
    fields = _mapping(front)
    parts = re.split(_KEY, front)[1:]
    sources = dict(zip(map(str.lower, parts[::2]), parts[1::2], strict=True))
    if not fields or not all(isinstance(fields.get(key, ""), str) for key in _PROSE):
        # People write `description: Use when: ...`. Read key by key, so that it spoils no other.
        if not sources and re.search(r"(?m)^[ \t]*[^#\s]", front):
            raise InputError("its front matter is not a list of `key: value` lines")
        fields = {key: _field(key, source) for key, source in sources.items() if key in _USED}
    if re.match(_LOSES_WORDS, written := re.sub(r"\n#.*", "", sources.get("description", ""))):
        fields["description"] = written
    return fields


def _field(key: str, source: str) -> Any:
    value = _mapping(f"value: {source}").get("value")
    if value is None or (key in _PROSE and not isinstance(value, str)):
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
    return {key.lower(): item for key, item in value.items()} if isinstance(value, dict) else {}


def _unquoted(source: str) -> str:
    if source[:1] in ("'", '"') and source.endswith(source[0]):
        return source[1:-1]
    return re.sub(r"^[>|][+-]?\s", "", source)


def _prose(value: object) -> str:
    return " ".join(texts(value)[:MAX_TAGS])


def _tags(value: object) -> tuple[str, ...]:
    tags = texts(value.split(",") if isinstance(value, str) else value)
    return tuple(tag[:MAX_TAG_CHARS] for tag in tags[:MAX_TAGS])


def _first_paragraph(body: str) -> str:
    paragraphs = (re.sub(r"(?m)^#.*", "", part).strip() for part in body.split("\n\n"))
    return next(filter(None, paragraphs), "")


def _folder_name(path: str) -> str:
    return os.path.basename(os.path.dirname(path))
