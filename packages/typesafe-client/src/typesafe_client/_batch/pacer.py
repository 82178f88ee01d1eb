"""One pace for all of a batch's workers."""

import math
import threading
import time
from collections import deque
from contextlib import suppress

_SLOWEST = 2.0  # requests a second
_MARGIN = 0.99
_GROWTH = 0.1
_LAST_STRETCH = 0.96  # of the pace that was found
_CATCH_UP = 3  # turns
# A limit shows in the best of the seconds that ended so long ago: the last may have had a stall.
_LOOK_BACK = (0, 0.5, 1)
_FIRST_INSTANTS = 0.25  # seconds


class StoppedError(Exception):
    """The batch was stopped while this worker waited."""


class Pacer:
    """No limit until the first 429. Then just under what the server lately took in a second.

    From there the pace rises as e^(t²): slowly while it is near the limit that it found, then
    fast if no refusal follows, since the limit has lifted. It never passes `ceiling` a second.
    """

    def __init__(self, ceiling: float | None = None) -> None:
        self._ceiling = ceiling or math.inf
        self._lock = threading.Lock()
        self._turnstile = threading.Lock()
        self._stopped = threading.Event()
        self._accepted: deque[float] = deque()  # when the latest requests were sent
        self._started = self._slowed = self._last_turn = time.monotonic()
        self._slowed_to = math.inf
        self.rows_left = math.inf  # as far as is known

    def rate(self, now: float) -> float:
        """Requests a second."""
        growth = math.exp(min(_GROWTH * (now - self._slowed) ** 2, 20))
        # In the last two seconds, a refusal would make the whole batch wait for one retry.
        if self.rows_left < 2 * self._slowed_to:
            growth = _LAST_STRETCH
        return min(self._ceiling, self._slowed_to * growth)

    def wait_turn(self) -> float:
        """Wait until the next request may go, and return that moment."""
        with self._turnstile:
            now = time.monotonic()
            # Counted from when the last turn was due, so that oversleeping doesn't slow the pace.
            gap = 1 / self.rate(now)
            overdue = 0 if self._ceiling < math.inf else _CATCH_UP * gap
            self._last_turn = max(self._last_turn + gap, now - overdue)
            self.sleep(self._last_turn - now)
            with self._lock:
                self._accepted.append(sent := time.monotonic())
                while self._accepted[0] < sent - 1 - max(_LOOK_BACK):
                    self._accepted.popleft()
        return sent

    def refused(self, sent: float) -> None:
        with self._lock:
            now = time.monotonic()
            with suppress(ValueError):
                self._accepted.remove(sent)
            ends = [now - back for back in _LOOK_BACK]
            most = max(sum(end - 1 <= each <= end for each in self._accepted) for end in ends)
            # What got through in the first instants may be only the burst that the server allows.
            window = min(1.0, max(0.1, (now - self._started) / _FIRST_INSTANTS))
            self._slowed, self._slowed_to = now, max(_SLOWEST, most / window * _MARGIN)

    def sleep(self, seconds: float) -> None:
        if self._stopped.wait(max(0.0, seconds)):
            raise StoppedError

    def stop(self) -> None:
        self._stopped.set()
