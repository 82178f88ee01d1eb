"""Find a table's separator and header in its first lines. No row is dropped on a guess."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from .._errors import InputError

TEXT = "text"  # The name of a plain line's one column.

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_NUMBER = re.compile(r"[\W_]*\d[\d\W_]*")  # or a date, or a price

_Sample = dict[int, list[str]]  # each record's cells, by its line


def find_column(names: Iterable[str], column: str) -> str | None:
    """The name that `column` means: itself, or one that differs only in case and padding."""
    alike = [name for name in names if name.strip().casefold() == column.strip().casefold()]
    return column if column in alike else next(iter(alike), None)


def records(lines: Iterable[str], separator: str, above: int) -> Iterator[tuple[int, list[str]]]:
    """Each non-empty record with the number of its first line."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start = above + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield start, cells
            start = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"line {start}: a quote is unclosed or misplaced ({error}); put the whole cell in "
            'quotes, and write each quote within it as ""'
        ) from None


def span(cells: Sequence[str]) -> int:
    """The number of cells up to the last that is filled."""
    return max((place for place, cell in enumerate(cells, 1) if cell.strip()), default=0)


def find_header(top: Sequence[str], column: str | None) -> tuple[str, int]:
    """The separator, and the number of lines above the header. Raises InputError if in doubt."""
    declared = re.fullmatch(r"sep=(.)[,;\t]*\s*", top[0], re.IGNORECASE) if top else None
    above = int(bool(declared))
    samples = {
        each: _sample(top, each, above) for each in (declared[1] if declared else _SEPARATORS)
    }

    def fit(separator: str) -> tuple[bool, int, int]:
        """Best is a header that has the column, then most rows as wide as it, then the widest."""
        sample = samples[separator]
        header = sample.get(_header_line(sample, column), [])
        alike = sum(len(cells) == len(header) for cells in sample.values())
        has_column = find_column(header, column or TEXT) is not None
        return has_column, alike * (len(header) > 1), len(header)

    separator = max(samples, key=fit)
    sample, (has_column, _, width) = samples[separator], fit(separator)
    line = _header_line(sample, column)
    if not has_column and (doubt := _doubtful_line(sample, line)):
        cure = f"No line has a column {column!r}" if column else "Name a column to settle it"
        raise InputError(f"line {doubt}: is this a title or the header? {cure}")
    # Under a header of one cell, a comma is part of the text.
    return separator if width > 1 else _NO_SEPARATOR, max(line - 1, above)


def _sample(top: Sequence[str], separator: str, above: int) -> _Sample:
    sample: _Sample = {}
    with suppress(InputError):  # The wrong separator, or a cell that runs on past the sample.
        sample.update(records(top[above:], separator, above))
    return sample


def _header_line(sample: _Sample, column: str | None) -> int:
    """The first row that names the column, else the first that is as wide as the table."""
    widest = 0
    for line, cells in sample.items():
        # In one column, only its name can tell the header from a title.
        if (column or len(cells) == 1) and find_column(cells, column or TEXT):  # noqa: SIM102
            if span(cells) > widest or not _has_number(cells):  # Else a value is like the name.
                return line
        widest = max(widest, span(cells))
    widths = Counter(len(cells) for cells in sample.values())
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    for line, cells in sample.items():
        filled = sum(bool(cell.strip()) for cell in cells)
        below = _next_line(sample, line)
        is_outdone = span(cells) < span(sample[below]) and _heads_numbers(sample, below)
        if span(cells) == width or (filled >= max(2, width / 2) and not is_outdone):
            return line
    return min(sample, default=1)


def _doubtful_line(sample: _Sample, line: int) -> int | None:
    """A line that could as well be a title as the header, if `line` is not plainly the header."""
    first, below = min(sample, default=line), _next_line(sample, line)
    if below > line + 1 and below + 1 in sample and not re.search(r"\d", "".join(sample[below])):
        return line  # A gap parts it from a row of names.
    if line == first or _heads_numbers(sample, line):
        return None
    rows = [cells for number, cells in sample.items() if number >= line]
    is_table = not _has_number(sample[line]) and all(span(cells) > 1 for cells in rows)
    is_set_apart = line - 1 not in sample or len(sample[line - 1]) == len(sample[line])
    return None if is_table and is_set_apart else first


def _heads_numbers(sample: _Sample, line: int) -> bool:
    """Whether the row is of names, one of them over a column of numbers."""
    rows = [cells for number, cells in sample.items() if number > line]
    return not _has_number(sample[line]) and any(
        all(map(_NUMBER.fullmatch, column)) for column in zip(*rows, strict=False)
    )


def _has_number(cells: Iterable[str]) -> bool:
    return any(map(_NUMBER.fullmatch, cells))


def _next_line(sample: _Sample, line: int) -> int:
    return min((number for number in sample if number > line), default=line)
