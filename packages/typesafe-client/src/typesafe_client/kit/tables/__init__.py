"""Read rows from CSV, TSV, JSON, a workbook or plain lines, as people and programs save them."""

from ._json import to_json
from ._rows import Row, find_column
from ._table import FORMATS, Table
from ._text import stream_lines

__all__ = ["FORMATS", "Row", "Table", "find_column", "stream_lines", "to_json"]
