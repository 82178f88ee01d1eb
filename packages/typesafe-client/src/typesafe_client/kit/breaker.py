"""Stop asking a judge that is down, across processes."""

import time
from contextlib import suppress
from pathlib import Path

from .._errors import ContentError, InputError, NoJudgeError, SettingsError
from .journal import Journal


class Breaker:
    """Opens for `seconds` after `failures` in a row of one `server`.

    One whose file is unusable stays closed.
    """

    def __init__(
        self, path: Path, *, server: str = "", failures: int = 3, seconds: float = 120
    ) -> None:
        self._server = server
        self._journal = Journal(path, max_bytes=4096)
        self._limit = failures
        self._seconds = seconds

    @property
    def failures(self) -> int:
        """How many calls in a row have failed."""
        return len(self._times())

    @property
    def open_for(self) -> float:
        """Seconds until the judge is asked again; 0 when the breaker is closed."""
        times = self._times()
        if len(times) < self._limit:
            return 0
        age = time.time() - times[-1]
        # A failure dated in the future means that the clock was set back.
        return self._seconds - age if 0 <= age < self._seconds else 0

    def succeeded(self) -> None:
        with suppress(OSError):
            self._journal.clear()

    def failed(self, error: BaseException) -> None:
        """Count an outage. Refused content, or a call that was never sent, is none."""
        if not isinstance(error, ContentError | InputError | NoJudgeError | SettingsError):
            with suppress(OSError):
                self._journal.append({"version": 1, "server": self._server, "time": time.time()})

    def _times(self) -> list[float]:
        try:
            ours = [row for row in self._journal if row.get("server") == self._server]
            return [row["time"] for row in ours if isinstance(row.get("time"), float)]
        except OSError:
            return []
