"""The client for asyncio programs: the same calls, made in worker threads."""

import asyncio
import os
import threading
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Self, TypeVar, Unpack

from ._answers import Judgment, Model, Value
from ._batch.workers import CONCURRENCY, BatchResult, concurrency_for
from ._client import CallOptions, Client, Frame
from ._http.retry import Pace
from ._questions import Questions
from ._state import State
from .kit.deadline import Deadline

_Result = TypeVar("_Result")


class AsyncClient:
    """A `Client` whose calls are awaited. Each takes the same arguments as the client's.

    Args:
        client: the one to wrap; by default, `Client()`.
        concurrency: how many single calls run at once. A batch has its own.
    """

    def __init__(self, client: Client | None = None, *, concurrency: int = CONCURRENCY) -> None:
        self.client = client or Client()
        self._concurrency = concurrency
        # By process, since threads don't survive `fork`. asyncio's own pool has only a handful.
        self._pools: dict[int, ThreadPoolExecutor] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_pools": {}}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    async def judge(
        self,
        state: State,
        questions: Questions | type[Value],
        *,
        deadline: float | None = None,
        **options: Unpack[CallOptions],
    ) -> Judgment[Value]:
        """See `Client.judge`."""
        return await self._within(deadline, partial(self.client.judge, state, questions, **options))

    async def judge_batch(
        self,
        states: Iterable[State] | AsyncIterable[State],
        questions: Questions | type[Value],
        *,
        concurrency: int | None = None,
        rate: float | None = None,
        **options: Unpack[CallOptions],
    ) -> AsyncGenerator[BatchResult[Value], None]:
        """See `Client.judge_batch`. The states may come from an async iterator too."""
        loop = asyncio.get_running_loop()
        if isinstance(states, AsyncIterable):
            states = _pulled(states, loop)
        results = self.client.judge_batch(
            states, questions, concurrency=concurrency, rate=rate, **options
        )
        # One thread, so that after a cancellation `close` waits for the `next` that is running.
        thread = ThreadPoolExecutor(1)
        try:
            while result := await loop.run_in_executor(thread, next, results, None):
                yield result
        finally:
            thread.submit(results.close)
            thread.shutdown(wait=False)

    async def judge_frame(
        self,
        frame: Frame,
        questions: Questions | type,
        *,
        column: str | Sequence[str] | None = None,
        concurrency: int | None = None,
        rate: float | None = None,
        **options: Unpack[CallOptions],
    ) -> Frame:
        """See `Client.judge_frame`."""
        from ._batch.frames import judge_frame  # It loads narwhals, which no other call needs.

        prepared = self.client.prepare(questions, **options)
        prepared.ensure_ready()
        concurrency = concurrency_for(prepared.endpoint, concurrency)
        ended = threading.Event()

        def judge(state: State, pacer: Pace) -> Judgment:
            if ended.is_set():  # A thread can't be cancelled, but it can stop spending.
                raise asyncio.CancelledError
            return prepared.judge(state, pacer)

        work: Callable[..., Frame] = partial(judge_frame, judge, prepared.questions, frame, column)
        try:
            return await asyncio.to_thread(work, concurrency=concurrency, rate=rate)
        finally:
            ended.set()

    async def complete(self, prompt: str, *, deadline: float | None = None) -> str:
        """See `Client.complete`."""
        return await self._within(deadline, partial(self.client.complete, prompt))

    async def models(self, *, deadline: float | None = None) -> list[Model]:
        """See `Client.models`."""
        return await self._within(deadline, self.client.models)

    async def check(self, *, deadline: float | None = None) -> None:
        """See `Client.check`."""
        await self._within(deadline, self.client.check)

    def close(self) -> None:
        """End the idle threads, and close the idle connections."""
        if pool := self._pools.pop(os.getpid(), None):
            pool.shutdown(wait=False)
        self.client.close()

    async def _within(self, seconds: float | None, call: Callable[..., _Result]) -> _Result:
        """Make the call in a thread. Waiting for a free one counts against the deadline."""
        if os.getpid() not in self._pools:
            self._pools = {os.getpid(): ThreadPoolExecutor(self._concurrency)}
        limit = Deadline(seconds) if seconds is not None else None
        running = self._pools[os.getpid()].submit(lambda: call(deadline=limit and limit.remaining))
        try:
            return await asyncio.wait_for(asyncio.wrap_future(running), seconds)
        except TimeoutError:
            raise Deadline(seconds or 0).error() from None


def _pulled(states: AsyncIterable[State], loop: asyncio.AbstractEventLoop) -> Iterator[State]:
    """An async iterator's states, for a thread other than the loop's."""
    iterator = aiter(states)

    async def pull() -> State:
        return await anext(iterator)

    try:
        while True:
            yield asyncio.run_coroutine_threadsafe(pull(), loop).result()
    except StopAsyncIteration:
        return
