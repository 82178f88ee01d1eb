"""From a file or a pipe to lines of text."""

import gzip
import io
import re
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TextIO, cast

from ..._errors import InputError

MAX_ROW_CHARS = 4 << 20
MAX_PIPED_BYTES = 4 << 30

# The encodings that Excel saves in. Nearly any bytes are valid in the last.
_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
_UNREAD = {
    rb"%PDF-": "a PDF",
    rb"\xd0\xcf\x11\xe0": "an old or encrypted Office file, such as .xls",
    rb"(?s)PK\x03\x04.*opendocument": "an OpenDocument file",
    rb"(?s)PK\x03\x04.*word/": "a Word document",
    rb"PK\x03\x04": "a zip archive",
    rb"PAR1[\x00-\x1f]": "a Parquet file",
    rb"ARROW1\x00": "an Arrow or Feather file",
    rb"Obj\x01": "an Avro file",
    rb"SQLite format 3\x00": "a SQLite database",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"BZh\d1AY": "a bzip2 archive",
    rb"\xfd7zXZ": "an xz archive",
    rb"\x28\xb5\x2f\xfd": "a Zstandard archive",
    rb"7z\xbc\xaf": "a 7-Zip archive",
    rb"(?s).{257}ustar[\x00 ]": "a tar archive",
    rb"\x89PNG": "a PNG image",
    rb"\xff\xd8\xff": "a JPEG image",
    rb"\{\\rtf": "an RTF document",
}


@contextmanager
def open_bytes(source: Path | IO[bytes]) -> Iterator[IO[bytes]]:
    """The content, unpacked if it is gzip, in a file that can be read more than once."""
    with ExitStack() as stack:
        file: Any = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
        before = _stamp(source)
        if before is None:
            pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
            while block := pipe.read(1 << 20):
                file.write(block)
                if file.tell() > MAX_PIPED_BYTES:
                    raise InputError(f"a pipe may bring {MAX_PIPED_BYTES >> 30} GiB: name a file")
        yield stack.enter_context(_unpacked(file))
        if _stamp(source) != before:
            raise InputError("it changed while it was being read: try again")


def head(file: IO[bytes]) -> bytes:
    """The first bytes, which tell what kind of file it is. Leaves the file at its start."""
    file.seek(0)
    start = file.read(4096)
    file.seek(0)
    return start


def decoded(file: IO[bytes], encoding: str | None, note: Callable[[str], None]) -> io.TextIOWrapper:
    start = head(file)
    for signature, kind in _UNREAD.items():
        if re.match(signature, start):
            raise InputError(f"it is {kind}, which can't be read here: make a CSV file of it")
    chosen = encoding or _encoding(file)
    if not encoding and chosen != "UTF-8":
        note(f"read as {chosen}; --encoding names another")
    file.seek(0)
    return _wrapped(file, chosen)


def stream_lines(
    source: Path | IO[bytes], encoding: str | None, note: Callable[[str], None]
) -> Iterator[str]:
    """Lines with their ends, as soon as they come. The arguments are those of `Table`.

    A pipe can't be read ahead, so it is UTF-8 unless `encoding` says otherwise. A byte that does
    not decode becomes a surrogate, which "surrogateescape" turns back. Raises InputError.
    """
    with ExitStack() as stack:
        if isinstance(source, Path) and source.is_file():
            text = decoded(stack.enter_context(_unpacked(source.open("rb"))), encoding, note)
        else:
            # Unbuffered, since Python can't exit while a thread waits on standard input's buffer.
            raw = source.open("rb", 0) if isinstance(source, Path) else source
            text = _wrapped(getattr(raw, "raw", raw), encoding or "UTF-8")
        stack.enter_context(text).reconfigure(errors="surrogateescape")
        yield from read_lines(text)


def read_lines(text: TextIO) -> Iterator[str]:
    """The lines of `text` with their ends, less a byte order mark."""
    try:
        for number, line in enumerate(iter(lambda: text.readline(MAX_ROW_CHARS + 1), ""), 1):
            if len(line) > MAX_ROW_CHARS:
                raise InputError(f"line {number}: longer than {MAX_ROW_CHARS:,} characters")
            if number == 1 and "\0" in line:
                raise InputError("line 1: holds a NUL byte; if it is text, name its --encoding")
            yield line.removeprefix("\ufeff") if number == 1 else line
    except UnicodeError:
        raise InputError(f"it is not all {text.encoding}: name its --encoding") from None


@contextmanager
def _unpacked(file: IO[bytes]) -> Iterator[IO[bytes]]:
    with file:
        is_gzip = head(file).startswith(b"\x1f\x8b")
        try:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file, mode="rb")) if is_gzip else file
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"the gzip file is damaged: {error}") from None


def _wrapped(file: IO[bytes], encoding: str) -> io.TextIOWrapper:
    try:
        return io.TextIOWrapper(file, encoding, newline="")
    except LookupError:
        raise InputError(f"--encoding: {encoding!r} is not a known text encoding") from None


def _encoding(file: IO[bytes]) -> str:
    """The encoding of the first line that is not ASCII."""
    raw = io.TextIOWrapper(file, "latin-1", newline="")
    limit = 4 * MAX_ROW_CHARS
    lines = iter(lambda: raw.readline(limit), "")
    line = next((each for each in lines if not each.isascii() or len(each) == limit), "")
    raw.detach()
    if line.isascii():
        return "UTF-8"
    from charset_normalizer import from_bytes

    sample = line.encode("latin-1") + b"\0" * (len(line) % 2)  # UTF-16 comes in pairs of bytes.
    # Its own ranking takes some short UTF-8 for Windows-1252, so ask only which of them fit.
    matches = from_bytes(sample, cp_isolation=list(_ENCODINGS), threshold=float("inf"))
    fitting = {name for match in matches for name in match.could_be_from_charset}
    return next((name for codec, name in _ENCODINGS.items() if codec in fitting), "UTF-8")


def _stamp(source: Path | IO[bytes]) -> tuple[int, int] | None:
    if not (isinstance(source, Path) and source.is_file()):
        return None
    status = source.stat()
    return status.st_size, status.st_mtime_ns
