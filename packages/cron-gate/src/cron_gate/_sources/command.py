"""`command`: what a program prints. It runs without a shell."""

import os
import shlex
import sys
from typing import Any

from .._definition import Source
from .._errors import SourceError
from .._job.process import capture, find_program
from .base import MAX_BYTES, Context, as_text, make_absolute
from .document import Document

_SHELL_WORDS = {"|", "||", "&&", ";", "<", ">", ">>", "2>&1"}


def prepare(entry: dict[str, Any]) -> list[str]:
    words = entry["command"]
    if isinstance(words, str):
        words = _split(words.replace("\\", "\\\\") if sys.platform == "win32" else words)
    entry.setdefault("cwd", ".")
    warnings = make_absolute(entry, "cwd")
    program = os.path.expanduser(words[0])
    if os.path.dirname(program):
        program = os.path.abspath(os.path.join(entry["cwd"], program))
    if found := find_program(program):  # A scheduler's PATH is shorter than a shell's.
        program = os.path.abspath(found)
    else:
        warnings.append(f"there is no program {program} yet: until then, ticks wake")
    if operators := _SHELL_WORDS.intersection(words):
        warnings.append(f"{min(operators)} is passed on as text: for a shell, use sh -c '...'")
    entry["command"] = [program, *words[1:]]
    return warnings


def read(source: Source, context: Context) -> Document:
    words = _split(source.target)
    cwd = context.path(source.cwd)
    status, output = capture(words, cwd=cwd, limit=context.limit, max_bytes=MAX_BYTES)
    if status not in (0, *source.ok_status):
        raise SourceError(f"it exited with status {status}; if that is no error, set ok_status")
    named = " ".join(words[1:]).replace("=", " ").split()
    return Document(source, context, as_text(output), origins=named)


def _split(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError as error:
        raise SourceError(f"the command can't be split into words: {error}") from None
