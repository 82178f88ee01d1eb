"""The input file: its rows, and what one pass over them can tell before anything is sent."""

import json
from collections.abc import Iterator
from pathlib import Path

from .._errors import InputError
from .._questions import State
from ..kit.tables import Row, Table, find_column

MAX_COLUMNS = 16_384  # A spreadsheet's own limit.


class Source:
    """Reads the whole file once, so that a bad line is found before any money is spent."""

    def __init__(self, path: Path, column: str | None, format: str | None) -> None:
        if not path.is_file():
            raise InputError(
                f"{path} is not a regular file, which a batch needs in order to resume"
            )
        self.path = path
        self.column = column
        self._format = format
        self.count = 0
        self.columns: dict[str, None] = {}  # an ordered set
        for row in self:
            self.count += 1
            self.columns |= dict.fromkeys(row.cells)
            if len(self.columns) > MAX_COLUMNS:
                raise InputError(f"{path} has more than the limit of {MAX_COLUMNS:,} columns")
        if not self.count:
            raise InputError(f"{path} has no rows")
        if column and find_column(self.columns, column) is None:
            there = ", ".join(map(repr, self.columns))
            raise InputError(f"{path} has no column {column!r}; there are: {there:.300}")

    def __iter__(self) -> Iterator[Row]:
        return iter(Table(self.path, [self.column] if self.column else [], self._format))

    def state(self, row: Row) -> State:
        """The named column, or the only one, or else the whole row as an object."""
        if self.column is None and len(self.columns) != 1:
            return row.cells
        cell = row.get(self.column or next(iter(self.columns)))
        if isinstance(cell, str | dict | list):
            return cell
        return "" if cell is None else json.dumps(cell)

    @property
    def has_byte_order_mark(self) -> bool:
        with self.path.open("rb") as file:
            return file.read(3) == "\ufeff".encode()
