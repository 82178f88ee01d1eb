"""Judge many states side by side, and hand the results back in order."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from queue import Empty, Queue, SimpleQueue
from typing import Any, Generic, TypeAlias, TypeVar

from .._answers import Judgment, Value
from .._config.endpoint import Endpoint
from .._errors import AuthenticationError, CreditError, InputError, SettingsError, TypeSafeError
from .._state import State
from .pacer import Pacer, StoppedError

CONCURRENCY = 64
# A chat model on this machine answers few at a time, and those that queue would time out.
LOCAL_CONCURRENCY = 2
MAX_CONCURRENCY = 256
# Results held, for each worker, behind a slow row: enough that one retry stalls no one.
_LOOK_AHEAD = 8
# Seconds that a stopped batch waits for its requests in flight, which are paid for.
_GRACE = 1.0
# Seconds between looks for Ctrl-C. It can't end a wait on Windows, or if another thread takes it.
POLL = 0.1

# Puts a batch's questions about one state.
Judge: TypeAlias = Callable[[State, Pacer], Judgment]
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class BatchResult(Generic[Value]):
    """What came of one state in a batch.

    Attributes:
        index: the state's place in the input, from 0.
        state: as it was given.
        judgment: the answers, or None if there was an error.
        error: why there are none.
    """

    index: int
    state: State = field(repr=False)
    judgment: Judgment[Value] | None = None
    error: TypeSafeError | None = None

    def to_json(self) -> dict[str, Any]:
        """The judgment's JSON, or `{"error": message}`."""
        return self.judgment.to_json() if self.judgment else {"error": str(self.error)}


def judge_all(
    judge: Judge, states: Iterable[State], *, concurrency: int, rate: float | None = None
) -> Generator[BatchResult, None, None]:
    """See `Client.judge_batch`."""
    # Each of these can be iterated over, but not for its states.
    if isinstance(states, str | bytes | Mapping):
        raise InputError("states must be a list or an iterator of states, not one state")
    if hasattr(states, "columns"):
        raise InputError("for a data frame, call judge_frame, or pass one of its columns")

    def work(item: tuple[int, State], pacer: Pacer) -> BatchResult:
        return judge_one(judge, *item, pacer)

    return Workers(work, concurrency, rate).map(enumerate(states))


def concurrency_for(endpoint: Endpoint, given: int | None) -> int:
    if given is not None:
        return given
    is_local = endpoint.backend.name == "chat" and endpoint.is_loopback
    return LOCAL_CONCURRENCY if is_local else CONCURRENCY


def judge_one(judge: Judge, index: int, state: State, pacer: Pacer) -> BatchResult:
    """Raises only an error that every other state would meet too."""
    try:
        return BatchResult(index, state, judge(state, pacer))
    except (AuthenticationError, CreditError, SettingsError):
        raise
    except TypeSafeError as error:
        return BatchResult(index, state, error=error)


class Workers(Generic[_Item, _Result]):
    """Runs `work` on items at one shared pace. The first exception stops them all.

    The threads are daemons: a ThreadPoolExecutor's would hold up Ctrl-C while a server hangs.
    """

    def __init__(
        self, work: Callable[[_Item, Pacer], _Result], concurrency: int, rate: float | None = None
    ) -> None:
        if not 1 <= concurrency <= MAX_CONCURRENCY:
            raise InputError(f"concurrency must be from 1 to {MAX_CONCURRENCY}")
        if rate is not None and not rate > 0:
            raise InputError("rate must be more than 0 requests a second")
        self._work = work
        self._concurrency = concurrency
        self._pacer = Pacer(rate)
        self._tasks: SimpleQueue[tuple[_Item, Future[_Result]] | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._total = math.inf  # until the items end
        self._finished = count(1)
        self._failure: BaseException | None = None

    def map(self, items: Iterable[_Item]) -> Generator[_Result, None, None]:
        """Results in the items' order. The items are read in the caller's thread."""
        waiting: deque[Future[_Result]] = deque()
        most = self._concurrency * _LOOK_AHEAD
        try:
            for future in self._submit(items):
                waiting.append(future)
                while waiting and (waiting[0].done() or len(waiting) >= most):
                    yield _awaited(waiting.popleft())
            while waiting:
                yield _awaited(waiting.popleft())
        finally:
            self._stop()

    def stream(self, items: Iterable[_Item]) -> Generator[_Result, None, None]:
        """Like `map`, but a thread reads the items, so that no result waits for the next one."""
        waiting: Queue[Future[_Result] | None] = Queue(self._concurrency * _LOOK_AHEAD)

        def feed() -> None:
            for future in self._submit(items):
                waiting.put(future)
            waiting.put(None)

        threading.Thread(target=feed, daemon=True).start()
        try:
            while future := _next_in(waiting):
                yield _awaited(future)
        finally:
            self._stop()

    def _submit(self, items: Iterable[_Item]) -> Iterator[Future[_Result]]:
        """A future for each item. The items' own error comes last, behind what was paid for."""
        submitted = 0
        try:
            for item in items:
                submitted += 1
                future: Future[_Result] = Future()
                self._tasks.put((item, future))
                if len(self._threads) < self._concurrency:
                    thread = threading.Thread(
                        target=self._serve, name="typesafe-batch", daemon=True
                    )
                    thread.start()
                    self._threads.append(thread)
                yield future
            self._total = submitted
        except Exception as error:
            future = Future()
            future.set_exception(error)
            yield future

    def _serve(self) -> None:
        while task := self._tasks.get():
            item, future = task
            try:
                future.set_result(self._work(item, self._pacer))
            except BaseException as error:
                if not isinstance(error, StoppedError):
                    self._failure = self._failure or error
                self._pacer.stop()
                future.set_exception(self._failure or error)
            self._pacer.rows_left = self._total - next(self._finished)
        self._tasks.put(None)  # for the next thread

    def _stop(self) -> None:
        self._pacer.stop()
        self._tasks.put(None)
        end = time.monotonic() + _GRACE
        for thread in self._threads:
            thread.join(max(0, end - time.monotonic()))


def _awaited(future: Future[_Result]) -> _Result:
    while not future.done():
        wait([future], POLL)
    return future.result()


def _next_in(queue: Queue[_Item]) -> _Item:
    while True:
        with suppress(Empty):
            return queue.get(timeout=POLL)
