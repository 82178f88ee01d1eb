"""Every look at the disk or the environment that a roster depends on goes through a Scan."""

import os
from collections import deque
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any

from typesafe_client import InputError
from typesafe_client.kit.deadline import Deadline

from .._cache import Cache
from .._documents import Dialect, read_document
from .skill_file import SkillFile, read_skill_file, unusable
from .watch import UNSETTLED, Watch, stamp_of

MAX_FOLDERS = 100_000

_NEVER_SEARCHED = {
    *(".git", ".github", ".hub", ".archive", "node_modules", "site-packages", "__pycache__"),
    *(".venv", ".tox", ".nox", ".pytest_cache", ".mypy_cache", ".ruff_cache"),
}
_A_SKILLS_OWN = {"references", "templates", "assets", "scripts"}


class Layout(Enum):
    """Where a folder holds its skills."""

    DEEP = auto()  # a SKILL.md at any depth, also inside another skill's folder
    FLAT = auto()  # only NAME/SKILL.md; one in a category's folder has the quirk "nested"
    LOOSE = auto()  # every Markdown file


class OutOfTime(Exception):
    """The deadline passed. What had been parsed is saved."""


class Scan:
    """Looks around from `cwd`, and keeps a Watch on all that it saw.

    Args:
        cwd: the agent's working folder.
        platform: the host's own word for where the turn came from, if it has one.
        cache: keeps each folder's parsed files, so that only changed ones are read again.
        deadline: after it, `skill_files` raises OutOfTime.
    """

    def __init__(self, cwd: str, platform: str, cache: Cache, deadline: Deadline | None) -> None:
        self.cwd = cwd
        self.platform = platform
        self.watch = Watch({}, {}, {}, {})
        self.ignored: dict[str, str] = {}  # the settings and folders passed over, with why
        self._cache = cache
        self._deadline = deadline
        self._searched: dict[str, list[SkillFile]] = {}
        self._search_path: list[str] | None = None
        self.variable("USERPROFILE" if os.name == "nt" else "HOME")  # It is what `~` means.

    def variable(self, name: str) -> str:
        """An environment variable, or "". Its value is kept in the cache."""
        value = self.watch.variables[name] = os.environ.get(name)
        return value or ""

    def has_variable(self, name: str) -> bool:
        """Whether an environment variable is set. Its value is kept nowhere."""
        is_set = self.watch.is_set[name] = bool(os.environ.get(name))
        return is_set

    def exists(self, path: str) -> bool:
        """Whether anything is at `path`."""
        found = self.watch.exists[path] = os.path.exists(path)
        return found

    def children(self, folder: str) -> list[str]:
        """The paths of what is in `folder`, if it is one."""
        try:
            is_there = self.watch.add(os.path.dirname(folder), folder)
            return [child.path for child in _children(folder)] if is_there else []
        except OSError:
            return []

    def which(self, command: str) -> str | None:
        """Where a command is on the PATH, if it is."""
        import shutil

        if self._search_path is None:
            folders = self.variable("PATH").split(os.pathsep)
            self._search_path = [
                at for at in folders if os.path.isabs(at) and self.watch.add(at, at)
            ]
        return shutil.which(command, path=os.pathsep.join(self._search_path))

    def npm_package(self, command: str, package: str) -> str | None:
        """The folder of the npm package that gives `command`, if that is on the PATH."""
        path = self.which(command)
        # The command is a link into the package or, on Windows, a script beside node_modules.
        above = _upwards(os.path.realpath(path)) if path else []
        folders = (os.path.join(folder, "node_modules", *package.split("/")) for folder in above)
        return next(filter(os.path.isdir, folders), None)

    def repository(self, start: str = "") -> str | None:
        """The root of the repository that holds `start`, by default the working folder."""
        folders = _upwards(start or self.cwd)
        return next((at for at in folders if self.exists(os.path.join(at, ".git"))), None)

    def project_folders(self, start: str = "") -> list[str]:
        """From `start` up to its repository's root; outside of one, up to just below the home."""
        folders = _upwards(start or self.cwd)
        if root := self.repository(start):
            return folders[: folders.index(root) + 1]
        home = os.path.expanduser("~")
        return folders[: folders.index(home)] if home in folders else folders

    def settings(self, path: str, dialect: Dialect) -> dict[str, Any]:
        """A settings file; empty if there is none. Raises InputError if it can't be read."""
        try:
            is_there = self.watch.add(os.path.dirname(path), path)
            return read_document(path, dialect) if is_there else {}
        except OSError as error:
            raise InputError(f"{path} can't be read: {error.strerror}") from None

    def manifest(self, *parts: str) -> dict[str, Any]:
        """A file that describes plugins or a skill. One that can't be read describes nothing."""
        try:
            return self.settings(os.path.join(*parts), "JSON")
        except InputError:
            return {}

    def skill_file(self, path: str) -> SkillFile:
        """One file, of any name, that a host is told to load."""
        folder = os.path.dirname(path)
        self.watch.add(folder, path)
        file = read_skill_file(path, folder)
        return _whatever_its_name(file)

    def skill_files(
        self, root: str, layout: Layout, *, within: str | None = None
    ) -> list[SkillFile]:
        """The skills' files under `root`, shallowest first. No link leads out of `within`."""
        key = f"skill files {layout.name} {root}"
        if key not in self._searched:
            is_there = self.exists(root)
            self._searched[key] = self._read(key, root, layout, within) if is_there else []
        return self._searched[key]

    def _read(self, key: str, root: str, layout: Layout, within: str | None) -> list[SkillFile]:
        known: dict[str, tuple[Any, Any]] = self._cache.get(key) or {}
        parsed: dict[str, tuple[Any, Any]] = {}
        files = []
        try:
            for path, quirks, problem in self._walk(root, layout, within):
                status = None if problem else self.watch.add(root, path)
                if status is None:
                    files.append(unusable(path, root, problem or "it is a link to nothing"))
                    continue
                stamp = stamp_of(status)
                if stamp != UNSETTLED and path in known and known[path][0] == (stamp, quirks):
                    file = SkillFile._make(known[path][1])
                else:
                    file = read_skill_file(path, root, quirks)
                parsed[path] = (stamp, quirks), tuple(file)
                files.append(_whatever_its_name(file) if layout is Layout.LOOSE else file)
        except OutOfTime:
            self._cache.put(key, known | parsed)
            raise
        if parsed != known:
            self._cache.put(key, parsed)
        return files

    def _walk(
        self, root: str, layout: Layout, within: str | None
    ) -> Iterator[tuple[str, tuple[str, ...], str | None]]:
        """Each skill's file with the quirks of its place, or a path with what is wrong with it."""
        queue = deque([(root, False)])  # with whether a skill's folder is above
        seen: set[tuple[int, int]] = set()
        while queue:
            if self._deadline and self._deadline.expired:
                raise OutOfTime
            folder, is_inner = queue.popleft()
            if len(seen) >= MAX_FOLDERS:
                yield root, (), f"the search stopped at the limit of {MAX_FOLDERS:,} folders"
                return
            quirks = _quirks_of_place(folder[len(root) :], layout, is_inner)
            # Where no skill can lie inside another, watching a skill's file is enough.
            if layout is Layout.FLAT and folder != root and _holds_skill(folder):
                yield os.path.join(folder, "SKILL.md"), quirks, None
                continue
            status = self.watch.add(root, folder)
            if status is None or (status.st_dev, status.st_ino) in seen:
                continue
            seen.add((status.st_dev, status.st_ino))
            try:
                children = _children(folder)
            except OSError as error:
                yield folder, (), f"the folder can't be read: {error.strerror}"
                continue
            is_skill = any(child.name == "SKILL.md" for child in children)
            for child in children:
                if within and not is_within(child.path, within):
                    yield child.path, (), "it is a link that leads out of the root"
                elif _is_wanted(child.name, layout):
                    yield child.path, quirks, None
                elif child.name in _NEVER_SEARCHED or (is_skill and child.name in _A_SKILLS_OWN):
                    continue
                elif child.name == "venv" and not self.exists(os.path.join(child, "SKILL.md")):
                    continue  # An environment, not a skill about them.
                elif os.path.isdir(child) if child.is_symlink() else child.is_dir():
                    queue.append((child.path, is_inner or is_skill))
                elif child.is_symlink():
                    self.exists(child.path)  # A broken link may come to lead somewhere.


def is_within(path: str, root: str) -> bool:
    """Whether `path`, with its links followed, is the real folder `root` or lies under it."""
    return os.path.join(os.path.realpath(path), "").startswith(os.path.join(root, ""))


def _upwards(folder: str) -> list[str]:
    """A folder and each one above it."""
    parent = os.path.dirname(folder)
    return [folder] if parent == folder else [folder, *_upwards(parent)]


def _quirks_of_place(relative: str, layout: Layout, is_inner: bool) -> tuple[str, ...]:
    folders = [name for name in relative.split(os.sep) if name]
    quirks = {
        "folderless": not folders and layout is not Layout.LOOSE,
        "nested": layout is Layout.FLAT and len(folders) > 1,
        "inner": is_inner,
        "deep": len(folders) > 6,
        "hidden": any(name.startswith(".") for name in folders),
        "venv": "venv" in folders,
    }
    return tuple(quirk for quirk, present in quirks.items() if present)


def _whatever_its_name(file: SkillFile) -> SkillFile:
    return file._replace(quirks=tuple(quirk for quirk in file.quirks if quirk != "misnamed"))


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
