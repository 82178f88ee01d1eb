"""JSON a value at a time, with its numbers kept as they were written."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn, Self, TextIO

from ..._errors import InputError
from ._text import MAX_ROW_CHARS

_SPACE = re.compile(r"[\s\ufeff]*")


class _Number(float):
    """A float that would not be written back the same, such as 1.10 or 1e999."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number

    def __repr__(self) -> str:
        return self.text


def _float(text: str) -> float:
    number = float(text)
    return number if repr(number) == text else _Number(text)


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


_DECODER = json.JSONDecoder(parse_float=_float, parse_constant=_refuse)
_ENCODERS = {only: json.JSONEncoder(ensure_ascii=only) for only in (False, True)}


def to_json(value: Any, *, ascii: bool = True) -> str:
    """A cell's `value` as JSON, with numbers as they were read; in `ascii` alone, or not."""
    encode = _ENCODERS[ascii].encode
    if isinstance(value, dict):
        pairs = [f"{encode(key)}: {to_json(item, ascii=ascii)}" for key, item in value.items()]
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join([to_json(item, ascii=ascii) for item in value])}]"
    return repr(value) if isinstance(value, float) else encode(value)


def is_deeper(value: Any, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(is_deeper(item, depth - 1) for item in items)


def line_values(lines: Iterable[str]) -> Iterator[tuple[int, Any]]:
    """Each value of JSON Lines, with its line."""
    for number, line in enumerate(lines, 1):
        if text := line.strip():
            try:
                yield number, _DECODER.decode(text)
            except (ValueError, RecursionError) as error:
                why = getattr(error, "msg", error)
                raise InputError(
                    f"line {number}: expected one JSON value a line ({why}); "
                    "if values span lines, pass --format json"
                ) from None


def document_values(text: TextIO) -> Iterator[tuple[int, Any]]:
    """The items of one array, or else values one after another, each with its first line."""
    stream = _Stream(text)
    if not stream.take("["):
        while stream.peek():
            yield stream.value()
        return
    while not stream.take("]"):
        yield stream.value()
        if not stream.take(",") and stream.peek() != "]":
            stream.fail("expected , or ]")
    if stream.peek():
        stream.fail("more follows the array; for an array on each line, pass --format jsonl")


class _Stream:
    """A window on a text, so that an array of any length takes little memory."""

    def __init__(self, text: TextIO) -> None:
        self._text = text
        self._window = ""
        self._at = 0
        self._line = 1

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while True:
            if space := _SPACE.match(self._window, self._at):
                self._move_to(space.end())
            if self._at < len(self._window) or not self._widen():
                return self._window[self._at : self._at + 1]

    def take(self, mark: str) -> bool:
        is_there = self.peek() == mark
        self._at += is_there
        return is_there

    def value(self) -> tuple[int, Any]:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._window, self._at)
            except json.JSONDecodeError as error:
                place = error.pos - self._at
                if len(self._window) - self._at > MAX_ROW_CHARS:
                    self.fail(f"{error.msg}, or a row of over {MAX_ROW_CHARS:,} characters")
                if not self._widen():
                    self._move_to(self._at + place)
                    self.fail(error.msg)
            except (ValueError, RecursionError) as error:
                self.fail(str(error))
            else:
                # A number may have been cut short at the window's edge, as in "1e+".
                if end + 2 < len(self._window) or not self._widen():
                    line = self._line
                    self._move_to(end)
                    return line, value

    def fail(self, why: str) -> NoReturn:
        raise InputError(f"line {self._line}: not valid JSON ({why})") from None

    def _move_to(self, place: int) -> None:
        self._line += self._window.count("\n", self._at, place)
        self._at = place

    def _widen(self) -> bool:
        """Read on, doubling what is unread in the window. False at the end of the text."""
        more = self._text.read(max(1 << 16, len(self._window) - self._at))
        if more:
            self._window, self._at = self._window[self._at :] + more, 0
        return bool(more)
