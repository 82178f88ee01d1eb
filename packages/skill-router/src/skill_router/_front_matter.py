"""Read a skill's file, and split it into its front matter and its body."""

import os
import re
import stat

from typesafe_client import InputError
from typesafe_client.kit.files import decode

MAX_BYTES = 1 << 20

_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)


def read_bytes(path: str) -> bytes:
    """A skill's file, or enough of it to show that it is too large."""
    # Opening a named pipe would wait for ever.
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise InputError("it is not a regular file")
    with open(path, "rb") as file:
        return file.read(MAX_BYTES + 1)


def split(data: bytes) -> tuple[str | None, str]:
    """A file's front matter, if it has any, and its body. Raises InputError."""
    text = decode(data, "the file", limit=MAX_BYTES).replace("\r\n", "\n").replace("\r", "\n")
    opening = _OPENING.match(text)
    if opening is None:
        return None, text.strip()
    closing = _CLOSING.search(text, opening.end())
    if closing is None:
        raise InputError("its front matter has no closing --- line")
    return text[opening.end() : closing.start()], text[closing.end() :].strip()
