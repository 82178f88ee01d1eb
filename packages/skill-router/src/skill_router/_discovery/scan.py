"""Every look at the disk or the environment that a roster depends on goes through a Survey."""

import os
from collections import deque
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any

from typesafe_client import InputError
from typesafe_client.kit.deadline import Deadline

from .._documents import read_document
from .skill_file import Entry, read_entry, unusable
from .store import Store
from .watch import UNSETTLED, Watch, stamp_of

MAX_FOLDERS = 100_000

_NEVER_SEARCHED = {
    *(".git", ".github", ".hub", ".archive", "node_modules", "site-packages", "__pycache__"),
    *(".venv", ".tox", ".nox", ".pytest_cache", ".mypy_cache", ".ruff_cache"),
}
_A_SKILLS_OWN = {"references", "templates", "assets", "scripts"}


class Layout(Enum):
    DEEP = auto()  # a SKILL.md at any depth, also inside another skill's folder
    FLAT = auto()  # only NAME/SKILL.md; one in a category's folder has the quirk "nested"
    LOOSE = auto()  # every Markdown file


class OutOfTime(Exception):
    """The deadline passed. What had been parsed is saved."""


class Survey:
    """Looks around from `cwd`, and keeps a Watch on all that it saw.

    Args:
        store: keeps each folder's parsed files, so that only changed ones are read again.
        platform: the host's own word for where the turn came from, if it has one.
    """

    def __init__(self, cwd: str, platform: str, store: Store, deadline: Deadline | None) -> None:
        self.cwd = cwd
        self.platform = platform
        self.watch = Watch.empty()
        self._store = store
        self._deadline = deadline
        self.variable("USERPROFILE" if os.name == "nt" else "HOME")  # It is what `~` means.

    def variable(self, name: str) -> str:
        value = self.watch.variables[name] = os.environ.get(name)
        return value or ""

    def exists(self, path: str) -> bool:
        found = self.watch.exists[path] = os.path.exists(path)
        return found

    def project_folders(self) -> list[str]:
        """From the working folder up to its repository's root; just itself outside of one."""
        folders = upwards(self.cwd)
        for count, folder in enumerate(folders, 1):
            if self.exists(os.path.join(folder, ".git")):
                return folders[:count]
        return [self.cwd]

    def subfolders(self, folder: str) -> list[str]:
        self.watch.add(folder, folder)
        try:
            return [child.path for child in _children(folder) if os.path.isdir(child)]
        except (OSError, ValueError):
            return []

    def document(self, *parts: str) -> dict[str, Any]:
        """A host's settings file. One that the host could not read either counts as empty."""
        path = os.path.join(*parts)
        try:
            return read_document(path) if self.watch.add(os.path.dirname(path), path) else {}
        except (InputError, OSError):
            return {}

    def entries(self, folder: str, layout: Layout, *, within: str | None = None) -> list[Entry]:
        """The skills' files under `folder`, shallowest first. No link leads out of `within`."""
        if not self.exists(folder):
            return []
        known: dict[str, tuple[int, Any]] = self._store.load((folder, layout.name)) or {}
        parsed: dict[str, tuple[int, Any]] = {}
        found = []
        try:
            for path, problem in self._walk(folder, layout, within):
                status = None if problem else self.watch.add(folder, path)
                if status is None:
                    found.append(unusable(path, problem or "it is a link to nothing"))
                    continue
                stamp = stamp_of(status)
                if stamp != UNSETTLED and path in known and known[path][0] == stamp:
                    entry = Entry(*known[path][1])
                else:
                    entry = read_entry(path)
                parsed[path] = stamp, tuple(entry)
                quirks = _quirks_of_place(path[len(folder) :], layout)
                found.append(entry._replace(quirks=entry.quirks + quirks) if quirks else entry)
        except OutOfTime:
            self._store.save((folder, layout.name), known | parsed)
            raise
        if parsed != known:
            self._store.save((folder, layout.name), parsed)
        return found

    def _walk(
        self, root: str, layout: Layout, within: str | None
    ) -> Iterator[tuple[str, str | None]]:
        """Each skill's file, or a path with what is wrong with it."""
        queue = deque([root])
        seen: set[tuple[int, int]] = set()
        while queue:
            if self._deadline and self._deadline.expired:
                raise OutOfTime
            folder = queue.popleft()
            if len(seen) >= MAX_FOLDERS:
                yield root, f"the search stopped at the limit of {MAX_FOLDERS:,} folders"
                return
            # Where no skill can lie inside another, watching a skill's file is enough.
            if layout is Layout.FLAT and folder != root and _holds_skill(folder):
                yield os.path.join(folder, "SKILL.md"), None
                continue
            status = self.watch.add(root, folder)
            if status is None or (status.st_dev, status.st_ino) in seen:
                continue
            seen.add((status.st_dev, status.st_ino))
            try:
                children = _children(folder)
            except OSError as error:
                yield folder, f"the folder can't be read: {error.strerror}"
                continue
            is_skill = any(child.name == "SKILL.md" for child in children)
            for child in children:
                if within and not is_within(child.path, within):
                    yield child.path, "it is a link that leads out of the root"
                elif _is_wanted(child.name, layout):
                    yield child.path, None
                elif child.name in _NEVER_SEARCHED or (is_skill and child.name in _A_SKILLS_OWN):
                    continue
                elif child.name == "venv" and not self.exists(os.path.join(child, "SKILL.md")):
                    continue  # An environment, not a skill about them.
                elif child.is_symlink() or child.is_dir():
                    if os.path.isdir(child):
                        queue.append(child.path)
                    else:
                        self.exists(child.path)  # A broken link may come to lead somewhere.


def upwards(folder: str) -> list[str]:
    """A folder and each one above it."""
    parent = os.path.dirname(folder)
    return [folder] if parent == folder else [folder, *upwards(parent)]


def is_within(path: str, root: str) -> bool:
    return os.path.join(os.path.realpath(path), "").startswith(os.path.join(root, ""))


def _quirks_of_place(relative: str, layout: Layout) -> tuple[str, ...]:
    *folders, _ = relative.strip(os.sep).split(os.sep)
    quirks = {
        "hidden": any(name.startswith(".") for name in folders),
        "nested": layout is Layout.FLAT and len(folders) > 1,
        "deep": len(folders) > 6,
        "venv": "venv" in folders,
        "folderless": not folders,
    }
    return tuple(quirk for quirk, present in quirks.items() if present)


def _children(folder: str) -> list[os.DirEntry[str]]:
    """In a fixed order, with links last: a folder is reached by its own name if it can be."""
    with os.scandir(folder) as children:
        return sorted(children, key=lambda child: (child.is_symlink(), child.name))


def _holds_skill(folder: str) -> bool:
    try:
        return "SKILL.md" in os.listdir(folder)  # `exists` would ignore letter case on a Mac.
    except OSError:
        return False


def _is_wanted(name: str, layout: Layout) -> bool:
    return name.endswith(".md") if layout is Layout.LOOSE else name.lower() == "skill.md"
