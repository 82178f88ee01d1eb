import gzip
import json
import multiprocessing
import pickle
import random
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from types import SimpleNamespace

import pytest
import requests
import responses

import typesafe_client as ts
from typesafe_client._http import retry
from typesafe_client.testing import Fault

ANSWER = {"answers": {"q": {"type": "noul", "noul": 0.25}}}


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(
        retry, "time", SimpleNamespace(sleep=waits.append, monotonic=time.monotonic)
    )
    return waits


@pytest.mark.parametrize("fault", ["408", "429", "500", "529", "drop", "truncated", "error-in-200"])
def test_a_passing_fault_gets_three_attempts(server, ask, waits, fault):
    server.fail(fault, times=2)
    assert server.client().judge("state", ask)["q"].probability == 0.5
    assert 0.375 <= waits[0] <= 0.5
    assert 0.75 <= waits[1] <= 1
    server.fail(fault, times=3)
    with pytest.raises(ts.TypeSafeError):
        server.client().judge("state", ask)
    assert len(server.requests) == 6


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"Retry-After": "2"}, 2),
        ({"Retry-After": "0"}, 0),
        ({"Retry-After": "-3"}, 0),
        ({"Retry-After": "600"}, 5),
        ({"Retry-After": "soon"}, 0.5),
        ({"Retry-After": "nan"}, 0.5),
        ({"Retry-After": formatdate(0, usegmt=True)}, 0),
        ({"Retry-After": formatdate(time.time() + 86_400, usegmt=True)}, 5),
        ({"Retry-After": "2", "retry-after-ms": "250"}, 0.25),
    ],
)
def test_retry_after_is_obeyed_up_to_five_seconds(server, ask, waits, monkeypatch, headers, wait):
    monkeypatch.setattr(random, "uniform", max)
    server.fail(Fault(status=429, headers=headers))
    server.client().judge("state", ask)
    assert waits == [wait]


@pytest.mark.parametrize("backend", ["typesafe", "openrouter", "vercel"])
@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        ("400", ts.StatusError, "scripted fault"),
        ("401", ts.AuthenticationError, "scripted fault"),
        ("403", ts.AuthenticationError, "scripted fault"),
        ("402", ts.CreditError, "scripted fault"),
        (Fault(status=403, message="add a credit card"), ts.CreditError, "credit card"),
        ("413", ts.TooLongError, "scripted fault"),
        ("too-long", ts.TooLongError, "max_tokens_exceeded"),
        ("422", ts.ContentError, "scripted fault"),
        ("firewall", ts.FirewallError, "You have been blocked"),
    ],
)
def test_a_refusal_is_typed_and_not_retried(server, ask, backend, fault, kind, words):
    server.fail(fault)
    with pytest.raises(ts.StatusError) as caught:
        server.client(backend).judge("state", ask)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), error.request_id, len(server.requests)) == (kind, "req_1", 1)
    assert words in error.words
    assert f"answered {error.status}: {error.words} (request req_1)" in str(error)


def test_an_error_quotes_neither_the_request_nor_escape_codes(server, ask):
    detail = [{"loc": ["body", "state"], "msg": "bad\x1b[2J\nvalue", "input": "private text"}]
    server.fail(Fault(status=422, body=json.dumps({"detail": detail}).encode()))
    with pytest.raises(ts.ContentError) as caught:
        server.client().judge("private text", ask)
    assert caught.value.words == "body.state: bad[2J value"


def test_the_mock_refuses_a_state_past_the_real_token_limit(server, ask):
    with pytest.raises(ts.TooLongError):
        server.client().judge("word " * 30_000, ask)


@pytest.mark.parametrize("fault", ["hang", Fault(drip=0.02), Fault(drip=0.02, drip_headers=True)])
def test_a_reply_that_never_ends_meets_the_deadline_or_the_timeout(server, ask, fault):
    server.fail(fault, times=None)
    with pytest.raises(ts.DeadlineError):
        server.client().judge("state", ask, deadline=0.1)
    for session in (None, requests.Session()):
        with pytest.raises(ts.TransportError, match=r"no reply within 0\.1 s"):
            server.client(timeout=0.1, attempts=1, session=session).judge("state", ask)


def test_a_reply_that_closes_its_connection_is_read_to_the_end(server, ask):
    server.fail(Fault(headers={"Connection": "close"}, pad=1))
    assert server.client(attempts=1).judge("state", ask)["q"].probability == 0.5


def test_a_name_look_up_that_never_ends_meets_the_deadline(monkeypatch, ask):
    released = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args: released.wait() and [])
    with pytest.raises(ts.DeadlineError):
        ts.Client(base_url="http://localhost:1").judge("state", ask, deadline=0.1)
    released.set()


def test_a_wait_that_would_pass_the_deadline_is_not_begun(server, ask, waits):
    server.fail(Fault(status=429, retry_after=5))
    with pytest.raises(ts.RateLimitError):
        server.client().judge("state", ask, deadline=4)
    assert waits == []


def test_a_compressed_reply_is_read_but_only_up_to_the_limit(server, ask):
    for padding in (0, 20 << 20):
        body = gzip.compress(json.dumps(ANSWER).encode() + b" " * padding)
        server.fail(Fault(body=body, headers={"Content-Encoding": "gzip"}))
    assert server.client().judge("state", ask)["q"].probability == 0.25
    with pytest.raises(ts.AnswerError, match="larger than the limit"):
        server.client().judge("state", ask)


