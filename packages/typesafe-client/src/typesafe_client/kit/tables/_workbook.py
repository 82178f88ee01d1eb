"""The records of an Excel workbook, with each cell as the text that a CSV file would hold."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, time
from itertools import islice
from typing import IO, Any

from ..._errors import InputError
from ._grid import HEADER_WITHIN, Record
from ._rows import find_column


def sheet_records(
    file: IO[bytes], sheet: str | None, columns: Sequence[str], note: Callable[[str], None]
) -> Iterator[Record]:
    """Those of `sheet`, or of the first sheet that has the columns, or of the first with rows."""
    try:
        from openpyxl import load_workbook
    except ImportError:
        raise InputError(
            "it is an Excel workbook: save it as CSV, or install typesafe-client's [xlsx] extra"
        ) from None
    # It warns of styles and charts that it leaves out, which are no matter here.
    warnings.filterwarnings("ignore", module="openpyxl")
    try:
        book = load_workbook(file, read_only=True, data_only=True)
    except Exception as error:  # A damaged file raises whatever its zip or XML reader does.
        raise InputError(f"it can't be read as an Excel workbook: {error}") from None
    tops = {each.title: list(islice(_records(each), HEADER_WITHIN)) for each in book.worksheets}
    filled = [title for title, top in tops.items() if top]
    if sheet is None:
        having = (title for title in filled if any(each.names(columns) for each in tops[title]))
        title = next(having, next(iter(filled), None))
        if len(filled) > 1:
            note(f"read the sheet {title!r} alone; --sheet names another")
    elif (title := find_column(tops, sheet)) is None:
        raise InputError(f"there is no sheet {sheet!r}; there are: {', '.join(map(repr, tops))}")
    return iter(()) if title is None else _records(book[title])


def _records(sheet: Any) -> Iterator[Record]:
    sheet.reset_dimensions()  # Some programs state too small a size, which would cut rows off.
    try:
        for line, values in enumerate(sheet.values, 1):
            cells = list(map(_text, values))
            if any(map(str.strip, cells)):
                yield Record(line, cells)
    except Exception as error:
        raise InputError(f"the sheet {sheet.title!r} is damaged: {error}") from None


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return "" if value is None else str(value)
