import json
import multiprocessing
import os
import stat
import time
from functools import partial

import pytest

from typesafe_client import Bool, Cache, Choice, Client, Usage, _usage
from typesafe_client.testing import MockServer


def test_only_the_questions_that_miss_are_sent(server, questions):
    client = server.client(cache=True)
    first = client.judge("state", questions)
    mixed = client.judge("state", {"new": Bool("New?"), "renamed": questions["kind"]})
    again = client.judge("state", questions)
    assert [list(request.json["questions"]) for request in server.requests] == [
        list(questions),
        ["new"],
    ]
    assert (first.cached, mixed.cached, again.cached) == (False, False, True)
    assert (list(mixed), mixed.from_cache) == (["new", "renamed"], {"renamed"})
    assert (again.answers, again.model, again.usage) == (first.answers, first.model, Usage(0, 0, 0))


def test_the_cache_is_off_until_asked_for(server, configure, ask):
    assert [server.client().judge("x", ask).cached for _ in range(2)] == [False, False]
    configure("cache = true")
    assert [server.client().judge("x", ask).cached for _ in range(2)] == [False, True]
    assert not server.client(cache=False).judge("x", ask).cached


def test_the_key_covers_endpoint_model_state_question_and_option_order(server):
    def cached(at=server, backend="typesafe", state="[1]", text="Which?", options="ab", model=None):
        client = at.client(backend, cache=True)
        return client.judge(state, {"q": Choice(text, list(options))}, model=model).cached

    assert [cached(), cached()] == [False, True]
    with MockServer() as other:
        assert not cached(at=other)
    assert not cached(backend="vercel", model="jev-latest")
    assert not any(
        [cached(model="jev-1.13.0"), cached(state=[1]), cached(text="What?"), cached(options="ba")]
    )


def test_no_state_text_is_stored_in_the_cache_or_the_ledger(server, home, ask):
    server.client(cache=True, ledger="test").judge("private words", ask)
    files = [file for file in home.rglob("*") if file.is_file() and file.suffix != ".lock"]
    assert len(files) == 2
    assert not any(b"private" in file.read_bytes() for file in files)


@pytest.mark.parametrize("days", [8, -1])
def test_an_aliass_answers_expire_and_a_versions_do_not(server, ask, monkeypatch, days):
    judge = partial(server.client(cache=True).judge, "state", ask)
    judge(), judge(model="jev-1.14.0")
    then = time.time() + days * 86_400
    monkeypatch.setattr(time, "time", lambda: then)
    assert (judge().cached, judge(model="jev-1.14.0").cached) == (False, True)


def test_the_oldest_answers_make_way(server, tmp_path):
    client = server.client(cache=Cache(tmp_path / "small.db", max_bytes=64_000))
    many = {str(n): Bool(f"Question {n}?") for n in range(50)}
    for n in range(30):
        client.judge([n], many)
    assert (tmp_path / "small.db").stat().st_size < 90_000
    assert (client.judge([29], many).cached, client.judge([0], many).cached) == (True, False)


@pytest.mark.parametrize("path", ["damaged.db", "damaged.db/below"])
def test_an_unusable_cache_costs_no_answer(server, tmp_path, ask, caplog, path):
    (tmp_path / "damaged.db").write_bytes(b"not a database" * 100)
    assert server.client(cache=Cache(tmp_path / path)).judge("x", ask)["q"].probability == 0.5
    assert "not using the cache" in caplog.text


def test_processes_share_the_cache_and_the_ledger(server, ask, typesafe):
    client = server.client(cache=True, ledger="workers")
    states = [[n] for n in range(60)]
    with multiprocessing.get_context("spawn").Pool(3) as pool:
        pool.map(partial(client.judge, questions=ask), states, chunksize=2)
    assert all(client.judge(state, ask).cached for state in states)
    assert json.loads(typesafe("usage", "--json").stdout)["total"]["calls"] == 60


def test_a_library_user_is_journalled_only_on_request(served, ask, home):
    Client().judge("state", ask)
    assert not home.exists()


def test_usage_totals_by_day_model_and_caller_and_marks_estimates(server, ask, typesafe, home):
    (home / "usage").mkdir(parents=True)
    (home / "usage/2020-01.jsonl").write_text(
        '{"version":1,"time":"2020-01-02T10:00:00+0000","caller":"old","model":"m",'
        '"input_tokens":5,"output_tokens":null,"cost":2.5,"cost_is_estimate":false}\n{"torn'
    )
    for backend in ("typesafe", "typesafe", "vercel"):
        server.client(backend, ledger="mine").judge("state", ask)
    rows = json.loads(typesafe("usage", "--json").stdout)["rows"]
    assert [
        (row["model"], row["caller"], row["calls"], row["cost_is_estimate"]) for row in rows
    ] == [
        ("m", "old", 1, False),
        ("jev-1.14.0", "mine", 2, True),
        ("typesafe-ai/jev", "mine", 1, False),
    ]
    assert "~$2.50" in typesafe("usage").stdout
    assert "old" not in typesafe("usage", "--since", "2020-01-03").stdout


def test_usage_follows_a_long_ledger_as_it_grows_and_is_edited(typesafe, home, monkeypatch):
    def total():
        return json.loads(typesafe("usage", "--json").stdout)["total"]["input_tokens"]

    def line(tokens):
        usage = {"input_tokens": tokens, "output_tokens": 0, "cost": 0.1, "cost_is_estimate": False}
        call = {"version": 1, "time": "2020-01-02T10:00:00+0000", "caller": "c", "model": "m"}
        return json.dumps(call | usage) + "\n"

    monkeypatch.setattr(_usage, "_BLOCK_BYTES", 1000)
    (home / "usage").mkdir(parents=True)
    ledger = home / "usage/2020-01.jsonl"
    ledger.write_text(text := line(1) * 50 + '{"torn\n' + line(1) * 50)
    assert [total(), total()] == [100, 100]
    ledger.write_text(text := text + line(5))
    assert total() == 105
    ledger.write_text(text.replace(line(1), line(3), 1))
    assert total() == 107
    next(home.glob("usage-totals/*")).write_text("damaged")
    assert total() == 107


@pytest.mark.skipif(os.name != "posix", reason="file modes")
def test_only_its_owner_can_read_a_new_cache_or_an_older_one(server, ask, tmp_path):
    path = tmp_path / "answers.db"
    for _ in range(2):
        with server.client(cache=Cache(path)) as client:
            client.judge("state", ask)
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        path.chmod(0o644)


def test_many_threads_lose_no_answer(server, ask):
    client, states = server.client(cache=True), [[n] for n in range(200)]
    list(client.judge_batch(states, ask))
    assert all(row.judgment.cached for row in client.judge_batch(states, ask))


@pytest.mark.skipif(os.name != "posix", reason="it forks, and deletes an open file")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_cache_in_use_may_be_deleted_or_carried_into_a_child(server, ask, tmp_path):
    client = server.client(cache=Cache(tmp_path / "answers.db"))
    client.judge("first", ask)
    (tmp_path / "answers.db").unlink()
    assert [client.judge("first", ask).cached for _ in range(2)] == [False, True]
    child = multiprocessing.get_context("fork").Process(target=client.judge, args=("child", ask))
    child.start()
    child.join()
    assert client.judge("child", ask).cached
