"""`--max-cost`: let a request go only if it, and those in flight, should fit."""

import threading

from .workers import POLL


class Budget:
    """Estimates are scaled by the dearest row so far; the first goes alone, to set that scale."""

    def __init__(self, dollars: float) -> None:
        self._left = dollars
        self._reserved = 0.0
        self._in_flight = 0
        self._scale: float | None = None
        self._changed = threading.Condition()

    def admit(self, estimate: float) -> bool:
        """Wait until the request fits, or return False once it is plain that it never will."""

        def fits() -> bool:
            return (self._reserved + estimate) * (self._scale or 1) <= self._left

        with self._changed:
            while self._in_flight and (self._scale is None or not fits()):
                self._changed.wait(POLL)
            if not fits():
                return False
            self._reserved += estimate
            self._in_flight += 1
            return True

    def settle(self, estimate: float, cost: float) -> None:
        with self._changed:
            self._left -= cost
            self._reserved -= estimate
            self._in_flight -= 1
            if cost and estimate:
                self._scale = max(self._scale or 0, cost / estimate)
            self._changed.notify_all()
