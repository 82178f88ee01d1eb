"""Stream rows from CSV, TSV, JSON Lines or plain lines, as people and spreadsheets save them."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from .._errors import InputError
from ._header import TEXT, find_column, find_header, records, span

__all__ = ["FORMATS", "Row", "find_column", "read_rows"]

MAX_ROW_CHARS = 4 << 20
FORMATS = ("csv", "tsv", "jsonl", "lines")

_SUFFIXES = {
    **dict.fromkeys([".csv", ".tsv", ".tab"], "csv"),
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
    ".json": "json",
}
_HEADER_WITHIN = 30  # lines
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, Any]

    def get(self, column: str) -> Any:
        """The cell under `column` in any letter case, or None."""
        name = find_column(self.cells, column)
        return None if name is None else self.cells[name]


def read_rows(path: Path, *, column: str | None = None, format: str | None = None) -> Iterator[Row]:
    """The non-empty rows of a file. Raises InputError, naming the line, or OSError.

    `column` is one that the caller needs: it marks the header below any title, and names the
    value of a plain line. `format` is one of FORMATS; by default the file's ending tells.
    """
    read = {
        "csv": _table_rows,
        "tsv": _table_rows,
        "jsonl": _json_rows,
        "json": _json_objects,
        "lines": _plain_rows,
        None: _table_or_plain_rows,
    }
    try:
        yield from read[format or _SUFFIXES.get(path.suffix.lower())](path, column)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except InputError as error:
        raise InputError(f"{path}, {error}") from None


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_ROW_CHARS + 1), ""), 1):
            if len(line) > MAX_ROW_CHARS:
                raise InputError(f"line {number}: longer than {MAX_ROW_CHARS:,} characters")
            if "\0" in line:
                raise InputError(f"line {number}: holds a NUL byte: save it as UTF-8 text")
            if number == 1 and line.startswith("```"):
                raise InputError("line 1: remove the Markdown fence around the rows")
            yield line


def _table_or_plain_rows(path: Path, column: str | None) -> Iterator[Row]:
    """Spreadsheets save a table with tabs as `.txt`. A header with the column gives it away."""
    names = re.split(r'["\t,;|]', next(filter(str.strip, _lines(path)), ""))
    return (_table_rows if column and find_column(names, column) else _plain_rows)(path, column)


def _plain_rows(path: Path, column: str | None) -> Iterator[Row]:
    for number, line in enumerate(_lines(path), 1):
        if text := line.strip():
            yield Row(number, {column or TEXT: text})


def _json_rows(path: Path, column: str | None) -> Iterator[Row]:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not JSON")

    for row in _plain_rows(path, TEXT):
        try:
            value = json.loads(row.cells[TEXT], parse_constant=refuse)
        except (ValueError, RecursionError) as error:
            why = getattr(error, "msg", error)
            raise InputError(f"line {row.line}: expected one JSON value a line ({why})") from None
        yield Row(row.line, value if isinstance(value, dict) else {column or TEXT: value})


def _json_objects(path: Path, column: str | None) -> Iterator[Row]:
    """JSON Lines under a `.json` name. An array there is a whole data set, not one row."""
    if next(_lines(path), "").lstrip().startswith("["):
        raise InputError("line 1: expected one JSON value a line, not an array (try jq -c '.[]')")
    return _json_rows(path, column)


def _table_rows(path: Path, column: str | None) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))
    separator, above = find_header(list(islice(_lines(path), _HEADER_WITHIN)), column)
    lines: Iterator[str] = islice(_lines(path), above, None)
    if separator == "\t" and _has_even_tabs(islice(_lines(path), above, None)):
        lines = map(_requoted, lines)
    rows = records(lines, separator, above)
    header = _column_names(*next(rows, (0, [])))
    for number, cells in rows:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"line {number}: {span(cells)} cells under a header of {len(header)} names; name "
                f"every column, and put quotes around any cell that holds {separator!r}"
            )
        yield Row(number, dict(zip(header, chain(cells, [""] * len(header)), strict=False)))


def _has_even_tabs(lines: Iterable[str]) -> bool:
    """Then each line is a row, whatever quotes it holds: many programs write tabs with none."""
    return len({line.count("\t") for line in lines if line.strip()}) == 1


def _requoted(line: str) -> str:
    cells = line.rstrip("\r\n").split("\t")
    return "\t".join(
        cell if _QUOTED.fullmatch(cell) else '"{}"'.format(cell.lstrip(" ").replace('"', '""'))
        for cell in cells
    )


def _column_names(line: int, cells: list[str]) -> list[str]:
    named = enumerate(cells[: span(cells)], 1)
    names = [cell.strip() or f"column {place}" for place, cell in named]
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"line {line}: the header has {name!r} twice; rename one")
    return names
