import json

import pytest
import responses

from typesafe_client import AnswerError, Bool, Client, InputError, MissingKeyError, NoJudgeError
from typesafe_client.kit.consent import chosen_client, unused_keys
from typesafe_client.testing import Fault

YES = {"type": "predicate", "probability": 1}


def test_every_type_is_put_in_openais_format_and_read_back(server, questions):
    server.answer(risky=0.82, kind="refactor", size={1: 0.6, 2: 0.4})
    asked = questions | {"risky": Bool("Risky?", true="it breaks callers")}
    result = server.client("openai").judge({"title": "é"}, asked)
    assert result["risky"].probability == 0.82
    assert result["kind"].probabilities == {"fix": 0.1, "refactor": 0.9}
    assert (result["size"].score, result["size"].probabilities) == (1.4, {0: 0, 1: 0.6, 2: 0.4})
    assert (result.model, result.usage.cost) == ("gpt-6-luna", None)
    body = server.requests[0].json
    assert body["input"] == '{"title": "é"}'
    assert body["questions"][0]["instructions"] == "Risky?\nTrue means: it breaks callers"
    assert body["questions"][1]["choices"] == [
        {"value": "fix"},
        {"value": "refactor", "description": "same behaviour"},
    ]


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ([YES, {"type": "refusal", "name": "b"}], "'b': the model declined"),
        ([YES | {"name": "b"}, YES | {"name": "a"}], "'a': .* another question"),
        ([YES, YES | {"probability": 2}], "'b': the probability"),
        ([YES, "predicate"], "'b': the reply has no answer"),
        ([YES], "one answer for each"),
        ({"a": YES, "b": YES}, "one answer for each"),
    ],
)
def test_a_refused_or_misplaced_answer_is_an_error(server, answers, cause):
    server.fail(Fault(body=json.dumps({"answers": answers}).encode()))
    with pytest.raises(AnswerError, match=cause):
        server.client("openai").judge("state", {"a": Bool("A?"), "b": Bool("B?")})


def test_more_than_400_questions_are_refused_unsent(server):
    with pytest.raises(InputError, match="at most 400"):
        server.client("openai").judge("state", {str(n): Bool("Is it?") for n in range(401)})


@responses.activate
def test_its_key_in_the_environment_is_used_only_when_the_backend_is_named(monkeypatch, ask):
    monkeypatch.setenv("OPENAI_API_KEY", "the-key")
    responses.post("https://api.openai.com/v1/decisions", json={"answers": [YES]})
    with pytest.raises(MissingKeyError, match="TYPESAFE_API_KEY"):
        Client(backend="auto").judge("state", ask)
    with pytest.raises(NoJudgeError):
        chosen_client("test", backend="auto")
    assert unused_keys(None) == []
    Client(backend="openai").judge("state", ask)
    assert [call.request.headers["Authorization"] for call in responses.calls] == ["Bearer the-key"]


@responses.activate
def test_only_its_decision_models_are_listed():
    listing = {"data": [{"id": "whisper-1"}, {"id": "gpt-6-luna"}]}
    responses.get("https://api.openai.com/v1/models", json=listing)
    assert [model.name for model in Client(backend="openai", api_key="k").models()] == [
        "gpt-6-luna"
    ]
