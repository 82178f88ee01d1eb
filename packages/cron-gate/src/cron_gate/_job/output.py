"""Read a job's output on its way through."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress

KEPT_BYTES = 64 << 10


class Tee:
    """A pipe whose content goes on, at once, to one of the gate's own streams.

    Args:
        stream: the descriptor to copy to.
        is_failure: is shown all of the content, in overlapping blocks of whole lines.

    Attributes:
        writer: the descriptor to give the job.
        failure_seen: after `close`, whether `is_failure` was true of any block.
    """

    def __init__(self, stream: int, is_failure: Callable[[str], bool] | None) -> None:
        self._reader, self.writer = os.pipe()
        self.failure_seen = False
        self._stream = stream
        self._is_failure = is_failure
        self._kept = bytearray()
        # A daemon that the job leaves behind may keep the pipe open, so its end is marked instead.
        self._end = os.urandom(16)
        self._thread = threading.Thread(target=self._copy, daemon=True)
        self._thread.start()

    @property
    def tail(self) -> str:
        """The end of the content."""
        return _text(self._kept[-KEPT_BYTES:])

    def close(self) -> None:
        """Finish copying what has been written."""
        os.write(self.writer, self._end)
        os.close(self.writer)
        self._thread.join()
        os.close(self._reader)
        self._search(self._kept)

    def _copy(self) -> None:
        ended = b""
        while not ended and (chunk := os.read(self._reader, 1 << 20)):
            chunk, ended, _ = chunk.partition(self._end)
            self._keep(chunk)
            with suppress(OSError):
                while chunk:
                    chunk = chunk[os.write(self._stream, chunk) :]

    def _keep(self, chunk: bytes) -> None:
        kept = self._kept
        kept += chunk
        if len(kept) > 8 * KEPT_BYTES:
            # Cut at line ends where there are any, so that a pattern's ^ and $ keep their meaning.
            self._search(kept[: kept.rfind(b"\n", -KEPT_BYTES) + 1 or None])
            del kept[: kept.rfind(b"\n", -2 * KEPT_BYTES, -KEPT_BYTES) + 1 or -2 * KEPT_BYTES]

    def _search(self, block: bytearray) -> None:
        if self._is_failure and not self.failure_seen:
            try:
                self.failure_seen = self._is_failure(_text(block))
            except Exception:  # The output must keep flowing, and in doubt the run stays owed.
                self.failure_seen = True


def _text(output: bytearray) -> str:
    return output.decode(errors="replace").replace("\r\n", "\n")
