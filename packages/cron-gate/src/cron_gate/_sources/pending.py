"""`pending`: a queue, which wakes the gate for as long as it is not empty.

No baseline keeps a queue's mark, so whatever is in it counts as new at every tick.
"""

import os
from collections.abc import Sequence
from typing import Any

from .._definition import Source
from .._digest import digest
from .._errors import SourceError
from .._storage.state import Mark
from . import file
from .base import Context, Excerpt, Line, differs, make_absolute

_NO_ITEMS = ("", "[]", "{}", "null")
_PLACEHOLDERS = {".gitkeep", ".keep", ".DS_Store"}


def prepare(entry: dict[str, Any]) -> list[str]:
    return make_absolute(entry, "pending")


def read(source: Source, context: Context) -> "Queue":
    path, name = context.path_of(source), context.gate.locate(source)
    if os.path.isdir(path):
        items = sorted(set(os.listdir(path)) - _PLACEHOLDERS)
        lines = [Line(item.replace("\n", " "), place) for place, item in enumerate(items)]
        excerpt = Excerpt([line.text for line in lines], lines, is_paths=True)
        return Queue([os.path.join(name, item) for item in items], excerpt, digest("/".join(items)))
    document = file.read(source, context._replace(dry_run=True))
    excerpt = document.excerpt(None)._replace(is_document=False)
    text = "".join(line.text for line in excerpt.lines).strip()
    if source.select and excerpt.raw == ["null"]:
        raise SourceError(
            "select finds nothing in it, not even an empty list: check the expression"
        )
    if text in _NO_ITEMS and not document.unread:
        return Queue([], Excerpt(), "")
    return Queue([name], excerpt, document.mark["digest"])


class Queue:
    """The reading of a queue, in which `waiting` are the paths to work on."""

    modified: float | None = None

    def __init__(self, waiting: Sequence[str], excerpt: Excerpt, content: str) -> None:
        self.mark: Mark = {"digest": content}
        self._waiting = waiting
        self._excerpt = excerpt

    def changes(self, old: Mark | None) -> Sequence[str]:
        return self._waiting if differs(old, self.mark) else []

    def excerpt(self, old: Mark | None) -> Excerpt:
        return self._excerpt
