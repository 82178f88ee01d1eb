"""`file`: a file's content, or only its tail."""

import os
from typing import Any

from .._definition import Source
from .._digest import digest
from .._errors import SourceError
from .base import MAX_BYTES, Context, as_text, make_absolute, open_regular, write_ahead_log
from .document import Document

# Holds the longest tail. Reading starts at a multiple of it, so that from one tick to the next
# the text of a growing log keeps its beginning.
_BLOCK = 512 << 10


def prepare(entry: dict[str, Any]) -> list[str]:
    from typesafe_client.kit.redact import is_secret_file

    warnings = make_absolute(entry, "file")
    if os.path.isdir(entry["file"]):
        raise SourceError(f"{entry['file']} is a folder: watch it as a `changed` source")
    if is_secret_file(entry["file"]):
        warnings.append(f"{entry['file']} may hold keys: it is watched, but never sent")
    return warnings


def read(source: Source, context: Context) -> Document:
    path = context.path_of(source)
    with open_regular(path) as file:
        status = os.fstat(file.fileno())
        start = 0
        if source.tail or status.st_size > MAX_BYTES:
            start = file.seek(max(0, status.st_size // _BLOCK - 1) * _BLOCK)
        text = as_text(file.read(MAX_BYTES))
    stamp, unread = [start], ""
    if start and not source.tail:  # Only its times can tell of an edit in the part not read.
        stamp += [status.st_mtime_ns, status.st_ctime_ns]
        unread = f"only the end of a file over {MAX_BYTES >> 20} MiB is read"
    if source.tail and not source.mask:  # A rotated log may come back with the very same lines.
        stamp.append(status.st_ino)
    if wal := write_ahead_log(path):
        stamp += [wal.st_size, wal.st_mtime_ns, _commits(f"{path}-wal")]
    return Document(
        source,
        context,
        text,
        stamp=str(stamp),
        modified=status.st_mtime,
        origins=[source.target, path],
        unread=unread,
    )


def _commits(path: str) -> int:
    """The log is written over from its start, so a quick commit may move neither size nor time."""
    with open_regular(path) as file:
        return int(digest(file.read(MAX_BYTES)), 16)
