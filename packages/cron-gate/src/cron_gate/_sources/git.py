"""`git`: the commits that a repository's HEAD has gained, with their subjects and files."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._definition import Source
from .._errors import SourceError
from .._job import process
from .._storage.state import Mark
from .base import MAX_BYTES, Context, Excerpt, as_text, differs, make_absolute, split_lines

MAX_COMMITS = 200

# A repository's own settings must not make a look at it run a program.
_SETTINGS = ("core.fsmonitor=false", "log.showSignature=false", "core.quotePath=false")
_LOG = ("--format=commit %h %s", "--name-status", "--no-renames", "--no-color", "-c", "--reverse")
# As in a git hook, these would stand for another repository than the one that was named.
_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def prepare(entry: dict[str, Any]) -> list[str]:
    warnings = make_absolute(entry, "git")
    return warnings if shutil.which("git") else [*warnings, "git is not installed: ticks wake"]


def read(source: Source, context: Context) -> "Commits":
    return Commits(source, context)


class Commits:
    """The reading of a repository. Its mark is the commit at HEAD."""

    modified: float | None = None

    def __init__(self, source: Source, context: Context) -> None:
        self._source = source
        self._context = context
        self._folder = context.path_of(source)
        self._head = _head(self._folder, source, context)
        self._excerpts: dict[str | None, Excerpt] = {}
        self.mark: Mark = {"digest": self._head}

    def changes(self, old: Mark | None) -> Sequence[str]:
        if not differs(old, self.mark):
            return []
        self.excerpt(old)  # while there is time
        return [self._context.gate.locate(self._source)]

    def excerpt(self, old: Mark | None) -> Excerpt:
        since = old["digest"] if old else None
        if since not in self._excerpts:
            self._excerpts[since] = self._commits(since)
        return self._excerpts[since]

    def _commits(self, since: str | None) -> Excerpt:
        if since == self._head:
            return Excerpt()
        if since is None or not self._head:
            return Excerpt(gap="there is no earlier commit to compare with")
        span = f"{since}..{self._head}" if since else self._head
        try:
            counts = self._git("rev-list", "--count", "--left-right", span.replace("..", "..."))
            log = self._git("log", *_LOG, f"--max-count={MAX_COMMITS}", span)
        except SourceError:  # The old commit may have been pruned, or never fetched.
            return Excerpt(note=span, gap="its commits can't be listed")
        removed, added = map(int, counts.split())
        raw = [line.replace("\t", " ") for line in split_lines(log) if line]
        gap = f"it has {added:,} new commits" if added > MAX_COMMITS else ""
        return Excerpt.of(self._source, raw)._replace(removed=removed, note=span, gap=gap)

    def _git(self, *words: str) -> str:
        return as_text(_git(self._folder, self._context, *words, "--")[1])


def ignored_paths(folder: str, context: Context) -> list[str]:
    """The paths from `folder` that git ignores. It never ignores a tracked file."""
    if repository_of(folder) is None:
        return []
    if _git(folder, context, "check-ignore", "--quiet", ".", check=False)[0] == 0:
        return []  # The user has asked for an ignored folder itself.
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    paths = os.fsdecode(_git(folder, context, *listing)[1]).split("\0")
    return [path for path in paths if path not in ("", "./")]


def repository_of(path: str) -> Path | None:
    """The top of the working tree that holds `path`, if one does."""
    return next(
        (top for top in (Path(path), *Path(path).parents) if os.path.exists(top / ".git")), None
    )


def _head(folder: str, source: Source, context: Context) -> str:
    """The commit at HEAD; empty before the first."""
    words = ("rev-parse", "--git-common-dir", "--verify", "--quiet", "HEAD")
    status, output = _git(folder, context, *words, check=False)
    if status not in (0, 1):
        raise SourceError("it is not in a git repository that this user owns")
    data, _, head = os.fsdecode(output).strip().partition("\n")
    if not context.allows(source, os.path.realpath(os.path.join(folder, data))):
        raise SourceError(f"its repository lies outside {source.within}")
    return head


def _git(folder: str, context: Context, *words: str, check: bool = True) -> tuple[int, bytes]:
    if not (program := shutil.which("git")):
        raise SourceError("git is not on the PATH")
    options = [word for setting in _SETTINGS for word in ("-c", setting)]
    env = {name: value for name, value in os.environ.items() if name not in _PLACES}
    env |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}  # A partial clone would fetch.
    status, output = process.capture(
        [program, *options, *words],
        cwd=folder,
        limit=context.limit,
        max_bytes=MAX_BYTES,
        env=env,
    )
    if status and check:
        raise SourceError(f"`git {words[0]}` exited with status {status}")
    return status, output
