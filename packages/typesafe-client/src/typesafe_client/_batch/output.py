"""A batch's output: the input's rows in order, each with its result."""

import csv
import hashlib
import io
import json
import os
import re
import shutil
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from typing import Any

from .._answers import Usage
from .._errors import InputError
from .._questions import Question
from ..kit.files import private
from ..kit.tables import to_json
from .cells import BLANK, AnswerColumns, beside, decide
from .progress import CURE, Progress
from .source import Entry, Source

FORMATS = ("csv", "tsv", "json", "jsonl")

_SEPARATORS = {"csv": ",", "tsv": "\t"}
_UNWRITTEN = (".xlsx", ".xls", ".ods", ".parquet", ".gz", ".zip")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?[0-9]+(?:[.,][0-9]+)*(?:[eE][+-]?[0-9]+)?%?")
_JSON_FIELDS = ("answers", "model", "usage", "cached", "error", "skipped")
_REPEAT = {"usage": asdict(Usage(0, 0, 0.0)), "cached": True}  # so that the costs add up
_BUFFER_CHARS = 1 << 16


@dataclass(frozen=True)
class Layout:
    format: str
    questions: Mapping[str, Question]
    thresholds: Mapping[str, float]  # for the questions that get a decision
    for_excel: bool  # It reads UTF-8 only after a byte order mark.


class Writer:
    """Hands `write` the rows that have a result, as far as it is asked to go."""

    def __init__(
        self, write: Callable[[bytes], object], layout: Layout, source: Source, progress: Progress
    ) -> None:
        self._write = write
        self._layout = layout
        self._progress = progress
        self._entries = iter(source)
        self._next = next(self._entries, None)
        self._buffer = io.StringIO()
        is_table = layout.format in _SEPARATORS
        self._add = self._table_rows(source) if is_table else self._json_rows(source)

    def write_before(self, place: float) -> None:
        while (entry := self._next) and entry.place < place:
            self._next = next(self._entries, None)
            if result := self._result(entry):
                self._add(entry.row.cells, result)
            if self._buffer.tell() > _BUFFER_CHARS:
                self._flush()
        self._flush()

    def finish(self) -> None:
        self.write_before(float("inf"))
        if self._layout.format == "json":
            self._write(b"\n]\n")

    def _result(self, entry: Entry) -> Mapping[str, Any] | None:
        if entry.key is None:
            return BLANK
        result = self._progress.result(entry.key)
        if result and "answers" in result:
            for name, threshold in self._layout.thresholds.items():
                result["answers"][name]["decision"] = decide(result["answers"][name], threshold)
            return result if entry.copies else result | _REPEAT
        return result

    def _flush(self) -> None:
        if text := self._buffer.getvalue():
            self._buffer.seek(0)
            self._buffer.truncate()
            self._write(text.encode(errors="backslashreplace"))

    def _json_rows(self, source: Source) -> Callable[[Mapping[str, Any], Mapping[str, Any]], None]:
        names = dict(zip(_JSON_FIELDS, beside(source.columns, _JSON_FIELDS), strict=True))
        is_array, is_first = self._layout.format == "json", True
        self._buffer.write("[" * is_array)

        def add(cells: Mapping[str, Any], result: Mapping[str, Any]) -> None:
            nonlocal is_first
            ours = json.dumps({names[field]: value for field, value in result.items()})
            text = f"{to_json(cells)[:-1]}, {ours[1:]}" if cells else ours  # as one object
            self._buffer.write(f"{'' if is_first else ','}\n{text}" if is_array else f"{text}\n")
            is_first = False

        return add

    def _table_rows(self, source: Source) -> Callable[[Mapping[str, Any], Mapping[str, Any]], None]:
        layout = self._layout
        added = AnswerColumns(layout.questions, source.columns, layout.thresholds)
        separator = _SEPARATORS[layout.format]
        table = csv.writer(self._buffer, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
        self._buffer.write("\ufeff" * layout.for_excel)
        table.writerow(map(_inert, [*source.columns, *added.types]))

        def add(cells: Mapping[str, Any], result: Mapping[str, Any]) -> None:
            table.writerow(map(_inert, [*map(cells.get, source.columns), *added.cells(result)]))

        return add


class OutputFile:
    """Never overwrites an edit: each write's outcome is noted first, so any other content is one.

    Args:
        path: the file.
        progress: where those notes are kept.
        is_private: whether only its owner may read it.
    """

    def __init__(self, path: Path, progress: Progress, is_private: bool) -> None:
        self._path = path
        self._progress = progress
        self._mode = 0o600 if is_private else 0o666
        self._hash = hashlib.sha256()
        self.is_torn = False  # by a write that was interrupted

    def keep_edits(self) -> Path | None:
        """If the file is not as we left it, copy it, and return where to."""
        if not self._path.exists() or self.is_intact() or not self._path.stat().st_size:
            return None
        names = (self._path.with_stem(f"{self._path.stem}.edited-{n}") for n in count(1))
        copy = next(name for name in names if not os.path.lexists(name))
        with self._path.open("rb") as edited, open(copy, "xb", opener=private) as kept:
            shutil.copyfileobj(edited, kept)
        return copy

    def is_intact(self) -> bool:
        if not self._path.exists():
            return False
        with self._path.open("rb") as file:
            return self._progress.is_expected_output(hashlib.file_digest(file, "sha256").digest())

    def clear(self) -> None:
        self._hash = hashlib.sha256()
        with open(self._path, "wb", opener=self._open):
            if (mode := self._path.stat().st_mode) & 0o666 & ~self._mode:
                self._path.chmod(mode & self._mode)

    def write(self, data: bytes) -> None:
        self.is_torn = True
        before = self._hash.digest()
        self._hash.update(data)
        self._progress.expect_output(before, self._hash.digest())
        with open(self._path, "ab", opener=self._open) as file:
            file.write(data)
        self.is_torn = False

    def settle(self) -> None:
        """No write is under way, so from now on only the whole content is ours."""
        self._progress.expect_output(self._hash.digest(), self._hash.digest())

    def _open(self, path: str, flags: int) -> int:
        return os.open(path, flags, self._mode)


def progress_path(out: Path, source: Path | None, *, restart: bool) -> Path:
    """Where the progress of `out` is kept. Raises InputError if `out` may not be written."""
    if out.exists() and (not out.is_file() or (source and out.samefile(source))):
        raise InputError("--out must be a regular file or -, and not the input")
    if not out.parent.is_dir():
        raise InputError(f"--out: there is no folder {out.parent}")
    if out.suffix.lower() in _UNWRITTEN:
        raise InputError(f"--out can't be a {out.suffix} file: name a .csv, .json or .jsonl one")
    path = out.with_name(f"{out.name}.progress")
    if out.exists() and out.stat().st_size and not (restart or path.exists()):
        raise InputError(f"{out} exists, and has no {path.name} to resume from: {CURE}")
    return path


def _inert(cell: Any) -> str | float:
    """A cell that no spreadsheet runs as a formula."""
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return cell
    text = cell if isinstance(cell, str) else "" if cell is None else to_json(cell, ascii=False)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
