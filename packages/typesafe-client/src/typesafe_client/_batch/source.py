"""A batch's own copy of its input, so that no edit to the file can part a row from its answer."""

import hashlib
import json
import pickle
import random
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .._errors import InputError
from .._state import State
from ..kit.tables import Row
from .cells import state_of

MAX_COLUMNS = 16_384  # A spreadsheet's own limit.
SMALL_CACHE = "cache_size=-256"  # KiB. The system caches the file anyway.

# `key` is the hash of a row's state, or null if that is blank. The lowest ranks are chosen.
_ROWS = "CREATE TABLE rows (place INTEGER PRIMARY KEY, key BLOB, rank REAL, row BLOB)"


class Entry(NamedTuple):
    place: int  # among the rows, from 0
    key: bytes | None
    copies: int  # how many chosen rows have this state, if this is the first of them; or else 0
    packed: bytes

    @property
    def row(self) -> Row:
        return Row(*pickle.loads(self.packed))


class Source:
    """Reads all the rows at once, so that a bad line is found before any money is spent.

    They wait in a private temporary database, which keeps memory flat.

    Args:
        rows: the input.
        name: what messages call it.
        columns: those that make the state. By default the only one, or else the whole row.
        limit: choose only so many rows.
        at_random: choose those at random, the same each time, and not from the top.
    """

    def __init__(
        self,
        rows: Iterable[Row],
        name: str,
        columns: Sequence[str],
        limit: int | None = None,
        at_random: bool = False,
    ) -> None:
        self.columns: dict[str, None] = {}  # an ordered set
        self._name = name
        self.named = columns
        self._db = sqlite3.connect("")
        try:
            self._load(rows, at_random)
            self._choose(limit)
        except BaseException as error:
            self.close()
            if isinstance(error, sqlite3.Error):
                raise OSError(f"can't copy {name} to the temporary folder: {error}") from None
            raise

    def __iter__(self) -> Iterator[Entry]:
        """The chosen rows, in order."""
        query = """
            SELECT place, key, coalesce((first = place) * copies, 0), row
            FROM rows LEFT JOIN states USING (key) WHERE rank <= ? ORDER BY place
        """
        return map(Entry._make, self._db.execute(query, [self._last_rank]))

    def close(self) -> None:
        self._db.close()

    def state(self, entry: Entry) -> State:
        only = list(self.columns) if len(self.columns) == 1 else []
        return state_of(entry.row, self.named or only) or ""

    def all_keys(self) -> Iterator[tuple[bytes]]:
        """The keys of the whole input, chosen or not."""
        return self._db.execute("SELECT key FROM rows WHERE key NOTNULL GROUP BY key")

    def all_rows(self) -> Iterator[Entry]:
        """The rows that are not blank, chosen or not."""
        query = "SELECT place, key, 0, row FROM rows WHERE key NOTNULL"
        return map(Entry._make, self._db.execute(query))

    def _load(self, rows: Iterable[Row], at_random: bool) -> None:
        absent = set(self.named)
        chance = random.Random(0)

        def record(place: int, row: Row) -> tuple[object, ...]:
            self.columns |= dict.fromkeys(row.cells)
            if len(self.columns) > MAX_COLUMNS:
                raise InputError(f"{self._name} has more than the limit of {MAX_COLUMNS:,} columns")
            absent.difference_update([name for name in absent if row.has(name)])
            state = state_of(row, self.named)
            key = state and hashlib.sha256(json.dumps(state).encode()).digest()[:16]
            return place, key, chance.random() if at_random else place, pickle.dumps(tuple(row))

        self._db.execute(f"PRAGMA {SMALL_CACHE}")
        self._db.execute(_ROWS)
        records = (record(place, row) for place, row in enumerate(rows))
        if not self._db.executemany("INSERT INTO rows VALUES (?, ?, ?, ?)", records).rowcount:
            raise InputError(f"{self._name} has no rows")
        if absent:
            raise no_such_column(self._name, min(absent), self.columns)

    def _choose(self, limit: int | None) -> None:
        query = "SELECT max(rank) FROM (SELECT rank FROM rows ORDER BY rank LIMIT ?)"
        (self._last_rank,) = self._db.execute(query, [limit or -1]).fetchone()
        self._db.execute(
            "CREATE TABLE states (key BLOB PRIMARY KEY, first INT, copies INT) WITHOUT ROWID"
        )
        self._db.execute(
            "INSERT INTO states SELECT key, min(place), count(*) FROM rows"
            " WHERE key NOTNULL AND rank <= ? GROUP BY key",
            [self._last_rank],
        )
        query = "SELECT count(*), count(*) - count(key) FROM rows WHERE rank <= ?"
        self.count, self.blank = self._db.execute(query, [self._last_rank]).fetchone()


def no_such_column(name: str, column: str, columns: Iterable[str]) -> InputError:
    there = ", ".join(map(repr, columns))
    return InputError(f"{name} has no column {column!r}; there are: {there:.300}")
