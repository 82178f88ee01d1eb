"""One time limit, shared by every step of a decision."""

import time
from collections.abc import Callable
from typing import TypeVar

from .._errors import DeadlineError

__all__ = ["Deadline"]

T = TypeVar("T")


class Deadline:
    """A moment `seconds` from now. Setting the system's clock does not move it."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds

    @property
    def remaining(self) -> float:
        """The seconds that are left; 0 once it has passed."""
        return max(0.0, self._end - time.monotonic())

    @property
    def expired(self) -> bool:
        """Whether it has passed."""
        return self.remaining == 0

    def error(self) -> DeadlineError:
        """The error to raise for work that missed it."""
        return DeadlineError(f"no answer within {self.seconds:.3g} s")

    def run(self, work: Callable[[], T]) -> T:
        """Return what `work` returns, or raise DeadlineError, whatever it is blocked on.

        Late work is abandoned in a thread that does not hold up the program's exit.
        """
        import contextvars
        import threading

        results: list[T] = []
        errors: list[BaseException] = []

        def attempt() -> None:
            try:
                results.append(work())
            except BaseException as error:
                errors.append(error)

        if not self.expired:
            context = contextvars.copy_context()
            thread = threading.Thread(target=context.run, args=[attempt], daemon=True)
            thread.start()
            thread.join(self.remaining)
        if results:
            return results[0]
        raise errors.pop() if errors else self.error()
