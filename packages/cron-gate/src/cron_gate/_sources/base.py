"""What every kind of source is given, and what it gives back."""

import os
import stat
from collections.abc import Sequence
from io import BufferedReader
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from typesafe_client.kit.deadline import Deadline

from .. import _patterns
from .._definition import Definition, Source
from .._errors import SourceError
from .._storage import Store
from .._storage.state import Mark

MAX_BYTES = 8 << 20  # of a page, a command's output, or a file that is compared whole
LOOK_BEHIND = 20  # lines that are searched, before any that is sent, for the start of a secret


class Context(NamedTuple):
    """What a source may use while it is read. With `dry_run` it must store nothing."""

    gate: Definition
    store: Store
    limit: Deadline
    dry_run: bool

    def path(self, text: str) -> str:
        """The real path that a definition means by `text`."""
        return os.path.realpath(self.gate.folder / os.path.expanduser(text))

    def path_of(self, source: Source) -> str:
        """The real path to read. Raises SourceError if the source may not read there."""
        path = self.path(source.target)
        if not self.allows(source, path):
            raise SourceError(f"it leads outside {source.within}")
        return path

    def allows(self, source: Source, path: str) -> bool:
        """Whether a real path lies in the source's `within`."""
        return source.within is None or Path(path).is_relative_to(self.path(source.within))


class Line(NamedTuple):
    """A line that `match` and `drop` have kept."""

    text: str  # less the user's masks, but with its secrets
    place: int  # its index among the lines as they were read
    new: bool = True


class Excerpt(NamedTuple):
    """A source as lines, with those marked that are new since some earlier reading."""

    raw: Sequence[str] = ()  # as read. A secret is often known only by the lines before it.
    lines: Sequence[Line] = ()
    removed: int = 0  # lines that the earlier reading had, and this one has not
    gap: str = ""  # why part of the change is missing from `lines`, if it is
    note: str = ""  # for the heading, such as a range of commits
    json_text: str = ""  # the JSON that `raw` was picked or sorted from, which may name a secret
    is_document: bool = False  # The old lines are here too, and the judge must read them.
    is_paths: bool = False
    is_key_file: bool = False

    @classmethod
    def of(cls, source: Source, raw: Sequence[str]) -> "Excerpt":
        """The lines that pass the source's `match` and `drop`, less its masks. All are new."""
        if (source.match or source.due) and any("\0" in line for line in raw):
            raise SourceError("it is not UTF-8 text, so it can't be searched: save it as UTF-8")
        places = range(len(raw)) if not source.match else _patterns.matching(source.match, raw)
        kept = sorted(set(places) - _patterns.matching(source.drop, raw))
        texts = [raw[place] for place in kept]
        if source.mask and texts:
            texts = _patterns.without(source.mask, "\n".join(texts), keep_lines=True).split("\n")
        # A line that a mask took whole is gone, not blank.
        lines = [Line(text, n) for text, n in zip(texts, kept, strict=True) if text or not raw[n]]
        return cls(raw, lines)


class Reading(Protocol):
    """A source as one tick found it."""

    mark: Mark  # for later ticks to compare with
    modified: float | None

    def changes(self, old: Mark | None) -> Sequence[str]:
        """Names, for the job, of what differs from `old`. Empty if nothing does."""

    def excerpt(self, old: Mark | None) -> Excerpt:
        """Its lines, and which of them are new since `old`."""


class Kind(Protocol):
    """A module of this package that `_definition.KINDS` names."""

    def prepare(self, entry: dict[str, Any]) -> list[str]:
        """At `define`: make a [[sources]] table work from any folder, and return warnings."""

    def read(self, source: Source, context: Context) -> Reading:
        """At a tick, in a thread of its own. Raises SourceError or OSError."""


def differs(old: Mark | None, new: Mark) -> bool:
    """Whether a source has changed. An outdated mark differs from all, its own content too."""
    return old is None or old["digest"] != new["digest"] or bool(old.get("outdated"))


def open_regular(path: str) -> BufferedReader:
    """Opening a named pipe in the usual way would wait for ever."""
    flags = getattr(os, "O_NONBLOCK", 0)
    file = open(path, "rb", opener=lambda name, usual: os.open(name, usual | flags))  # noqa: SIM115
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        file.close()
        raise SourceError("it is not a regular file")
    return file


def write_ahead_log(path: str) -> os.stat_result | None:
    """SQLite in WAL mode commits to `path`-wal, and leaves the database's own file as it was."""
    try:
        status = os.lstat(f"{path}-wal")
    except OSError:
        return None
    return status if stat.S_ISREG(status.st_mode) and status.st_size else None


def as_text(data: bytes) -> str:
    """Loses only a byte order mark and the kind of line ending, so any other edit still shows."""
    return data.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this ends a line only where grep would."""
    return text.removesuffix("\n").split("\n") if text else []


def make_absolute(entry: dict[str, Any], key: str) -> list[str]:
    """Make the path `entry[key]` absolute, and warn if there is nothing there."""
    path = entry[key] = os.path.abspath(os.path.expanduser(entry[key]))
    return [] if os.path.exists(path) else [f"{path} does not exist yet: until then, ticks wake"]
