import gzip
import json
import subprocess
import sys

import pytest
import requests

from typesafe_client import (
    AnswerError,
    Box,
    Client,
    Image,
    RateLimitError,
    StatusError,
    TypeSafeError,
)
from typesafe_client.kit import schemas
from typesafe_client.testing import FAULTS, MockServer


def test_the_fixture_points_a_plain_client_at_the_mock(typesafe_mock, ask):
    typesafe_mock.answer(q=0.9)
    assert Client().judge("state", ask)["q"].probability == 0.9


@pytest.mark.parametrize("fault", FAULTS)
def test_every_named_fault_spoils_a_judgment(server, questions, fault):
    server.fail(fault)
    with pytest.raises(TypeSafeError):
        server.client(attempts=1, timeout=0.3).judge("state", questions)


@pytest.mark.parametrize(
    ("path", "model", "status", "field"),
    [
        ("/v1/systemone", "jev-latest", 422, "detail"),
        ("/api/alpha/decisions", "~typesafe/jev-latest", 400, "error"),
        ("/typesafe/v1/systemone", "typesafe-ai/jev", 422, "message"),
    ],
)
def test_each_route_keeps_to_the_schemas(server, questions, path, model, status, field):
    def post(**change):
        body = {
            "model": model,
            "state": "x",
            "questions": {n: q.to_wire() for n, q in questions.items()},
        }
        headers = {"Authorization": f"Bearer {server.key}"}
        return requests.post(server.url + path, json=body | change, headers=headers)

    assert schemas.problem(post().json(), schemas.load("typesafe_client", "response")) is None
    refused = post(questions={"q": {"type": "bool", "instructions": "x"}})
    assert (refused.status_code, field in refused.json()) == (status, True)
    assert post(model="typesafe/jev-latest").status_code == 400


def test_a_scripted_label_that_was_not_asked_is_reported(server, questions):
    server.answer(kind="typo")
    with pytest.raises(StatusError, match="'typo' is not among the options"):
        server.client().judge("state", questions)


def test_a_rate_limit_refuses_with_retry_after(ask):
    with MockServer(rate_limit=0) as server, pytest.raises(RateLimitError) as caught:
        server.client(attempts=1).judge("state", ask)
    assert caught.value.retry_after == 1


def test_the_command_serves_scripted_answers(questions):
    flags = ["--bool", "0.1", "--answer", "kind=refactor", "--answer", "size=2"]
    command = [sys.executable, "-m", "typesafe_client.testing", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            result = Client(base_url=process.stdout.readline()).judge("state", questions)
        finally:
            process.kill()
    assert (result["risky"].probability, result["kind"].choice, result["size"].score) == (
        0.1,
        "refactor",
        1.85,
    )


@pytest.mark.parametrize("script", [{"risky": 1.5}, {"kind": {"fix": -1}}])
def test_a_scripted_answer_that_no_server_would_give_is_reported(server, questions, caplog, script):
    server.answer(**script)
    with pytest.raises(AnswerError):
        server.client().judge("state", questions)
    assert "no real server would give: answers." in caplog.text


@pytest.mark.parametrize("backend", ["typesafe", "openrouter", "vercel"])
def test_its_own_replies_and_our_output_fit_the_schemas(server, questions, png, backend):
    judgment = server.client(backend).judge(Image(png), questions | {"dog": Box("the dog")})
    for reply in (judgment.raw.json(), judgment.to_json()):
        assert schemas.problem(reply, schemas.load("typesafe_client", "response")) is None
        for answer in reply["answers"].values():
            assert schemas.problem(answer, schemas.load("typesafe_client", "answer")) is None


def test_it_refuses_half_an_emoji_as_a_strict_parser_does(server, ask):
    body = {"model": "jev-latest", "state": "\ud83d", "questions": {"q": ask["q"].to_wire()}}
    headers = {"Authorization": f"Bearer {server.key}"}
    assert (
        requests.post(f"{server.url}/v1/systemone", json=body, headers=headers).status_code == 422
    )


def test_it_reads_a_compressed_request(server, ask):
    body = {"model": "jev-latest", "state": "x", "questions": {"q": ask["q"].to_wire()}}
    headers = {"Authorization": f"Bearer {server.key}", "Content-Encoding": "gzip"}
    data = gzip.compress(json.dumps(body).encode())
    assert requests.post(f"{server.url}/v1/systemone", data=data, headers=headers).ok
    assert server.requests[0].json == body
