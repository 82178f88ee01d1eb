"""Tell a file's format, and read its rows."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, TextIO

from ..._errors import InputError
from ._grid import HEADER_WITHIN, Record, looks_like_table, named_rows, split
from ._json import document_values, is_deeper, line_values
from ._rows import Row
from ._text import decoded, head, open_bytes, read_lines
from ._workbook import sheet_records

FORMATS = ("csv", "tsv", "jsonl", "json", "xlsx", "lines")
MAX_DEPTH = 100

_ENDINGS = {f".{name}": name for name in FORMATS} | {".tab": "tsv", ".ndjson": "jsonl"}
_UNREAD_ENDINGS = {".xml": "XML", ".html": "HTML", ".htm": "HTML", ".yaml": "YAML", ".yml": "YAML"}
_WORKBOOK = re.compile(rb"(?s)PK\x03\x04.*xl/")


def _ignore(sentence: str) -> None:
    """Tell no one."""


@dataclass
class Table:
    """The rows of a file that are not empty. Iterate over it to read them, in little memory.

    Reading raises OSError, or an InputError that names the line and the command-line flag that
    would settle a doubt.

    Args:
        source: a path, or a stream of bytes. Either may be gzip.
        columns: those that the caller needs. The first marks the header below a title, and names
            the value of a plain line, which is otherwise "text".
        format: one of FORMATS. By default the file's ending tells, or else its first lines.
        encoding: by default UTF-8, UTF-16 or Windows-1252, whichever fits.
        header_line: where the header is, or 0 for none: the columns are then "column 1" and so on.
        sheet: which one of a workbook.
        note: is told, in a sentence, whatever was assumed or skipped.
    """

    source: Path | IO[bytes]
    columns: Sequence[str] = ()
    format: str | None = None
    encoding: str | None = None
    header_line: int | None = None
    sheet: str | None = None
    note: Callable[[str], None] = _ignore
    # Known once reading has begun: whether it is a workbook, or text as Excel saves it.
    is_from_excel: bool = field(default=False, init=False)

    @property
    def name(self) -> str:
        """What messages call it."""
        return str(self.source) if isinstance(self.source, Path) else "standard input"

    @property
    def path(self) -> Path | None:
        """The source, if it is a regular file."""
        return self.source if isinstance(self.source, Path) and self.source.is_file() else None

    def __iter__(self) -> Iterator[Row]:
        try:
            with open_bytes(self.source) as file:
                yield from self._rows(file)
        except InputError as error:
            joint = ", " if str(error).startswith("line") else ": "
            raise InputError(f"{self.name}{joint}{error}") from None
        except UnicodeError:
            raise InputError(f"{self.name} is not all in one encoding: name it") from None

    def _rows(self, file: IO[bytes]) -> Iterator[Row]:
        ending = Path(self.name.lower().removesuffix(".gz")).suffix
        format, start = self.format or _ENDINGS.get(ending), head(file)
        if _WORKBOOK.match(start) or (format == "xlsx" and start.startswith(b"PK")):
            self.is_from_excel = True
            yield from self._named(sheet_records(file, self.sheet, self.columns, self._note))
            return
        if format is None and ending in _UNREAD_ENDINGS:
            raise InputError(
                f"it is {_UNREAD_ENDINGS[ending]}, which can't be read here: make a CSV file of "
                "it, or pass --format lines"
            )
        with decoded(file, self.encoding, self._note) as text:
            is_utf8 = codecs.lookup(text.encoding).name == "utf-8"
            self.is_from_excel = start.startswith(codecs.BOM_UTF8) or not is_utf8
            yield from self._text_rows(text, format)

    def _text_rows(self, text: TextIO, format: str | None) -> Iterator[Row]:
        format = format or self._format_of(list(islice(_lines(text), HEADER_WITHIN)))
        only = self.columns[0] if self.columns else "text"
        if format == "lines":
            for number, line in enumerate(_lines(text), 1):
                if "\0" in line:
                    raise InputError(f"line {number}: holds a NUL byte, so this is no text file")
                if line.strip():
                    yield Row(number, {only: line.rstrip("\r\n")})
        elif format in ("json", "jsonl"):
            text.seek(0)
            values = document_values(text) if format == "json" else line_values(_lines(text))
            for number, value in values:
                if is_deeper(value, MAX_DEPTH):
                    raise InputError(f"line {number}: nested more than {MAX_DEPTH} deep")
                yield Row(number, value if isinstance(value, dict) else {only: value})
        else:
            yield from self._named(split(lambda: _lines(text), self.columns, self.header_line))

    def _format_of(self, top: Sequence[str]) -> str:
        """The format of a file whose name does not tell."""
        is_piped = self.path is None
        if (is_piped or self.columns) and re.match(r'\s*(\{\s*"|\[\s*[{"])', "".join(top)):
            return "json"
        is_table = self.columns and (is_piped or looks_like_table(top, self.columns))
        return "csv" if is_table or self.header_line is not None else "lines"

    def _named(self, records: Iterator[Record]) -> Iterator[Row]:
        return named_rows(records, self.columns, self.header_line, self._note)

    def _note(self, sentence: str) -> None:
        self.note(f"{self.name}: {sentence}")


def _lines(text: TextIO) -> Iterator[str]:
    text.seek(0)
    for number, line in enumerate(read_lines(text), 1):
        if number == 1 and line.startswith("```"):
            raise InputError("line 1: remove the Markdown fence around the rows")
        yield line
