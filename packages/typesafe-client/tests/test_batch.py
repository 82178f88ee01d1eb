import asyncio
import itertools
import pickle
import threading
import time
from types import SimpleNamespace

import pytest

import typesafe_client as ts
from typesafe_client._batch import pacer as _pacer
from typesafe_client.testing import Fault


def test_results_come_in_order_and_a_failure_costs_only_its_row(server, ask):
    server.answer_with(lambda state, *_: 7 if state == [13] else state[0] / 100)
    server.fail(Fault(delay=0.2))
    states = [[n] for n in range(40)] + [""]
    results = list(server.client().judge_batch(states, ask, concurrency=4))
    assert [(row.index, row.state) for row in results] == list(enumerate(states))
    assert {row.index: type(row.error) for row in results if row.error} == {
        13: ts.AnswerError,
        40: ts.InputError,
    }
    assert all(row.judgment["q"].probability == row.index / 100 for row in results if row.judgment)


def test_exactly_concurrency_requests_are_in_flight(server, ask):
    together = threading.Barrier(5, timeout=30)
    server.answer_with(lambda *_: together.wait() * 0.0)
    assert all(row.judgment for row in server.client().judge_batch(["x"] * 20, ask, concurrency=5))
    assert len({request.port for request in server.requests}) == 5


def test_an_error_in_the_input_comes_after_the_results_of_what_was_read(server, ask):
    results = server.client().judge_batch(([1 / n] for n in range(-30, 5)), ask)
    assert [next(results).index for _ in range(30)] == list(range(30))
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_an_endless_input_is_read_only_a_little_ahead(server, ask):
    counter = itertools.count()
    results = server.client().judge_batch(([n] for n in counter), ask, concurrency=2)
    assert [next(results).index for _ in range(5)] == [0, 1, 2, 3, 4]
    results.close()
    assert next(counter) <= 5 + 16


@pytest.mark.parametrize(
    ("fault", "kind"), [("401", ts.AuthenticationError), ("402", ts.CreditError)]
)
def test_a_bad_key_or_no_credit_stops_the_batch_at_once(server, ask, fault, kind):
    server.fail(fault, times=None)
    with pytest.raises(kind):
        list(server.client().judge_batch(["x"] * 1000, ask, concurrency=4))
    assert len(server.requests) <= 4


def test_mistakes_are_raised_by_the_call_not_by_the_first_result(server, ask):
    for states, questions, concurrency in (("text", ask, 1), (["x"], {}, 1), (["x"], ask, 0)):
        with pytest.raises(ts.InputError):
            server.client().judge_batch(states, questions, concurrency=concurrency)


def test_rate_limits_cost_a_row_no_attempt_until_they_never_end(server, ask, monkeypatch):
    monkeypatch.setattr(_pacer, "_SLOWEST", 1000)
    server.fail(Fault(status=429, retry_after=0), times=8)
    assert next(server.client().judge_batch(["x"], ask)).judgment
    server.fail(Fault(status=429, retry_after=0), times=None)
    assert isinstance(next(server.client().judge_batch(["x"], ask)).error, ts.RateLimitError)


@pytest.mark.parametrize("limit", [10, 80, 400])
def test_the_pace_settles_near_a_limit_and_rises_when_it_lifts(monkeypatch, limit):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(_pacer, "time", SimpleNamespace(monotonic=lambda: clock.now))
    pacer = _pacer.Pacer()
    pacer.sleep = lambda seconds: setattr(clock, "now", clock.now + max(seconds, 0.0001))
    accepted, refusals = [], 0
    while clock.now < 30:
        sent = pacer.wait_turn()
        if len(accepted) >= limit and accepted[-limit] > sent - 1:
            pacer.refused(sent)
            refusals += 1
        else:
            accepted.append(sent)
    assert len(accepted) >= 0.9 * 30 * limit
    assert refusals <= 0.25 * len(accepted)
    assert pacer.rate(clock.now + 5) > 5 * limit


def test_a_stall_before_a_refusal_is_not_taken_for_the_limit_nor_is_it_probed_at_the_end(
    monkeypatch,
):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(_pacer, "time", SimpleNamespace(monotonic=lambda: clock.now))
    pacer = _pacer.Pacer()
    for _ in range(80):
        pacer.wait_turn()
    clock.now = 1.1
    pacer.refused(pacer.wait_turn())
    assert 75 < pacer.rate(clock.now) < 80
    pacer.rows_left = 100  # too few to be worth a try at going faster
    assert pacer.rate(clock.now + 5) < 80


def test_a_rate_is_never_passed(server, ask):
    started = time.monotonic()
    assert all(row.judgment for row in server.client().judge_batch(["x"] * 10, ask, rate=50))
    assert time.monotonic() - started >= 9 / 50
    with pytest.raises(ts.InputError, match="rate"):
        server.client().judge_batch(["x"], ask, rate=0)


def test_async_calls_run_side_by_side_and_leave_the_loop_free(server, ask):
    together = threading.Barrier(21, timeout=30)
    server.answer_with(lambda *_: together.wait() * 0.0)

    async def main():
        async with ts.AsyncClient(server.client()) as client:
            calls = asyncio.gather(*(client.judge("state", ask) for _ in range(20)))
            while together.n_waiting < 20:
                await asyncio.sleep(0.01)
            together.wait()
            models = await pickle.loads(pickle.dumps(client)).models()
            return len(await calls), models[0].name

    assert asyncio.run(main()) == (20, "jev-latest")


def test_an_async_batch_reads_plain_and_async_states(server, ask):
    async def states():
        for n in range(30):
            yield [n]

    async def main(given):
        return [row.state async for row in ts.AsyncClient(server.client()).judge_batch(given, ask)]

    expected = [[n] for n in range(30)]
    assert asyncio.run(main(states())) == asyncio.run(main(expected)) == expected


def test_an_async_call_meets_its_deadline(server, ask):
    server.fail("hang")
    with pytest.raises(ts.DeadlineError):
        asyncio.run(ts.AsyncClient(server.client()).judge("state", ask, deadline=0.1))
