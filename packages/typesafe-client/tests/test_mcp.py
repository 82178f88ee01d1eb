import asyncio

import pytest
from mcp import Client

from typesafe_client._mcp import TOOLS
from typesafe_client.kit.mcp import build_server

QUESTIONS = {"q": {"type": "bool", "instructions": "Is it?"}}


def call(tool, **arguments):
    async def main():
        async with Client(build_server("typesafe", "0", TOOLS)) as client:
            return await client.call_tool(tool, arguments)

    return asyncio.run(main())


def test_each_tool_answers(served):
    served.answer(q=0.8)
    one = call("judge", state="x", questions=QUESTIONS).structured_content
    assert one["answers"] == {"q": {"type": "bool", "bool": 0.8}}
    many = call(
        "judge_batch", states=["x", "word " * 30_000], questions=QUESTIONS
    ).structured_content
    assert many["results"][0] == one
    assert "shorten the state" in many["results"][1]["error"]
    assert call("models").structured_content["models"][0]["name"] == "jev-latest"


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"base_url": "http://127.0.0.1:1"}, "'base_url' was unexpected"),
        ({"questions": "/etc/passwd"}, "At least one question"),
        (
            {"questions": {"k": {"type": "choice", "instructions": "x", "criteria": {}}}},
            "2-255 options",
        ),
        ({"state": " "}, "non-empty text"),
    ],
)
def test_a_bad_call_is_told_how_to_mend_and_sends_nothing(served, arguments, advice):
    result = call("judge", **{"state": "x", "questions": QUESTIONS} | arguments)
    assert (result.is_error, served.requests) == (True, [])
    assert advice in result.content[0].text


def test_a_key_that_merely_sits_in_the_environment_is_not_used(server, configure, monkeypatch):
    configure(f'[openrouter]\nbase_url = "{server.url}"')
    monkeypatch.setenv("OPENROUTER_API_KEY", server.key)
    assert "no judge is chosen" in call("judge", state="x", questions=QUESTIONS).content[0].text
    assert server.requests == []


def test_an_echoed_key_does_not_reach_the_model(served):
    served.fail("echo-key")
    assert "no such key: [key]" in call("models").content[0].text


def test_a_project_cannot_redirect_the_server(served, tmp_path):
    (tmp_path / ".env").write_text(f"TYPESAFE_BASE_URL={served.url}")
    assert "sets TYPESAFE_BASE_URL" in call("judge", state="x", questions=QUESTIONS).content[0].text
    assert served.requests == []


def test_the_secrets_in_a_models_state_stay_on_the_machine(served):
    state = {"log": ["ran with DB_PASSWORD=hunter22"], "password": "plain words", "tries": 3}
    call("judge", state=state, questions=QUESTIONS)
    call("judge_batch", states=[state], questions=QUESTIONS)
    masked = {"log": ["ran with DB_PASSWORD=[redacted]"], "password": "[redacted]", "tries": 3}
    assert [request.json["state"] for request in served.requests] == [masked] * 2
