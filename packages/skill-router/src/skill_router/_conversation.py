"""What one conversation's last few turns left behind, across the hook's processes."""

import json
import zlib
from contextlib import suppress
from pathlib import Path

from typesafe_client.kit.files import write_whole

from ._discovery.store import drop_old_files
from ._documents import dig, listed

VERSION = 1
KEEP_SECONDS = 86_400


class Conversation:
    """One with no id, or whose file is unusable, remembers nothing."""

    def __init__(self, folder: Path, identifier: str | None) -> None:
        self._path = None
        self._saved = None
        if identifier:
            # The id is the host's text, so it is no part of a path.
            data = ascii(identifier).encode()
            self._path = folder / f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}.json"
            with suppress(OSError, ValueError, RecursionError):
                self._saved = json.loads(self._path.read_bytes())
        # One for each turn, newest first.
        self.hints: list[str | None] = listed(dig(self._saved, "hints"))
        previous = dig(self._saved, "previous")
        self.previous = previous if isinstance(previous, str) else None

    def record(self, skill: str | None, *, turns: int, previous: str | None) -> None:
        """Note a turn's hint, keeping the last `turns`, and the message to give as context."""
        hints = [skill, *self.hints][:turns]
        if self._path is None or not (self._saved or any(hints) or previous):
            return
        record = {"version": VERSION, "hints": hints, "previous": previous}
        with suppress(OSError):
            write_whole(self._path, json.dumps(record).encode(), durable=False)
        if self._saved is None:
            drop_old_files(self._path.parent, KEEP_SECONDS)
