"""`changed`: whether a file or a whole tree differs in content. Only names are ever sent."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from .._definition import Source
from .._errors import IndexingError
from .._storage.state import Mark
from . import index
from .base import Context, Excerpt, Line, differs, make_absolute
from .walk import Walk


def prepare(entry: dict[str, Any]) -> list[str]:
    return make_absolute(entry, "changed")


def read(source: Source, context: Context) -> "Tree":
    trees = context.store.trees
    known = index.load(trees / f"{source.id}.json") or {}
    walk = Walk(source, context, known)
    finished = walk.run()
    found = walk.found if finished else known | walk.found
    tree = Tree(source, context, walk.is_folder, found)
    if not context.dry_run:
        # These only save time and give names, so a tick can do without them.
        with suppress(OSError):
            if found != known:
                index.save(trees / f"{source.id}.json", found)
            if finished and not tree.listing(tree.mark).exists():
                index.save(tree.listing(tree.mark), found)
    if not finished:
        raise IndexingError("there is too much to hash in one tick; the next carries on")
    return tree


class Tree:
    """The reading of a folder, or of one file, whose index is `found`."""

    modified: float | None = None

    def __init__(
        self, source: Source, context: Context, is_folder: bool, found: index.Index
    ) -> None:
        self.mark: Mark = {"digest": index.digest_of(found)}
        self._source = source
        self._context = context
        self._is_folder = is_folder
        self._found = found
        self._compared: dict[str, list[tuple[str, str]]] = {}

    def listing(self, mark: Mark) -> Path:
        """Where the index that `mark` stands for is kept, for as long as the state holds it."""
        return self._context.store.trees / f"{mark['digest']}.json"

    def changes(self, old: Mark | None) -> Sequence[str]:
        if not differs(old, self.mark):
            return []
        top = self._context.gate.locate(self._source)
        paths = [path for path, _ in self._differences(old)] if self._is_folder else []
        return [os.path.normpath(os.path.join(top, path)) for path in paths or [""]]

    def excerpt(self, old: Mark | None) -> Excerpt:
        if not differs(old, self.mark):
            return Excerpt(is_paths=True)
        raw = [f"{how} {path}".replace("\n", " ") for path, how in self._differences(old)]
        lines = [Line(text, place) for place, text in enumerate(raw)]
        gap = "" if raw else "it is not known which of its files changed"
        return Excerpt(raw, lines, gap=gap, is_paths=True)

    def _differences(self, old: Mark | None) -> list[tuple[str, str]]:
        if old is None:
            return []
        if old["digest"] not in self._compared:
            before = index.load(self.listing(old))
            self._compared[old["digest"]] = (
                index.differences(before, self._found) if before is not None else []
            )
        return self._compared[old["digest"]]
