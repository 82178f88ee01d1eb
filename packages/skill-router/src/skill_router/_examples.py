"""The prompts that the router was taught: the user's data, in one file that they may edit.

It is JSON Lines. The first line gives the version, and the others are rows as `eval` takes them:

    {"version": 1}
    {"gold": "pdf-tools", "text": "join these scans into one file", "source": "claude"}
    {"gold": null, "text": "rename this variable", "source": "file"}
"""

import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from typesafe_client import InputError
from typesafe_client.kit.files import decode, locked, write_whole
from typesafe_client.kit.folders import config_folder

from ._models import Example
from ._settings import APP

VERSION = 1
MAX_BYTES = 64 << 20


class Row(NamedTuple):
    """An example, as it is stored.

    Attributes:
        gold: the skill that fits, or None if the prompt needs none.
        text: the prompt.
        source: who wrote it, such as "claude", "file" or "history"; empty if added by hand.
        stamp: stands for the skill's text as it was when a model wrote this example from it.
    """

    gold: str | None
    text: str
    source: str = ""
    stamp: str = ""


def examples_path() -> Path:
    """The file, which lies beside the settings."""
    return config_folder(APP) / "examples.jsonl"


class Examples:
    """The file as it is now. It is parsed only when iterated, which an up-to-date index spares.

    A file or a line that can't be used costs only itself, and is told of in `problems`.

    Attributes:
        stamp: changes whenever the file's content does; empty if there is none.
    """

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or examples_path()
        self._data, self._unreadable = b"", None
        try:
            with suppress(FileNotFoundError, NotADirectoryError), self.path.open("rb") as file:
                self._data = file.read(MAX_BYTES + 1)
        except OSError as error:
            self._unreadable = f"{self.path} can't be read: {error.strerror}"
        self.stamp = f"{len(self._data):x}-{zlib.crc32(self._data):08x}" if self._data else ""

    def __iter__(self) -> Iterator[Example]:
        return (Example(row.text, row.gold) for row in self.rows)

    @property
    def rows(self) -> list[Row]:
        """Every usable row, in the file's order."""
        try:
            return [row for _, _, row in self._lines if row]
        except InputError:
            return []

    @property
    def problems(self) -> list[str]:
        """What is wrong with the file, or with each line that is not used."""
        try:
            return [
                f'{self.path}, line {number}: not a row such as {{"gold": "pdf", "text": "..."}}'
                for number, _, row in self._lines
                if row is None
            ]
        except InputError as error:
            return [str(error)]

    @cached_property
    def _lines(self) -> list[tuple[int, str, Row | None]]:
        """The number, text and row of each line but the version's. Raises InputError."""
        if self._unreadable:
            raise InputError(self._unreadable)
        lines = []
        text = decode(self._data, str(self.path), limit=MAX_BYTES)
        for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1):
            fields = _fields(line)
            if "version" not in fields or "text" in fields:
                lines += [(number, line, _row(fields))] if line else []
            elif str(fields["version"]) != str(VERSION):
                raise InputError(f"{self.path} is from a later release: upgrade skill-router")
        return lines


def save_examples(
    add: Iterable[Row], *, drop: Callable[[Row], bool] = lambda row: False, path: Path | None = None
) -> int:
    """Drop some rows and add others, in one step, and return how many of those were new.

    Every other line stays as it was written, usable or not. Raises InputError for a file that
    can't be read or would grow too large, and OSError for one that can't be written.
    """
    path = path or examples_path()
    with locked(path.with_name(f".{path.name}.lock")):
        kept = [(line, row) for _, line, row in Examples(path)._lines if not (row and drop(row))]
        known = {(row.gold, row.text) for _, row in kept if row}
        new = {(row.gold, row.text): row for row in add if (row.gold, row.text) not in known}
        lines = [json.dumps({"version": VERSION}), *(line for line, _ in kept)]
        lines += map(_line, new.values())
        data = "".join(f"{line}\n" for line in lines).encode(errors="backslashreplace")
        if len(data) > MAX_BYTES:
            raise InputError(f"{path} would be larger than the limit of {MAX_BYTES >> 20} MiB")
        write_whole(path, data)
    return len(new)


def _fields(line: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(line), dict):
            return {key.lower(): value for key, value in fields.items()}
    return {}


def _row(fields: dict[str, Any]) -> Row | None:
    # A row with no `gold` at all is a slip, and must not teach that its prompt needs no skill.
    gold, text = fields.get("gold", False), fields.get("text")
    if not (isinstance(gold, str | None) and isinstance(text, str) and text.strip()):
        return None
    source, stamp = (str(fields.get(key) or "") for key in ("source", "stamp"))
    return Row((gold or "").strip() or None, text, source, stamp)


def _line(row: Row) -> str:
    fields = {key: value for key, value in row._asdict().items() if value != ""}
    return json.dumps(fields, ensure_ascii=False)
