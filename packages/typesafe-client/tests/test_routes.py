import json

import pytest
import responses

from typesafe_client import (
    AuthenticationError,
    Bool,
    Client,
    DisabledError,
    MissingKeyError,
    NoJudgeError,
    SettingsError,
)
from typesafe_client.kit import schemas
from typesafe_client.testing import MockServer

ROUTES = ["typesafe", "openrouter", "vercel"]


@pytest.mark.parametrize(
    ("variable", "url", "model"),
    [
        ("TYPESAFE_API_KEY", "https://api.typesafe.ai/v1/systemone", "jev-latest"),
        ("OPENROUTER_API_KEY", "https://openrouter.ai/api/alpha/decisions", "~typesafe/jev-latest"),
        (
            "AI_GATEWAY_API_KEY",
            "https://ai-gateway.vercel.sh/typesafe/v1/systemone",
            "typesafe-ai/jev",
        ),
    ],
)
@responses.activate
def test_each_key_goes_to_its_own_route(monkeypatch, ask, variable, url, model):
    monkeypatch.setenv(variable, "the-key")
    responses.post(url, json={"answers": {"q": {"type": "noul", "noul": 1}}})
    Client().judge("state", ask)
    request = responses.calls[0].request
    assert request.headers["Authorization"] == "Bearer the-key"
    assert request.headers["Content-Type"] == request.headers["Accept"] == "application/json"
    assert json.loads(request.body)["model"] == model
    assert not schemas.problem(json.loads(request.body), schemas.load("typesafe_client", "request"))


@pytest.mark.parametrize("backend", ROUTES)
def test_each_route_answers_every_type_with_its_cost(server, questions, backend):
    server.answer(risky=0.82, kind="refactor", size={1: 0.6, 2: 0.4})
    result = server.client(backend).judge("state", questions | {"one": Bool("x", true="so")})
    assert (result["risky"].probability, result["kind"].choice, result["size"].score) == (
        0.82,
        "refactor",
        1.4,
    )
    assert result.usage.cost == pytest.approx(result.usage.input_tokens * 0.042 / 1e6)
    assert result.usage.cost_is_estimate == (backend == "typesafe")
    assert server.requests[0].route == backend


@pytest.mark.parametrize("backend", ROUTES)
def test_the_key_check_uses_a_path_that_needs_the_key(server, backend):
    assert "jev-latest" in server.client(backend).models()[0].name
    server.client(backend).check()
    with pytest.raises(AuthenticationError):
        server.client(backend, api_key="wrong").check()


def test_auto_takes_the_first_route_with_a_key_and_chat_last(monkeypatch, configure):
    configure('[chat]\nbase_url = "http://127.0.0.1:11434"\nmodel = "small"')
    chosen = [Client().endpoint.backend.name]
    for variable in ("AI_GATEWAY_API_KEY", "OPENROUTER_API_KEY", "TYPESAFE_API_KEY"):
        monkeypatch.setenv(variable, "a-key")
        chosen.append(Client().endpoint.backend.name)
    assert chosen == ["chat", "vercel", "openrouter", "typesafe"]


@pytest.mark.parametrize("by_argument", [True, False])
def test_a_keyless_local_server_gets_the_text_and_no_other_routes_key(
    monkeypatch, ask, by_argument
):
    monkeypatch.setenv("OPENROUTER_API_KEY", "for-openrouter")
    with MockServer(key=None) as server:
        if not by_argument:
            monkeypatch.setenv("TYPESAFE_BASE_URL", server.url)
        Client(base_url=server.url if by_argument else None).judge("state", ask)
    assert "authorization" not in server.requests[0].headers


def test_a_call_beats_an_argument_beats_a_setting_beats_the_environment(
    served, monkeypatch, configure, ask
):
    monkeypatch.setenv("TYPESAFE_DEFAULT_MODEL", "jev-preview")
    configure('[typesafe]\nmodel = ""')
    Client().judge("state", ask)
    configure('\ufeffversion = 1\r\n[typesafe]\r\nmodel = "jev-1.13.0"\r\n')
    Client().judge("state", ask)
    Client(model="jev-1.14.0").judge("state", ask)
    Client(model="jev-1.14.0").judge("state", ask, model="jev-latest")
    sent = [request.json["model"] for request in served.requests]
    assert sent == ["jev-preview", "jev-1.13.0", "jev-1.14.0", "jev-latest"]


@pytest.mark.parametrize(
    ("backend", "suffix"),
    [
        ("typesafe", "/"),
        ("typesafe", "/v1/systemone"),
        ("openrouter", "/api/v1"),
        ("vercel", "/typesafe"),
        ("chat", "/v1/chat/completions"),
    ],
)
def test_a_base_url_may_hold_part_of_the_path(server, ask, backend, suffix):
    assert (
        server.client(backend, base_url=server.url + suffix).judge("x", ask)["q"].probability == 0.5
    )


def test_enabled_false_stops_every_call(served, configure, ask):
    configure("enabled = false")
    client = Client()
    for call in (
        client.models,
        client.check,
        lambda: client.judge("x", ask),
        lambda: client.judge_batch(["x"], ask),
    ):
        with pytest.raises(DisabledError):
            call()
    assert served.requests == []


def test_with_no_judge_the_error_says_how_to_get_one(ask):
    with pytest.raises(MissingKeyError, match=r"TYPESAFE_API_KEY.* login"):
        Client().judge("state", ask)
    with pytest.raises(NoJudgeError, match=r"base_url and model under \[chat\]"):
        Client(backend="chat").judge("state", ask)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("enable = false", "enable is not a setting"),
        ("[vercel]\nmodle = 'x'", "vercel.modle is not a setting"),
        ('enabled = "false"', "enabled must be true or false"),
        ("timeout = nan", "timeout must be a number"),
        ("backend = 'x'", "backend must be one of auto"),
        ("chat = 1", "chat must be a table"),
        ("enabled", "not valid TOML"),
        ("version = 2", "format version"),
        ("#" * (2 << 20), "larger than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_setting_is_named(configure, text, cause):
    configure(text)
    with pytest.raises(SettingsError, match=cause):
        Client()
