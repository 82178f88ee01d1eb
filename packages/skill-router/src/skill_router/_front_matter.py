"""Split a skill's file into its front matter and its body."""

import os
import re
import stat
from typing import NamedTuple

from typesafe_client import InputError
from typesafe_client.kit.files import decode

MAX_BYTES = 1 << 20

# Generators and licence headers put comments above the front matter.
_OPENING = r"(?s)((?:\s|<!--.*?-->|(?:#|//)[^\n]*)*+)---[ \t]*\n"
_CLOSING = r"(?m)^(?:---|\.\.\.)[ \t]*$"


class Parts(NamedTuple):
    """A skill's file, in its parts."""

    front_matter: str | None
    body: str
    preamble: str = ""  # the blank lines and comments above the front matter
    is_closed: bool = True  # False if no line ends the front matter, which then holds the rest


def read_bytes(path: str) -> bytes:
    """A skill's file, or enough of it to show that it is too large."""
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):  # Opening a named pipe would wait for ever.
        raise InputError("it is not a regular file")
    with open(path, "rb", buffering=0) as file:
        return file.read() if status.st_size <= MAX_BYTES else file.read(MAX_BYTES + 1)


def split(data: bytes) -> Parts:
    """Raises InputError if `data` is too large, or is not UTF-8."""
    text = decode(data, "the file", limit=MAX_BYTES)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if opening := re.match(_OPENING, text):
        preamble = opening[1]
        front, *body = re.split(_CLOSING, text[opening.end() :], maxsplit=1)
        # Under a heading, a line of dashes may be only a rule.
        if not preamble.strip() or re.search(r"(?mi)^(?:name|description)[ \t]*:", front):
            return Parts(front, "".join(body).strip(), preamble, is_closed=bool(body))
    return Parts(None, text.strip())