def test_one_connection_serves_call_after_call(server, ask):
    server.fail("400")
    with server.client() as client:
        with pytest.raises(ts.StatusError):
            client.judge("state", ask)
        for _ in range(3):
            client.judge("state", ask)
    assert len({request.port for request in server.requests}) == 1


def test_threads_sharing_a_client_each_get_their_own_answer(server, ask):
    server.answer_with(lambda state, *_: state[0] / 100)
    with server.client() as client, ThreadPoolExecutor(16) as pool:
        answers = pool.map(lambda n: client.judge([n], ask)["q"].probability, range(100))
        assert list(answers) == [n / 100 for n in range(100)]


def test_a_used_client_and_its_judgment_survive_pickling(server, questions):
    client = server.client(cache=True)
    judgment = client.judge("one", questions)
    assert pickle.loads(pickle.dumps(judgment)) == judgment
    assert pickle.loads(pickle.dumps(client)).judge("two", questions).answers == judgment.answers


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("session", [None, requests.Session()])
def test_a_forked_child_does_not_share_its_parents_connection(server, ask, session):
    client = server.client(session=session)
    client.judge("parent", ask)
    child = multiprocessing.get_context("fork").Process(target=client.judge, args=("child", ask))
    child.start()
    child.join()
    client.judge("parent", ask)
    before, in_child, after = (request.port for request in server.requests)
    assert before == after != in_child


@responses.activate
def test_a_callers_session_beats_the_environment(monkeypatch, tmp_path, ask):
    monkeypatch.setenv("HTTPS_PROXY", "http://environment.example")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "environment.pem")
    responses.post("https://api.typesafe.ai/v1/systemone", json=ANSWER)
    session = requests.Session()
    session.headers["X-Team"], session.verify = "ours", "ours.pem"
    session.proxies["https"] = "http://ours.example"
    ts.Client(api_key="a-key", session=session).judge("state", ask)
    ts.Client(api_key="a-key").judge("state", ask)
    own, default = (call.request for call in responses.calls)
    assert own.headers["X-Team"] == "ours"
    assert [(r.req_kwargs["verify"], r.req_kwargs["proxies"]["https"]) for r in (own, default)] == [
        ("ours.pem", "http://ours.example"),
        ("environment.pem", "http://environment.example"),
    ]


def test_retries_are_logged_without_the_state(server, ask, waits, caplog):
    caplog.set_level("DEBUG", logger="typesafe_client")
    server.fail("503")
    server.client().judge("private text", ask)
    assert "trying again in 0." in caplog.text
    assert "private" not in caplog.text


def test_clients_do_not_all_come_back_at_once(server, ask, waits):
    for _ in range(5):
        server.fail("503")
        server.client().judge("state", ask)
    assert len(set(waits)) == 5


def test_a_new_client_takes_over_an_idle_connection(server, ask):
    for _ in range(2):
        server.client().judge("state", ask)
    assert len({request.port for request in server.requests}) == 1


def test_a_call_has_its_own_timeout_and_attempts(server, ask):
    server.fail("hang")
    with pytest.raises(ts.TransportError, match=r"no reply within 0\.05 s"):
        server.client(timeout=60).judge("state", ask, timeout=0.05, attempts=1)
    with pytest.raises(ts.SettingsError, match="timeout must be a number"):
        server.client().judge("state", ask, timeout=-1)


@pytest.mark.parametrize("backend", ["typesafe", "openai", "chat"])
def test_extra_headers_and_fields_go_with_one_call_and_count_in_the_cache(server, ask, backend):
    client = server.client(backend, cache=True, headers={"X-Team": "ours", "X-Run": "1"})
    client.judge("state", ask, extra_headers={"x-run": "2", "Authorization": "other"})
    client.judge("state", ask, extra_body={"user": "me"})
    client.judge("state", ask)
    assert client.judge("state", ask, extra_body={"user": "me"}).cached
    assert [
        (sent.headers["x-team"], sent.headers["x-run"], sent.key, sent.json.get("user"))
        for sent in server.requests
    ] == [
        ("ours", "2", server.key, None),
        ("ours", "1", server.key, "me"),
        ("ours", "1", server.key, None),
    ]


@pytest.mark.parametrize("headers", [{"X": "secret\nY: 1"}, {"X": "secret é"}, {"a b": "secret"}])
def test_a_header_that_http_cannot_carry_is_refused_unquoted(server, ask, headers):
    with pytest.raises(ts.InputError, match="the header") as caught:
        server.client().judge("state", ask, extra_headers=headers)
    assert "secret" not in str(caught.value)


def test_the_long_context_header_lifts_the_mocks_limit(server, ask):
    headers = {"TypeSafe-Danger-Zone-Long-Context": "true"}
    assert (
        server.client().judge("word " * 30_000, ask, extra_headers=headers).usage.input_tokens
        > 32_000
    )


def test_the_raw_reply_is_at_hand_without_the_key(server, ask):
    body = json.dumps(ANSWER | {"novel": server.key}).encode()
    server.fail(Fault(body=body, headers={"X-Echo": server.key}))
    client = server.client(cache=True)
    raw = client.judge("state", ask).raw
    assert (raw.status, raw.headers["x-echo"], raw.json()["novel"]) == (200, "[key]", "[key]")
    assert client.judge("state", ask).raw is None


@pytest.mark.parametrize("fault", ["hang", Fault(drip=0.02)])
def test_the_timeout_holds_for_a_server_that_answered_before(server, ask, fault):
    client = server.client(attempts=1)
    client.judge("state", ask)
    server.fail(fault)
    with pytest.raises(ts.TransportError, match=r"no reply within 0\.1 s"):
        client.judge("state", ask, timeout=0.1)
