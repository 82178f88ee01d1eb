"""The client for asyncio programs: the same calls, made in worker threads."""

import os
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

from ._answers import Judgment, Model
from ._batch.workers import CONCURRENCY, BatchResult
from ._client import Client
from ._parse import Questions
from ._questions import State
from .kit.deadline import Deadline

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from concurrent.futures import ThreadPoolExecutor

_T = TypeVar("_T")


class AsyncClient:
    """Wraps a `Client`, by default `Client()`. At most `concurrency` calls run at once."""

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
        questions: Questions,
        *,
        model: str | None = None,
        deadline: float | None = None,
    ) -> Judgment:
        """See `Client.judge`."""
        return await self._within(
            deadline, partial(self.client.judge, state, questions, model=model)
        )

    async def judge_batch(
        self,
        states: Iterable[State] | AsyncIterable[State],
        questions: Questions,
        *,
        model: str | None = None,
        concurrency: int = CONCURRENCY,
    ) -> AsyncGenerator[BatchResult, None]:
        """See `Client.judge_batch`. The states may come from an async iterator too."""
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        loop = asyncio.get_running_loop()
        if isinstance(states, AsyncIterable):
            states = _pulled(states, loop)
        results = self.client.judge_batch(states, questions, model=model, concurrency=concurrency)
        # One thread, so that after a cancellation `close` waits for the `next` that is running.
        thread = ThreadPoolExecutor(1)
        try:
            while result := await loop.run_in_executor(thread, next, results, None):
                yield result
        finally:
            thread.submit(results.close)
            thread.shutdown(wait=False)

    async def models(self, *, deadline: float | None = None) -> list[Model]:
        """See `Client.models`."""
        return await self._within(deadline, self.client.models)

    def close(self) -> None:
        if pool := self._pools.pop(os.getpid(), None):
            pool.shutdown(wait=False)
        self.client.close()

    async def _within(self, seconds: float | None, call: Callable[..., _T]) -> _T:
        """Make the call in a thread. Waiting for a free one counts against the deadline."""
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        if os.getpid() not in self._pools:
            self._pools = {os.getpid(): ThreadPoolExecutor(self._concurrency)}
        limit = Deadline(seconds) if seconds is not None else None
        running = self._pools[os.getpid()].submit(lambda: call(deadline=limit and limit.remaining))
        try:
            return await asyncio.wait_for(asyncio.wrap_future(running), seconds)
        except TimeoutError:
            raise Deadline(seconds or 0).error() from None


def _pulled(states: AsyncIterable[State], loop: "AbstractEventLoop") -> Iterator[State]:
    """An async iterator's states, for a thread other than the loop's."""
    import asyncio

    iterator = aiter(states)

    async def pull() -> State:
        return await anext(iterator)

    try:
        while True:
            yield asyncio.run_coroutine_threadsafe(pull(), loop).result()
    except StopAsyncIteration:
        return
