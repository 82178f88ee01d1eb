"""Cells in a grid: split them, and find the header. No line is dropped on a guess."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, dropwhile, islice
from typing import NamedTuple

from ..._errors import InputError
from ._rows import Row, find_column
from ._text import MAX_ROW_CHARS

HEADER_WITHIN = 30  # rows

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_NUMBER = re.compile(r"[\W_]*+\d[\d\W_]*+")  # or a date, or a price
_SENTENCE = re.compile(r"\s\S++\s.*[.!]\s*$")


class Record(NamedTuple):
    """A row that is not empty, before its columns have names."""

    line: int
    cells: list[str]

    @property
    def width(self) -> int:
        """The number of cells up to the last that is filled."""
        return max((place for place, cell in enumerate(self.cells, 1) if cell.strip()), default=0)

    def names(self, columns: Sequence[str]) -> bool:
        """Whether the first of `columns` is here. The others may be mistyped or absent."""
        return bool(columns) and find_column(self.cells, columns[0]) is not None


def split(
    lines: Callable[[], Iterator[str]], columns: Sequence[str], header_line: int | None
) -> Iterator[Record]:
    """The records of delimited text. Each call of `lines` starts again from the first line."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))
    declared = re.fullmatch(r"sep=(.)[,;\t]*\s*", next(lines(), ""), re.IGNORECASE)
    above = max(bool(declared), (header_line or 1) - 1)
    top = list(islice(lines(), above, above + HEADER_WITHIN))
    candidates = declared[1] if declared else _SEPARATORS
    separator, width = _separator(top, candidates, lambda r: bool(header_line) or r.names(columns))
    # Spaces after a separator are part of the cell, unless the header has them too.
    parts = next((line for line in top if line.count(separator) + 1 >= width), "").split(separator)
    spaced = header_line != 0 and {part[:1] for part in parts[1:]} == {" "}
    is_literal = separator == "\t" and _has_even_tabs(islice(lines(), above, None))
    rest: Iterator[str] = islice(lines(), above, None)
    return _records(map(_requoted, rest) if is_literal else rest, separator, above, spaced)


def looks_like_table(top: Sequence[str], columns: Sequence[str]) -> bool:
    """Whether these first lines have a header with the column, or split into rows of one width."""
    for separator in _SEPARATORS:
        sample = _sample(top, separator)
        if any(each.names(columns) for each in sample if each is sample[0] or each.width > 1):
            return True
        if len(sample) > 1 and {len(each.cells) for each in sample} == {max(2, sample[0].width)}:
            return True
    return False


def named_rows(
    records: Iterator[Record],
    columns: Sequence[str],
    header_line: int | None,
    note: Callable[[str], None],
) -> Iterator[Row]:
    """The records under the header, as rows. The arguments are those of `Table`."""
    if header_line == 0:
        for line, cells in records:
            yield Row(line, {f"column {place}": cell for place, cell in enumerate(cells, 1)})
        return
    top = list(islice(dropwhile(lambda r: r.line < (header_line or 0), records), HEADER_WITHIN))
    if not top:
        return
    place = 0 if header_line else _find_header(top, columns)
    names = _column_names(top[place])
    if place:
        note(f"skipped the title above the header, which is line {top[place].line}")
    elif not header_line and not top[0].names(columns):
        note(f"line {top[0].line} is taken for the header; if it is a row, pass --no-header")
    for record in chain(top[place + 1 :], records):
        if len(record.cells) > len(names) and record.width > len(names):
            raise InputError(
                f"line {record.line}: {record.width} cells under a header of {len(names)} names; "
                "name every column, and put quotes around any cell that holds the separator"
            )
        yield Row(record.line, dict(zip(names, record.cells + [""] * len(names), strict=False)))


