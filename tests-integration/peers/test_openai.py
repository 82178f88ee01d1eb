"""The `openai` and `chat` backends, and the mock's routes for them, held to OpenAI's own SDK."""

import openai
import pydantic
import pytest
from openai.types import Decision
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.decision_create_params import DecisionCreateParams

from typesafe_client import AnswerError, Bool, Choice, Image, Score
from typesafe_client.testing import Fault, MockServer

PHOTO = Image(b"\x89PNG\r\n\x1a\n and the rest")
QUESTIONS = {
    "risky": Bool("Risky?"),
    "kind": Choice("Kind?", {"fix": None, "other": "else"}),
    "size": Score("Size?", ["small", "large"]),
}
SDK_QUESTIONS = [
    {"type": "predicate", "name": "risky", "instructions": "Risky?"},
    {
        "type": "choice",
        "name": "kind",
        "instructions": "Kind?",
        "choices": [{"value": "fix"}, {"value": "other", "description": "else"}],
    },
    {
        "type": "score",
        "name": "size",
        "instructions": "Size?",
        "levels": [{"label": "small"}, {"label": "large"}],
    },
]


@pytest.fixture
def server():
    with MockServer() as server:
        yield server


def as_the_sdk_reads(body, params):
    """`body` less what has no place in the type `params`. Raises if a part has another type."""
    adapter = pydantic.TypeAdapter(params)

    def read(value):  # Pydantic checks the items of an Iterable only as they are taken.
        if isinstance(value, dict):
            return {name: read(part) for name, part in value.items()}
        return value if isinstance(value, str | int | float) else list(map(read, value))

    return read(adapter.validate_python(body))


def test_we_send_what_the_sdk_sends_and_read_what_it_reads(server):
    server.answer(risky=0.82, kind="other", size=1)
    sdk = openai.OpenAI(api_key=server.key, base_url=f"{server.url}/v1")
    theirs = sdk.decisions.create(model="gpt-6-luna", input="state", questions=SDK_QUESTIONS)
    ours = server.client("openai").judge("state", QUESTIONS)
    assert len({(r.path, r.key) for r in server.requests}) == 1
    assert server.requests[0].json == server.requests[1].json

    Decision.model_validate(ours.raw.json(), strict=True)
    risky, kind, size = theirs.answers
    assert (ours["risky"].probability, ours["kind"].choice, ours["size"].score) == (
        risky.probability,
        kind.choice,
        size.score,
    )
    for name, answer in (("kind", kind), ("size", size)):
        assert ours[name].probabilities == {p.value: p.probability for p in answer.probabilities}
        assert ours[name].confidence == answer.confidence
    assert ours.usage.input_tokens == theirs.usage.input_tokens


@pytest.mark.parametrize("state", [{"list": [1, None]}, ["What is this?", PHOTO]])
def test_every_kind_of_state_fits_the_sdks_types(server, state):
    server.client("openai").judge(state, QUESTIONS | {"sided": Bool({"a": 1}, false="no")})
    body = server.requests[0].json
    assert as_the_sdk_reads(body, DecisionCreateParams) == body


def test_a_refusal_in_the_sdks_own_form_is_an_error(server):
    reply = server.client("openai").judge("state", QUESTIONS).raw.json()
    reply["answers"][1] = {"type": "refusal", "name": "kind"}
    server.fail(Fault(body=Decision.model_validate(reply).model_dump_json().encode()))
    with pytest.raises(AnswerError, match="'kind': the model declined"):
        server.client("openai").judge("state", QUESTIONS)


def test_a_chat_request_fits_the_sdks_types_before_and_after_each_refusal(server):
    for name in ("max_tokens", "temperature", "top_logprobs"):
        server.fail(Fault(status=400, message=f"Unsupported parameter: '{name}'"))
    server.client("chat").judge(["What is this?", PHOTO], {"q": Bool("A dog?")})
    assert len(server.requests) == 4
    for request in server.requests:
        assert as_the_sdk_reads(request.json, CompletionCreateParamsNonStreaming) == request.json
    assert server.requests[-1].json.keys() == {
        *("model", "messages", "max_completion_tokens", "logprobs", "top_logprobs")
    }
