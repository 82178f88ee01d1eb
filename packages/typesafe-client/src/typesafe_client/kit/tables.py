"""Stream rows from CSV, TSV, JSON Lines or plain lines, as people and spreadsheets save them."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from .._errors import InputError

MAX_ROW_CHARS = 4 << 20
TEXT = "text"  # The name of a plain line's one column.
FORMATS = ("csv", "jsonl", "lines")

_SUFFIXES = {
    **dict.fromkeys([".csv", ".tsv", ".tab"], "csv"),
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
    ".json": "json",
}
_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_HEADER_WITHIN = 30  # lines


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, Any]

    def get(self, column: str) -> Any:
        """The cell under `column` in any letter case, or None."""
        name = find_column(self.cells, column)
        return None if name is None else self.cells[name]


def find_column(names: Iterable[str], column: str) -> str | None:
    """The name that `column` means: itself, or one that differs only in case and padding."""
    alike = [name for name in names if name.strip().casefold() == column.strip().casefold()]
    return column if column in alike else next(iter(alike), None)


def read_rows(path: Path, *, column: str | None = None, format: str | None = None) -> Iterator[Row]:
    """The non-empty rows of a file. Raises InputError, naming the line, or OSError.

    `column` is one that the caller needs: it marks the header below any title, and names the
    value of a plain line. `format` is one of FORMATS; by default the file's ending tells.
    """
    read = {"csv": _csv_rows, "jsonl": _json_rows, "json": _json_objects, "lines": _plain_rows}
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = _bounded(iter(lambda: file.readline(MAX_ROW_CHARS + 1), ""))
        try:
            yield from read[format or _SUFFIXES.get(path.suffix.lower(), "lines")](lines, column)
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from None
        except InputError as error:
            raise InputError(f"{path}, {error}") from None


def _bounded(lines: Iterator[str]) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_ROW_CHARS:
            raise InputError(f"line {number}: longer than {MAX_ROW_CHARS:,} characters")
        if "\0" in line:
            raise InputError(f"line {number}: holds a NUL byte: save it as UTF-8 text")
        if number == 1 and line.startswith("```"):
            raise InputError("line 1: remove the Markdown fence around the rows")
        yield line


def _plain_rows(lines: Iterator[str], column: str | None) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if text := line.strip():
            yield Row(number, {column or TEXT: text})


def _json_rows(lines: Iterator[str], column: str | None) -> Iterator[Row]:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not JSON")

    for row in _plain_rows(lines, TEXT):
        try:
            value = json.loads(row.cells[TEXT], parse_constant=refuse)
        except (ValueError, RecursionError) as error:
            why = getattr(error, "msg", error)
            raise InputError(f"line {row.line}: expected one JSON value a line ({why})") from None
        yield Row(row.line, value if isinstance(value, dict) else {column or TEXT: value})


def _json_objects(lines: Iterator[str], column: str | None) -> Iterator[Row]:
    """JSON Lines under a `.json` name. An array there is a whole data set, not one row."""
    first = next(lines, "")
    if first.lstrip().startswith("["):
        raise InputError("line 1: expected one JSON value a line, not an array (try jq -c '.[]')")
    return _json_rows(chain([first], lines), column)


def _csv_rows(lines: Iterator[str], column: str | None) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))
    top = list(islice(lines, _HEADER_WITHIN))
    separator, above = _find_header(top, column)
    records = _records(chain(top[above:], lines), separator, above)
    header = _column_names(*next(records, (0, [])))
    for number, cells in records:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"line {number}: {len(cells)} cells under a header of {len(header)}; "
                f"put quotes around any cell that holds {separator!r}"
            )
        yield Row(number, dict(zip(header, chain(cells, [""] * len(header)), strict=False)))


def _records(lines: Iterable[str], separator: str, above: int) -> Iterator[tuple[int, list[str]]]:
    """Each non-empty record with the number of its first line."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start = above + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield start, cells
            start = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {start}: a quote is unclosed or misplaced ({error})") from None


def _find_header(top: Sequence[str], column: str | None) -> tuple[str, int]:
    """The separator, and the number of lines above the header."""
    if top and (declared := re.fullmatch(r"sep=(.)[,;\t]*\s*", top[0], re.IGNORECASE)):
        return declared[1], _header_line(_sample(top[1:], declared[1], 1), column) - 1
    samples = {separator: _sample(top, separator, 0) for separator in _SEPARATORS}

    def fit(separator: str) -> tuple[bool, int, int]:
        """Best is a header that has the column, then most rows as wide as it, then the widest."""
        sample = samples[separator]
        header = sample.get(_header_line(sample, column), [])
        alike = sum(len(cells) == len(header) for cells in sample.values())
        return (
            find_column(header, column or TEXT) is not None,
            alike * (len(header) > 1),
            len(header),
        )

    separator = max(_SEPARATORS, key=fit)
    line = _header_line(samples[separator], column)
    if not column and _may_be_title(samples[separator], line):
        raise InputError(f"line {line}: is this a title or the header? Name a column to settle it")
    # Under a header of one cell, a comma is part of the text.
    return separator if fit(separator)[2] > 1 else _NO_SEPARATOR, line - 1


def _sample(top: Sequence[str], separator: str, above: int) -> dict[int, list[str]]:
    sample: dict[int, list[str]] = {}
    with suppress(InputError):  # The wrong separator, or a cell that runs on past the sample.
        sample.update(_records(top, separator, above))
    return sample


def _header_line(sample: dict[int, list[str]], column: str | None) -> int:
    """The first row that has the column, else the first that fills most of the table's width."""
    widths = Counter(len(cells) for cells in sample.values())
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    for line, cells in sample.items():
        # In one column, only its name can tell the header from a title.
        if (column or len(cells) == 1) and find_column(cells, column or TEXT):
            return line
    for line, cells in sample.items():
        if sum(bool(cell.strip()) for cell in cells) >= min(width, max(2, width / 2)):
            return line
    return min(sample, default=1)


def _may_be_title(sample: dict[int, list[str]], line: int) -> bool:
    """Whether a gap parts this row from one with no digits, which has the next right under it."""
    below = min((n for n in sample if n > line), default=line)
    return (
        below > line + 1
        and below + 1 in sample
        and find_column(sample[line], TEXT) is None
        and not re.search(r"\d", "".join(sample[below]))
    )


def _column_names(line: int, cells: list[str]) -> list[str]:
    names = [cell.strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    names = [name or f"column {place}" for place, name in enumerate(names, 1)]
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"line {line}: the header has {name!r} twice; rename one")
    return names
