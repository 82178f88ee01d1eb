"""What a roster was read from, so that one `stat` a file tells whether it still holds."""

import os
import time
from contextlib import suppress
from operator import attrgetter
from typing import NamedTuple

UNSETTLED = 0  # a stamp that no file has

_FACTS = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino")


class Watch(NamedTuple):
    """Variables and files, as they were when a roster was read."""

    variables: dict[str, str | None]
    is_set: dict[str, bool]  # the variables that may hold a key
    exists: dict[str, bool]
    # By folder: paths within it, and their stamps. Short paths are a third quicker to look up.
    stamps: dict[str, tuple[list[str], list[int]]]

    def add(self, folder: str, path: str) -> os.stat_result | None:
        """Watch `path`, which is `folder` or under it, from before it is read."""
        try:
            status = os.stat(path)
        except (OSError, ValueError):
            self.exists[path] = False
            return None
        paths, stamps = self.stamps.setdefault(folder, ([], []))
        paths.append(path[len(folder) :].lstrip(os.sep) or os.curdir)
        stamps.append(stamp_of(status))
        return status

    def holds(self) -> bool:
        """Whether nothing has changed."""
        with suppress(OSError):
            return (
                all(os.environ.get(name) == was for name, was in self.variables.items())
                and all(bool(os.environ.get(name)) == was for name, was in self.is_set.items())
                and all(os.path.exists(path) == was for path, was in self.exists.items())
                and all(
                    _stamps(folder, paths) == was for folder, (paths, was) in self.stamps.items()
                )
            )
        return False


def stamp_of(status: os.stat_result) -> int:
    """A file changed within this tick of its clock could change again and look the same."""
    changed = max(status.st_mtime_ns, status.st_ctime_ns)
    tick = 0.02 if changed % 10**9 else 2
    return UNSETTLED if abs(time.time() - changed / 1e9) < tick else hash(_FACTS(status))


def _stamps(folder: str, paths: list[str]) -> list[int]:
    if os.stat not in os.supports_dir_fd:
        return [hash(_FACTS(os.stat(os.path.join(folder, path)))) for path in paths]
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        return [hash(_FACTS(os.stat(path, dir_fd=handle))) for path in paths]
    finally:
        os.close(handle)
