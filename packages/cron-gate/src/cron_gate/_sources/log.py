"""`log`: the lines added to a file, and to the files that it was rotated to.

The mark holds a position in each of them: an offset, and a hash of the bytes around the part read.
A file is known by that hash and not by its name, so it can be renamed, copied or compressed.
"""

import io
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple

from .._definition import Source
from .._digest import digest, digest_of
from .._errors import SourceError
from .._storage.state import Mark
from .base import (
    LOOK_BEHIND,
    Context,
    Excerpt,
    Line,
    as_text,
    make_absolute,
    open_regular,
    split_lines,
)

BLOCK = 256 << 10  # is read at a time, and is the longest line
PATIENCE = 300  # seconds that a last line with no line break waits, since its writer may be dead
MAX_UNZIPPED = 64 << 20
MAX_KEPT_CHARS = 100_000  # as many as the largest snapshot holds

_HASHED = 1024  # bytes at each end of the part read
_ROTATED = r"[._-](?:\d[\d._T-]*|old|bak)(?:\.gz)?|\.gz"  # after the log's own name


class _Position(NamedTuple):
    inode: int
    size: int
    modified: int
    offset: int = 0
    hash: str = ""  # none for a compressed file, which will not grow


class _File(NamedTuple):
    path: str
    position: _Position


def prepare(entry: dict[str, Any]) -> list[str]:
    warnings = make_absolute(entry, "log")
    if os.path.isdir(entry["log"]):
        raise SourceError(f"{entry['log']} is a folder: name the log in it")
    return warnings


def read(source: Source, context: Context) -> "Log":
    return Log(source, context)


class Log:
    """The reading of a log. It reads back from the end, and only as far as it has to."""

    def __init__(self, source: Source, context: Context) -> None:
        self._source = source
        self._context = context
        self._live = _survey(context.path_of(source), whole_lines=True)
        self._folder, name = os.path.split(self._live.path)
        is_rotated = re.compile(f"{re.escape(name)}(?:{_ROTATED})").fullmatch
        self._rotated = self._siblings(lambda entry: is_rotated(entry.name))
        self._excerpts: dict[str | None, Excerpt] = {}
        positions = [file.position for file in (self._live, *self._rotated)]
        self.mark: Mark = {"digest": digest_of(positions), "positions": positions}
        self.modified: float | None = self._live.position.modified / 1e9

    def changes(self, old: Mark | None) -> Sequence[str]:
        if old and not old.get("outdated"):
            excerpt = self.excerpt(old)
            if not (excerpt.lines or excerpt.gap):
                return []
        return [self._context.gate.locate(self._source)]

    def excerpt(self, old: Mark | None) -> Excerpt:
        since = old["digest"] if old else None
        if since == self.mark["digest"]:
            return Excerpt()
        if since not in self._excerpts:
            self._excerpts[since] = self._added(old)
        return self._excerpts[since]

    def _siblings(self, is_wanted: Callable[[os.DirEntry[str]], object]) -> list[_File]:
        """Some of the files beside the log, oldest first."""
        files = []
        with suppress(OSError), os.scandir(self._folder) as entries:  # It may not be listable.
            for entry in entries:
                with suppress(OSError, SourceError):
                    if is_wanted(entry) and not entry.is_symlink():
                        files.append(_survey(entry.path))
        return sorted(files, key=lambda file: file.position.modified)

    def _is_renamed(self, entry: os.DirEntry[str], old: _Position) -> bool:
        """Whether a file is the log that was. An inode alone may have gone to any other file."""
        if entry.inode() != old.inode:
            return False
        if not old.offset:
            stem, suffix = os.path.splitext(os.path.basename(self._live.path))
            return entry.name.startswith(stem) and entry.name.endswith(suffix or ".log")
        with open_regular(entry.path) as file:
            return _hash(file, old.offset) == old.hash

    def _added(self, old: Mark | None) -> Excerpt:
        from typesafe_client.kit.redact import is_secret_file

        blocks, kept, gap = [], 0, ""
        try:
            for raw in self._blocks_since(old):
                block = _compact(Excerpt.of(self._source, raw))
                blocks.append(block)
                kept += sum(len(line.text) + 1 for line in block.lines)
                if kept > MAX_KEPT_CHARS or self._context.limit.expired:
                    raise SourceError("more was added than can be read in one tick")
        except (SourceError, OSError) as error:
            gap = str(error)
        raw, lines = [], []
        for block in reversed(blocks):
            lines += [line._replace(place=line.place + len(raw)) for line in block.lines]
            raw += block.raw
        is_key_file = any(map(is_secret_file, [self._source.target, self._live.path]))
        return Excerpt(raw, lines, gap=gap, is_key_file=is_key_file)

    def _blocks_since(self, old: Mark | None) -> Iterator[list[str]]:
        """The added lines, newest block first. Raises SourceError where some may be missing."""
        if old is None:
            with open_regular(self._live.path) as file:
                end = self._live.position.offset
                yield next(_blocks(file, 0, end), [])
            if end > BLOCK:
                raise SourceError("only the end of a new log is read")
            return
        spans, gap = self._spans([_Position(*position) for position in old["positions"]])
        for each, start in reversed(spans):
            with _open(each.path) as file:
                end = each.position.offset if each.position.hash else file.seek(0, os.SEEK_END)
                if end > start:  # A line that was taken unfinished is taken again whole.
                    yield from _blocks(file, _line_start(file, start), end)
        if gap:
            raise SourceError(gap)

    def _spans(self, positions: list[_Position]) -> tuple[list[tuple[_File, int]], str]:
        """Each file and where its new lines start, oldest first, and why some may be missing."""
        files, last = [*self._rotated, self._live], positions[0]
        if all(file.position.inode != last.inode for file in files):
            files[-1:-1] = self._siblings(lambda entry: self._is_renamed(entry, last))
        spans, unclaimed, gap = [], [*positions], ""
        for each in files:
            same = next((old for old in unclaimed if old[:3] == each.position[:3]), None)
            if same and (not same.hash or (each is not self._live and same.offset == same.size)):
                unclaimed.remove(same)
                continue
            try:
                old = self._continued(each, unclaimed)
            except SourceError as error:
                gap = str(error)
                continue
            if old:
                unclaimed.remove(old)
            # An unknown file that was last written before the mark can hold nothing new.
            if old or each is self._live or each.position.modified >= last.modified:
                spans.append((each, old.offset if old else 0))
        if last in unclaimed:
            gap = gap or "it was cut or replaced, and its last lines were not found"
        return spans, gap

    def _continued(self, each: _File, positions: Sequence[_Position]) -> _Position | None:
        """The furthest of some earlier positions up to which a file has the same content."""
        inode = each.position.inode
        with _open(each.path) as file:
            fits = [old for old in positions if old.hash and _hash(file, old.offset) == old.hash]
        if each is self._live:  # An empty file fits any other, so only its inode can tell.
            fits = [old for old in fits if old.offset or old.inode == inode]
            # Written but no longer: it may have been emptied, or filled again with the same text.
            now = each.position
            fits = [old for old in fits if old[:2] != now[:2] or old.modified == now.modified]
        return max(fits, key=lambda old: (old.offset, old.inode == inode), default=None)


