"""What every kind of source is given, and what it gives back.

A kind is a module named in `_definition.KINDS`, with two functions:

    prepare(entry) -> warnings      at `define`: check the entry, and make it work from anywhere
    read(source, context) -> Reading
"""

import os
import stat
from collections.abc import Sequence
from io import BufferedReader
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from typesafe_client.kit.deadline import Deadline

from .._definition import Definition, Source
from .._errors import SourceError
from .._storage import Store
from .._storage.state import Mark

SNAPSHOT_CHARS = 6000
MAX_BYTES = 8 << 20  # of a page, a command's output, or a file that is compared whole


class Context(NamedTuple):
    gate: Definition
    store: Store
    limit: Deadline
    dry_run: bool

    def path(self, text: str) -> str:
        """The real path that a definition means by `text`."""
        return os.path.realpath(self.gate.folder / os.path.expanduser(text))

    def path_of(self, source: Source) -> str:
        path = self.path(source.target)
        if not self.allows(source, path):
            raise SourceError(f"it leads outside {source.within}")
        return path

    def allows(self, source: Source, path: str) -> bool:
        return source.within is None or Path(path).is_relative_to(self.path(source.within))


class Excerpt(NamedTuple):
    text: str  # fit to send: the source's end, less secrets and masks
    whole: bool  # whether that is all of the source, or of its tail
    fresh: float  # how many of its last characters cover what changed; infinite if none do


class Reading(Protocol):
    mark: Mark
    modified: float | None

    def changes(self, old: Mark | None) -> Sequence[str]:
        """Names for what differs from `old`, given that something does."""

    def excerpt(self, old: Mark | None) -> Excerpt: ...


def open_regular(path: str) -> BufferedReader:
    """Opening a named pipe in the usual way would wait for ever."""
    flags = getattr(os, "O_NONBLOCK", 0)
    file = open(path, "rb", opener=lambda name, usual: os.open(name, usual | flags))  # noqa: SIM115
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        file.close()
        raise SourceError("it is not a regular file")
    return file


def as_text(data: bytes) -> str:
    """Loses only a byte order mark and the kind of line ending, so any other edit still shows."""
    return data.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")


def make_absolute(entry: dict[str, Any], key: str) -> list[str]:
    path = entry[key] = os.path.abspath(os.path.expanduser(entry[key]))
    return [] if os.path.exists(path) else [f"{path} does not exist yet: until then, ticks wake"]
