"""`changed`: whether a file or a whole tree differs in content. Only names are ever sent."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from typesafe_client.kit.text import one_line

from .._definition import Source
from .._errors import IndexingError
from .._storage.state import Mark
from . import index
from .base import SNAPSHOT_CHARS, Context, Excerpt, make_absolute
from .walk import Walk


def prepare(entry: dict[str, Any]) -> list[str]:
    return make_absolute(entry, "changed")


def read(source: Source, context: Context) -> "Tree":
    trees = context.store.trees
    known = index.load(trees / f"{source.id}.json") or {}
    walk = Walk(source, context, known)
    finished = walk.run()
    found = walk.found if finished else known | walk.found
    tree = Tree(source, walk.is_folder, found, trees)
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
    modified: float | None = None

    def __init__(self, source: Source, is_folder: bool, found: index.Index, trees: Path) -> None:
        self.mark: Mark = {"digest": index.digest_of(found)}
        self._source = source
        self._is_folder = is_folder
        self._found = found
        self._trees = trees

    def listing(self, mark: Mark) -> Path:
        """Where the index that `mark` stands for is kept, for as long as a baseline holds it."""
        return self._trees / f"{mark['digest']}.json"

    def changes(self, old: Mark | None) -> Sequence[str]:
        differences = self._differences(old) if self._is_folder else None
        if not differences:
            return [self._source.label]
        return [os.path.normpath(f"{self._source.target}/{path}") for path, _ in differences]

    def excerpt(self, old: Mark | None) -> Excerpt:
        from typesafe_client.kit.redact import redact

        differences = self._differences(old)
        if differences is None:
            return Excerpt("(there is no earlier listing)", whole=False, fresh=math.inf)
        if not differences and old != self.mark:
            return Excerpt("(it changed, and changed back)", whole=False, fresh=math.inf)
        last = differences[-SNAPSHOT_CHARS // 8 :]
        text = "\n".join(f"{how} {one_line(path)}" for path, how in last)
        text = redact(text) or "(no file was added, edited or removed)"
        whole = last == differences
        return Excerpt(text, whole=whole, fresh=len(text) if whole else math.inf)

    def _differences(self, old: Mark | None) -> list[tuple[str, str]] | None:
        if old == self.mark:
            return []
        before = index.load(self.listing(old)) if old else None
        return None if before is None else index.differences(before, self._found)