def _survey(path: str, *, whole_lines: bool = False) -> _File:
    """The position at a file's end or, with `whole_lines`, before a half-written last line."""
    with open_regular(path) as file:
        status = os.fstat(file.fileno())
        position = _Position(status.st_ino, status.st_size, status.st_mtime_ns)
        if path.endswith(".gz"):
            return _File(path, position)
        end = status.st_size
        if whole_lines and time.time() - status.st_mtime < PATIENCE:
            end = _line_start(file, end)
        return _File(path, position._replace(offset=end, hash=_hash(file, end)))


def _line_start(file: BinaryIO, offset: int) -> int:
    """Where the line that `offset` falls in begins; `offset` if that is over a block back."""
    start = file.seek(max(0, offset - BLOCK))
    length = file.read(offset - start).replace(b"\r", b"\n").rfind(b"\n") + 1
    return start + length if length or not start else offset


def _hash(file: BinaryIO, offset: int) -> str:
    size = min(offset, _HASHED)
    file.seek(0)
    head = file.read(size)
    file.seek(offset - size)
    return digest(head + file.read(size))


def _open(path: str) -> BinaryIO:
    if not path.endswith(".gz"):
        return open_regular(path)
    import gzip
    import zlib

    try:
        with open_regular(path) as file:
            data = gzip.GzipFile(fileobj=file).read(MAX_UNZIPPED + 1)
    except (OSError, EOFError, zlib.error):
        raise SourceError(f"{os.path.basename(path)} is not whole") from None
    if len(data) > MAX_UNZIPPED:
        raise SourceError(f"{os.path.basename(path)} is too large to unzip in one tick")
    return io.BytesIO(data)


def _blocks(file: BinaryIO, start: int, end: int) -> Iterator[list[str]]:
    """The lines between two offsets, a block at a time, from the end back."""
    while end > start:
        first = file.seek(max(start, end - BLOCK))
        data = file.read(end - first)
        if len(data) < end - first:
            raise SourceError("it was cut while it was read")
        if first > start:
            data = data.partition(b"\n")[2]
            if not data:
                raise SourceError(f"a line is longer than {BLOCK:,} bytes")
        yield split_lines(as_text(data).replace("\r", "\n"))
        end -= len(data)


def _compact(block: Excerpt) -> Excerpt:
    """Of the lines that were not kept, hold only those needed to find secrets."""
    raw: list[str] = []
    lines: list[Line] = []
    done = 0
    for line in block.lines:
        raw += block.raw[max(done, line.place - LOOK_BEHIND) : line.place + 1]
        lines.append(line._replace(place=len(raw) - 1))
        done = line.place + 1
    return Excerpt(raw, lines)
