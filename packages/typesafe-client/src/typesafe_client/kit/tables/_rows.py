"""A row, and how a column is found by the name that a person types."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from typing import Any, NamedTuple

_ABSENT = object()


class Row(NamedTuple):
    """The `cells` of a row by column, and the `line` on which it starts."""

    line: int
    cells: dict[str, Any]

    def get(self, column: str) -> Any:
        """The cell under `column`, or None. `user.tags.0` reaches into nested JSON."""
        cell = _reach(self.cells, column)
        return None if cell is _ABSENT else cell

    def has(self, column: str) -> bool:
        """Whether the row has `column`, blank or not."""
        return _reach(self.cells, column) is not _ABSENT


def find_column(names: Collection[str], column: str) -> str | None:
    """The one of `names` that `column` means, whatever its letter case and spacing, or None."""
    if column in names:
        return column
    # A column with no name is called "column 2", and "2" means it too.
    meant = _folded(column), f"column{column}"
    return next((name for name in names if _folded(name) in meant), None)


@lru_cache(maxsize=1024)
def _folded(name: str) -> str:
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name)).casefold()


def _reach(value: Any, path: str) -> Any:
    if isinstance(value, list):
        value = {str(place): item for place, item in enumerate(value)}
    if not isinstance(value, dict):
        return _ABSENT
    if (name := find_column(value, path)) is not None:
        return value[name]
    first, _, rest = path.partition(".")
    name = find_column(value, first) if rest else None
    return _ABSENT if name is None else _reach(value[name], rest)
