"""Walk a tree, hashing only the files whose size or times have moved."""

import os
import stat
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from typesafe_client.kit.deadline import Deadline

from .. import _patterns
from .._definition import ON_DISK, Source
from .._digest import digest
from .._errors import SourceError
from . import ignore
from .base import Context, as_text, open_regular, write_ahead_log
from .index import EMPTY, Folder, Index

MAX_ENTRIES = 1_000_000
MAX_HASHED_BYTES = 32 << 20

# A file can be written twice within one tick of its clock, which on FAT is two seconds.
_SETTLED_NS = 2_000_000_000


class Walk:
    """One pass over a `changed` source. `known` is the index that the last pass left."""

    def __init__(self, source: Source, context: Context, known: Index) -> None:
        self.found: Index = {}
        self._source = source
        self._context = context
        self._known = known
        self._top = context.path_of(source)
        self.is_folder = os.path.isdir(self._top)
        self._limit = Deadline(context.limit.remaining * 0.8)  # The rest is for saving the index.
        self._started = time.time_ns()
        self._entries = 0
        self._pending = [("", self._top)]
        self._covered = [Path(self._top)]
        self._ignored = ignore.matcher(source.ignore)
        # Neither the gate's own state nor what the job writes is news.
        self._left_out: defaultdict[str, set[str]] = defaultdict(lambda: {".git"})
        written = [s.target for s in context.gate.sources if s.written_by_job and s.kind in ON_DISK]
        for path in (os.path.realpath(context.store.home.states), *map(context.path, written)):
            folder, name = os.path.split(path)
            self._left_out[folder] |= {name, f"{name}-wal", f"{name}-shm"}
        if source.gitignore and self.is_folder:
            from .git import ignored_paths

            for path in ignored_paths(self._top, context):
                folder, name = os.path.split(os.path.normpath(os.path.join(self._top, path)))
                self._left_out[folder].add(name)

    def run(self) -> bool:
        """Fill `found`, and say whether there was time to finish."""
        if not self.is_folder:
            folder, name = os.path.split(self._top)
            status = os.stat(self._top)
            if not stat.S_ISREG(status.st_mode):
                raise SourceError("it is neither a folder nor a regular file")
            stamps = [_stamp(name, status)]
            if wal := write_ahead_log(self._top):
                stamps.append(_stamp(f"{name}-wal", wal))
            return self._hash("", folder, stamps)
        while self._pending:
            label, folder = self._pending.pop()
            try:
                if not self._hash(label, folder, self._list(label, folder)):
                    return False
            except OSError as error:
                raise SourceError(f"{error.filename or folder}: {error.strerror}") from None
            if self._context.limit.expired:
                raise SourceError("it is too large to list in time: add `ignore` patterns")
        return True

    def _list(self, label: str, folder: str) -> list[str]:
        stamps, others = [], []
        left_out, ignored = self._left_out[folder], self._ignored
        with _entries(folder) as entries:
            for entry in entries:
                name = entry.name
                if name in left_out or (ignored and ignored(label + name, _is_folder(entry))):
                    continue
                if entry.is_file(follow_symlinks=False):
                    stamps.append(_stamp(name, entry.stat()))
                else:
                    others.append(name)
                self._entries += 1
                if self._entries > MAX_ENTRIES:
                    raise SourceError(f"it has more than {MAX_ENTRIES:,} files: ignore some")
        return [*stamps, *filter(None, (self._other(label, folder, n) for n in sorted(others)))]

    def _other(self, label: str, folder: str, name: str) -> str | None:
        """The stamp of a folder, link or special file. One that starts with = is not opened."""
        path = os.path.join(folder, name)
        mode = os.lstat(path).st_mode
        if stat.S_ISDIR(mode):
            self._pending.append((f"{label}{name}/", path))
            if self._source.gitignore:  # To git, a folder is no more than the files in it.
                return None
        if not stat.S_ISLNK(mode):
            return f"{name}/={stat.S_IFMT(mode)}"
        target = Path(os.path.realpath(path))
        if self._context.allows(self._source, str(target)):
            if os.path.isfile(target):
                return _stamp(name, target.stat())
            if os.path.isdir(target) and not any(
                target.is_relative_to(other) or other.is_relative_to(target)
                for other in self._covered
            ):
                self._covered.append(target)
                self._pending.append((f"{label}{name}/", str(target)))
        return f"{name}/={os.readlink(path)}"

    def _hash(self, label: str, folder: str, stamps: list[str]) -> bool:
        if self._source.gitignore and not stamps:
            return True
        known = self._known.get(label, EMPTY)
        if known.stamps == "\0".join(stamps):
            self.found[label] = known
            return True
        hashes, kept, contents = dict(known.entries()), [], []
        for stamp in stamps:
            if stamp in hashes:
                kept.append(stamp)
                contents.append(hashes[stamp])
            elif not self._limit.expired:
                name, _, facts = stamp.partition("/")
                content, settled = self._content(os.path.join(folder, name), facts)
                kept.append(stamp if settled else f"{name}/")
                contents.append(content)
        self.found[label] = Folder.of(kept, contents)
        return len(kept) == len(stamps)

    def _content(self, path: str, facts: str) -> tuple[str, bool]:
        """A hash, and whether the file is old enough for its stamp to vouch for it."""
        if facts.startswith("="):
            return digest(facts), True
        size, modified, touched, _ = map(int, facts.split())
        if size > MAX_HASHED_BYTES:
            return digest(facts), True
        with open_regular(path) as file:
            data = file.read(size + 1)
        settled = min(abs(self._started - modified), abs(self._started - touched)) > _SETTLED_NS
        if self._source.mask:
            return digest(_patterns.without(self._source.mask, as_text(data))), settled
        return digest(data), settled


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False)


def _stamp(name: str, status: os.stat_result) -> str:
    # The change time catches an edit whose modification time was put back.
    return f"{name}/{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


@contextmanager
def _entries(folder: str) -> Iterator[Iterator[os.DirEntry[str]]]:
    """Through a descriptor where possible, so that each `stat` looks up one name, not a path."""
    descriptor = os.open(folder, os.O_RDONLY) if os.scandir in os.supports_fd else None
    try:
        with os.scandir(folder if descriptor is None else descriptor) as entries:
            yield entries
    finally:
        if descriptor is not None:
            os.close(descriptor)
