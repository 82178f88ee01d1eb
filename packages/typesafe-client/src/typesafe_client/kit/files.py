"""Read a file that a person wrote, and replace one without ever leaving half of it."""

import os
import stat
from pathlib import Path

from .._errors import InputError


def read_text(path: Path, *, limit: int) -> str:
    """The text of a regular file of at most `limit` bytes. Raises InputError or OSError."""
    # Opening a named pipe would wait for ever.
    if not stat.S_ISREG(path.stat().st_mode):
        raise InputError(f"{path} is not a regular file")
    with path.open("rb") as file:
        return decode(file.read(limit + 1), str(path), limit=limit)


def decode(data: bytes, source: str, *, limit: int) -> str:
    """UTF-8 text of at most `limit` bytes, less its byte order mark."""
    if len(data) > limit:
        raise InputError(f"{source} is larger than the limit of {limit:,} bytes")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{source} is not UTF-8 text: save it as UTF-8") from None


def write_whole(path: Path, data: bytes, *, mode: int = 0o600, durable: bool = True) -> None:
    """Replace a file, or the one that it links to, making its folder if need be.

    A reader sees the old content or the new, even after `kill -9`. `durable` extends that to a
    power cut, at the cost of waiting for the disk.
    """
    path = Path(os.path.realpath(path))
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
