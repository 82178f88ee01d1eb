"""Stop asking a judge that is down, across processes."""

import time
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from .._errors import ContentError, InputError, NoJudgeError, SettingsError
from .journal import Journal

__all__ = ["Breaker"]


class Breaker:
    """A circuit breaker. One whose file is unusable stays closed.

    Args:
        path: the file that keeps the count. Several servers may share one.
        server: whose failures are counted.
        failures: how many in a row open it.
        seconds: how long it then stays open.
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
        return len(self._failure_times())

    @property
    def open_for(self) -> float:
        """Seconds until the judge is asked again; 0 when the breaker is closed."""
        times = self._failure_times()
        if len(times) < self._limit:
            return 0
        age = time.time() - times[0]
        # A failure dated in the future means that the clock was set back.
        return self._seconds - age if 0 <= age < self._seconds else 0

    def succeeded(self) -> None:
        """End this server's run of failures."""
        if self.failures:
            self._record(succeeded=True)

    def failed(self, error: BaseException) -> None:
        """Count `error` if it is an outage. Refused content, or a call never sent, is none."""
        if not isinstance(error, ContentError | InputError | NoJudgeError | SettingsError):
            self._record()

    def _record(self, **more: object) -> None:
        with suppress(OSError):
            self._journal.append(
                {"version": 1, "server": self._server, "time": time.time(), **more}
            )

    def _failure_times(self) -> list[float]:
        """Since the last success, newest first."""
        try:
            ours = (row for row in reversed(self._journal) if row.get("server") == self._server)
            failures = takewhile(lambda row: not row.get("succeeded"), ours)
            return [row["time"] for row in failures if isinstance(row.get("time"), float)]
        except OSError:
            return []
