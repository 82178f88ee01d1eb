"""What is known of a tree: for each folder, its entries' stamps and hashes.

A folder is a few long strings, not an object for each file, so that a large tree loads quickly
and an unchanged folder costs one comparison.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self, TypeAlias

from typesafe_client.kit.files import write_whole

from .._digest import digest

VERSION = 1


class Folder(NamedTuple):
    stamps: str  # "NAME/STAMP" for each entry, joined by NUL. A hash holds while its stamp does.
    hashes: str  # joined by spaces
    digest: str  # of the names and hashes

    @classmethod
    def of(cls, stamps: Sequence[str], hashes: Sequence[str]) -> Self:
        names = (stamp.partition("/")[0] for stamp in stamps)
        content = sorted(map("/".join, zip(names, hashes, strict=True)))
        return cls("\0".join(stamps), " ".join(hashes), digest("\0".join(content)))

    def entries(self) -> Iterator[tuple[str, str]]:
        return zip(self.stamps.split("\0"), self.hashes.split(), strict=False)

    def by_name(self) -> dict[str, str]:
        return {stamp.partition("/")[0]: content for stamp, content in self.entries()}


Index: TypeAlias = dict[str, Folder]  # by the folder's path from the top: "", "src/", ...
EMPTY = Folder.of([], [])


def load(path: Path) -> Index | None:
    try:
        saved = json.loads(path.read_bytes())
        if saved["version"] == VERSION:
            return {name: Folder(*map(str, parts)) for name, parts in saved["folders"].items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    return None


def save(path: Path, index: Index) -> None:
    write_whole(path, json.dumps({"version": VERSION, "folders": index}).encode(), durable=False)


def digest_of(index: Index) -> str:
    return digest("\0".join(f"{name}{index[name].digest}" for name in sorted(index)))


def differences(before: Index, after: Index) -> list[tuple[str, str]]:
    """Each path that differs, and how."""
    found = []
    for folder in before.keys() | after.keys():
        old, new = before.get(folder, EMPTY), after.get(folder, EMPTY)
        if old.digest != new.digest:
            then, now = old.by_name(), new.by_name()
            for name in {name for name, _ in then.items() ^ now.items()}:
                how = "added" if name not in then else "edited" if name in now else "removed"
                found.append((folder + name, how))
    return sorted(found)
