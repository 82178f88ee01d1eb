"""Read a file that a person wrote, replace one without leaving half of it, and lock one."""

import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .._errors import InputError

if sys.platform == "win32":
    import msvcrt

    _BUSY = PermissionError

    def _lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
else:
    import fcntl

    _BUSY = BlockingIOError

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


__all__ = ["decode", "locked", "private", "read_text", "replace", "write_whole"]


def read_text(path: Path, *, limit: int) -> str:
    """The text of the regular file at `path`, of at most `limit` bytes.

    Raises InputError or OSError.
    """
    # Opening a named pipe would wait for ever.
    if not stat.S_ISREG(path.stat().st_mode):
        raise InputError(f"{path} is not a regular file")
    with path.open("rb") as file:
        return decode(file.read(limit + 1), str(path), limit=limit)


def decode(data: bytes, source: str, *, limit: int) -> str:
    """`data` as UTF-8 text, less its byte order mark.

    Raises an InputError that names `source` if it is not UTF-8, or is over `limit` bytes.
    """
    if len(data) > limit:
        raise InputError(f"{source} is larger than the limit of {limit:,} bytes")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{source} is not UTF-8 text: save it as UTF-8") from None


def private(path: str, flags: int) -> int:
    """An `opener` for `open`, so that only its owner can read a new file."""
    return os.open(path, flags, 0o600)


def write_whole(path: Path, data: bytes, *, mode: int = 0o600, durable: bool = True) -> None:
    """Replace a file, or the one that it links to, making its folder if need be.

    A reader sees the old content or the new, even after `kill -9`.

    Args:
        path: the file.
        data: its new content.
        mode: its permissions.
        durable: whether that holds after a power cut too, at the cost of waiting for the disk.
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
        replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def replace(source: Path, target: Path) -> None:
    """Rename `source` over `target`. Windows refuses while either is being read, so wait there."""
    _when_free(lambda: source.replace(target), patience=3)


@contextmanager
def locked(path: Path, *, patience: float = 10) -> Iterator[None]:
    """Hold a lock that keeps out other processes and threads.

    The system frees it when its holder dies, and no child inherits it. The filelock library does
    the same, but importing it would double the time of a hook or a tick.

    Args:
        path: a file that serves only as the lock. It and its folder are made if need be.
        patience: how many seconds to wait for another holder, before raising TimeoutError.
    """
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(path, "ab", buffering=0, opener=private) as file:
        try:
            _when_free(lambda: _lock(file.fileno()), patience)
        except _BUSY:
            raise TimeoutError(f"another process holds {path}") from None
        yield


def _when_free(attempt: Callable[[], object], patience: float) -> None:
    end = time.monotonic() + patience
    while True:
        try:
            attempt()
            return
        except _BUSY:
            if time.monotonic() >= end:
                raise
            time.sleep(0.005)
