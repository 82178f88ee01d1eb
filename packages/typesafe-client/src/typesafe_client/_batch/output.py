"""The output file: the input's rows in order, each with its result."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from .._backends.reply import dig
from .._errors import InputError
from .._questions import Choice, Question, as_text
from ..kit.tables import find_column
from .progress import Progress
from .source import Source

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?[0-9]+(?:[.,][0-9]+)*(?:[eE][+-]?[0-9]+)?%?")

Writer = Callable[[Mapping[str, Any], Mapping[str, Any]], object]


class Output:
    """Written afresh from the saved results on each run, so a kill can't tear or double a row."""

    def __init__(
        self, path: Path, source: Source, questions: Mapping[str, Question], progress: Progress
    ) -> None:
        self._rows = enumerate(source)
        self._written = 0
        self._progress = progress
        separator = _SEPARATORS.get(path.suffix.lower())
        # Excel reads UTF-8 only after a byte order mark, and marks the files that it saves.
        encoding = "utf-8-sig" if separator and source.has_byte_order_mark else "utf-8"
        self._file = path.open("w", encoding=encoding, errors="backslashreplace", newline="")
        self._write = (
            _table_writer(self._file, source.columns, questions, separator)
            if separator
            else _json_writer(self._file, source.columns)
        )

    def write_through(self, last: int | None) -> None:
        """Write the rows that have a result, up to the index `last` or to the end."""
        for index, row in islice(self._rows, None if last is None else last + 1 - self._written):
            self._written += 1
            if result := self._progress.result(index):
                self._write(row.cells, result)
        self._file.flush()

    def close(self) -> None:
        with self._file:
            self.write_through(None)
        self._progress.note_written()


def check_output_path(path: Path, source: Source) -> None:
    if str(path) == "-" or (path.exists() and (not path.is_file() or path.samefile(source.path))):
        raise InputError("--out must be a regular file, and not the input")
    if not path.parent.is_dir():
        raise InputError(f"--out: there is no folder {path.parent}")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError("--out can't be a workbook: name a .csv file, which spreadsheets open")


def _json_writer(file: TextIO, columns: Iterable[str]) -> Writer:
    fields = ("answers", "model", "usage", "cached", "error")
    names = dict(zip(fields, _beside(columns, fields), strict=True))

    def write(cells: Mapping[str, Any], result: Mapping[str, Any]) -> None:
        record = {**cells, **{names[field]: value for field, value in result.items()}}
        file.write(json.dumps(record) + "\n")

    return write


def _table_writer(
    file: TextIO, columns: Iterable[str], questions: Mapping[str, Question], separator: str
) -> Writer:
    added = []
    for name, question in questions.items():
        added += [name, f"{name}.probability"] if isinstance(question, Choice) else [name]
    writer = csv.writer(file, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    header = [*columns, *_beside(columns, [*added, "no_real_probabilities", "model", "error"])]
    writer.writerow(map(_inert, header))

    def write(cells: Mapping[str, Any], result: Mapping[str, Any]) -> None:
        answers = result.get("answers", {})
        row = [cells.get(column) for column in columns]
        for name, question in questions.items():
            value = dig(answers, name, dig(answers, name, "type"))
            row.append(value)
            if isinstance(question, Choice):
                row.append(dig(answers, name, "probabilities", value))
        unsure = " ".join(name for name in answers if "real_probabilities" in answers[name])
        writer.writerow(map(_inert, [*row, unsure, result.get("model"), result.get("error")]))

    return write


def _beside(columns: Iterable[str], ours: Iterable[str]) -> list[str]:
    """Names for our columns that leave the input's, and each other, alone."""
    names: list[str] = []
    for name in ours:
        while find_column([*columns, *names], name):
            name = f"judge_{name}"
        names.append(name)
    return names


def _inert(cell: Any) -> str | float:
    """A cell that no spreadsheet runs as a formula."""
    if type(cell) in (int, float):
        return cell  # type: ignore[no-any-return]
    text = "" if cell is None else as_text(cell)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
