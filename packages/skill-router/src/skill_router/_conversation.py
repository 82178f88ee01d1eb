"""What a conversation's earlier turns left behind, kept between the hook's processes."""

import json
import os
import time
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from typesafe_client.kit.files import write_whole

VERSION = 2  # In version 1, a turn's hint was one name or null.
KEEP_SECONDS = 86_400


class Conversation:
    """One conversation's memory. With no id, or an unusable file, it remembers nothing.

    Attributes:
        hints: the names in each routed turn's hint, newest first.
        invoked: the skills that the person has invoked.
        previous: their last message, masked, if it was kept for the judge.
    """

    def __init__(self, folder: Path, identifier: str | None) -> None:
        self._path = None
        saved: dict[str, Any] = {}
        if identifier:
            # The id is the host's text, so it is no part of a path.
            data = ascii(identifier).encode()
            self._path = folder / f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}.json"
            with suppress(OSError, ValueError, TypeError, RecursionError):
                saved = dict(json.loads(self._path.read_bytes()))
        self._is_new = not saved
        turns, previous = saved.get("hints"), saved.get("previous")
        self.hints = [_names(turn) for turn in turns] if isinstance(turns, list) else []
        self.invoked = set(_names(saved.get("invoked")))
        self.previous = previous if isinstance(previous, str) else None

    def hinted(self, turns: int) -> set[str]:
        """The skills that were named in the last `turns` routed turns."""
        return {name for names in self.hints[:turns] for name in names}

    def record_turn(self, skills: Sequence[str], *, turns: int, message: str | None) -> None:
        """Note a routed turn's hint, keeping the last `turns`, and the message to keep, if any."""
        self.hints = [list(skills), *self.hints][:turns]
        self.previous = message
        self._save()

    def record_invoked(self, skills: Iterable[str]) -> None:
        """Note skills that the host has loaded at the person's word. It counts as no turn."""
        if new := set(skills) - self.invoked:
            self.invoked |= new
            self._save()

    def _save(self) -> None:
        is_empty = not (any(self.hints) or self.invoked or self.previous)
        if self._path is None or (self._is_new and is_empty):
            return
        record = {
            "version": VERSION,
            "hints": self.hints,
            "invoked": sorted(self.invoked),
            "previous": self.previous,
        }
        with suppress(OSError):
            write_whole(self._path, json.dumps(record).encode(), durable=False)
        if self._is_new:
            _drop_old_files(self._path.parent)


def _names(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str)]


def _drop_old_files(folder: Path) -> None:
    with suppress(OSError), os.scandir(folder) as files:
        for file in files:
            with suppress(OSError):
                if time.time() - file.stat().st_mtime > KEEP_SECONDS:
                    os.unlink(file)
