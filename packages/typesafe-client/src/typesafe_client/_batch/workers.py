"""Judge many states side by side, and hand the results back in order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from .._answers import Judgment
from .._errors import InputError, TypeSafeError
from .._questions import State
from .pacer import Pacer, StoppedError

if TYPE_CHECKING:
    from concurrent.futures import Future

CONCURRENCY = 64
MAX_CONCURRENCY = 256
# Results held, for each worker, behind a slow row: enough that one retry stalls no one.
_LOOK_AHEAD = 8

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class BatchResult:
    """One state's `judgment`, or the `error` that it met."""

    index: int
    state: State = field(repr=False)
    judgment: Judgment | None = None
    error: TypeSafeError | None = None

    def to_json(self) -> dict[str, Any]:
        return self.judgment.to_json() if self.judgment else {"error": str(self.error)}


class Workers(Generic[_Item, _Result]):
    """Runs `work` on items at one shared pace. The first exception stops them all."""

    def __init__(self, work: Callable[[_Item, Pacer], _Result], concurrency: int) -> None:
        if not 1 <= concurrency <= MAX_CONCURRENCY:
            raise InputError(f"concurrency must be from 1 to {MAX_CONCURRENCY}")
        self._work = work
        self._concurrency = concurrency
        self._pacer = Pacer()
        self._failure: Exception | None = None
        self._input_error: Exception | None = None

    def map(self, items: Iterable[_Item]) -> Generator[_Result, None, None]:
        """Results in the items' order. Closing it waits only for the requests in flight."""
        from concurrent.futures import ThreadPoolExecutor

        pool = ThreadPoolExecutor(self._concurrency, thread_name_prefix="typesafe-batch")
        waiting: deque[Future[_Result]] = deque()
        most = self._concurrency * _LOOK_AHEAD
        try:
            for item in self._until_error(items):
                waiting.append(pool.submit(self._run, item))
                while waiting and (waiting[0].done() or len(waiting) >= most):
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
            if self._input_error:
                raise self._input_error
        finally:
            self._pacer.stop()
            pool.shutdown(cancel_futures=True)

    def _until_error(self, items: Iterable[_Item]) -> Iterator[_Item]:
        """The items' own error waits for the results that have been paid for."""
        try:
            yield from items
        except Exception as error:
            self._input_error = error

    def _run(self, item: _Item) -> _Result:
        try:
            return self._work(item, self._pacer)
        except StoppedError:
            if self._failure is None:
                raise
        except Exception as error:
            self._failure = self._failure or error
            self._pacer.stop()
        raise self._failure