def _find_header(top: Sequence[Record], columns: Sequence[str]) -> int:
    """The header's place. It is the first record, unless that is plainly a title."""
    first = top[0]
    if first.names(columns):
        return 0
    named = next((place for place, record in enumerate(top) if record.names(columns)), 0)
    width = _usual([record.width for record in top])
    place = named or next(place for place, record in enumerate(top) if record.width >= width)
    header = top[place]
    if place == 0:
        if _is_data(first):
            raise InputError(
                f"line {first.line} looks like a row, not a header: pass --no-header, "
                f"or else --header-line {first.line}"
            )
        # A gap under the first line alone may set a title apart, as in a file of one column.
        has_gap = len(top) > 2 and first.line + 1 < top[1].line == top[2].line - 1
        if has_gap and not _is_data(top[1]):
            raise _in_doubt(first, top[1])
        return 0
    is_wider = all(title.width < header.width for title in top[:place])
    if is_wider and not _is_data(header) and (named or _is_set_apart(top, place)):
        return place
    raise _in_doubt(first, header, columns[0] if named else None)


def _in_doubt(first: Record, other: Record, column: str | None = None) -> InputError:
    lacks = f"it has no column {column!r}, so " if column else ""
    return InputError(
        f"line {first.line}: {lacks}is this a title or the header? It has: "
        f"{', '.join(first.cells):.200}. Pass --header-line {other.line} if it is a title, "
        f"--header-line {first.line} if it is the header, or --no-header"
    )


def _is_data(record: Record) -> bool:
    return any(_NUMBER.fullmatch(cell) or _SENTENCE.search(cell[-200:]) for cell in record.cells)


def _is_set_apart(top: Sequence[Record], place: int) -> bool:
    """Whether a gap is above the record at `place`, or a column of numbers is below it."""
    below = zip(*(record.cells for record in top[place + 1 :]), strict=False)
    is_table = all(record.width > 1 for record in top[place:])
    has_gap = top[place - 1].line + 1 < top[place].line
    return is_table and (has_gap or any(all(map(_NUMBER.fullmatch, cells)) for cells in below))


def _usual(widths: Iterable[int]) -> int:
    """The width that holds the most cells, so that a few short titles don't count."""
    counts = Counter(widths)
    return max(counts, key=lambda width: width * counts[width], default=0)


def _separator(
    top: Sequence[str], candidates: str, is_header: Callable[[Record], bool]
) -> tuple[str, int]:
    """The separator, and the number of columns that it makes."""

    def fit(separator: str) -> tuple[bool, int, int]:
        """Best is one that shows the header, then the most rows of one width, then the widest."""
        sample = _sample(top, separator)
        header = next(filter(is_header, sample), None)
        widths = [len(record.cells) for record in sample]
        width = len(header.cells) if header else _usual(widths)
        return header is not None, widths.count(width) * (width > 1), width

    separator = max(candidates, key=fit)
    if (width := fit(separator)[2]) > 1:
        return separator, width
    # Under a first line of one cell, a comma is part of the text.
    first = _QUOTED.sub("", next(filter(str.strip, top), ""))
    return next((each for each in candidates if each in first), _NO_SEPARATOR), 1


def _sample(top: Sequence[str], separator: str) -> list[Record]:
    sample: list[Record] = []
    with suppress(InputError):  # The wrong separator, or a cell that runs on past these lines.
        sample.extend(_records(top, separator, 0, spaced=True))
    return sample


def _records(lines: Iterable[str], separator: str, above: int, spaced: bool) -> Iterator[Record]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
    start = above + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Record(start, cells)
            start = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"line {start}: a quote is unclosed or misplaced ({error}); put the whole cell in "
            'quotes, and write each quote within it as ""'
        ) from None


def _has_even_tabs(lines: Iterable[str]) -> bool:
    """Then each line is a row, whatever quotes it holds: many programs write tabs with none."""
    return len({line.count("\t") for line in lines if line.strip()}) == 1


def _requoted(line: str) -> str:
    cells = line.rstrip("\r\n").split("\t")
    return "\t".join(
        cell if _QUOTED.fullmatch(cell) else '"{}"'.format(cell.replace('"', '""'))
        for cell in cells
    )


def _column_names(header: Record) -> list[str]:
    named = enumerate(header.cells[: header.width], 1)
    names = [cell.strip() or f"column {place}" for place, cell in named]
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"line {header.line}: the header has {name!r} twice; rename one")
    return names
