import asyncio
import threading

import polars as pl
import pytest

from typesafe_client import AsyncClient, AuthenticationError


def test_check_raises_if_the_key_is_refused(server):
    asyncio.run(AsyncClient(server.client()).check())
    with pytest.raises(AuthenticationError):
        asyncio.run(AsyncClient(server.client(api_key="wrong")).check())


def test_complete_returns_the_text(server):
    server.chat_with(str.upper)
    assert asyncio.run(AsyncClient(server.client("chat")).complete("write")) == "WRITE"


def test_a_cancelled_frame_sends_no_more_rows(server, ask):
    arrived, cancelled = threading.Event(), threading.Event()

    def hold(*_):
        arrived.set()
        cancelled.wait(30)

    async def main():
        frame = pl.DataFrame({"text": list("abcdef")})
        judging = AsyncClient(server.client()).judge_frame(frame, ask, concurrency=1)
        task = asyncio.create_task(judging)
        await asyncio.to_thread(arrived.wait, 30)
        task.cancel()
        await asyncio.wait([task])
        cancelled.set()

    server.answer_with(hold)
    asyncio.run(main())  # It waits for its threads.
    assert len(server.requests) == 1
