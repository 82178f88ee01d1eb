import json
import math

import pytest
import responses

from typesafe_client import AnswerError, Client, Usage
from typesafe_client.kit import schemas

GOOD = {
    "risky": {"type": "noul", "noul": 0.02},
    "kind": {"type": "choice", "choice": "fix", "probabilities": {"refactor": 0.3, "fix": 0.7}},
    "size": {"type": "score", "score": 1.4, "probabilities": {"0": 0, "1": 0.6, "2": 0.4}},
}


@pytest.fixture
def reply_with(questions):
    def judge(answers, **more):
        with responses.RequestsMock() as mock:
            body = json.dumps({"answers": GOOD | answers, **more})
            mock.post("https://api.typesafe.ai/v1/systemone", body=body)
            return Client(api_key="a-key").judge("state", questions)

    return judge


def test_answers_are_read_by_name_by_question_and_by_kind(reply_with, questions):
    result = reply_with({}, model="jev-1.14.0", usage={"input_tokens": 1000, "output_tokens": 9})
    assert result["risky"].probability == 0.02
    assert result[questions["kind"]].choice == result.choices["kind"].choice == "fix"
    assert list(result["kind"].probabilities.items()) == [("fix", 0.7), ("refactor", 0.3)]
    assert result.scores["size"].score == 1.4
    assert list(result.bools) == ["risky"]
    assert (result.model, result.usage) == ("jev-1.14.0", Usage(1000, 9, 0.000042, True))
    assert result.to_json()["answers"]["risky"] == {"type": "bool", "bool": 0.02}
    assert schemas.problem(result.to_json(), schemas.load("typesafe_client", "response")) is None


@pytest.mark.parametrize("name", GOOD)
def test_an_answer_has_no_truth_value(reply_with, name):
    with pytest.raises(TypeError, match="compare"):
        bool(reply_with({})[name])


@pytest.mark.parametrize(
    "change",
    [
        {"probabilities": {"fix": 0.5, "refactor": 0.5}},
        {"probabilities": {"fix": 0.49, "refactor": 0.5}},
        {"probabilities": {"fix": 1, "refactor": 0}, "confidence": 1},
        {"probabilities": {"fix": 0.8}, "confidence": None, "x_extra": [1]},
    ],
)
def test_rounded_tied_and_partial_replies_are_accepted(reply_with, change):
    answer = reply_with({"kind": GOOD["kind"] | change, "unasked": 7})["kind"]
    assert (answer.choice, answer.real_probabilities) == ("fix", True)


@pytest.mark.parametrize("change", [{}, {"probabilities": {}, "confidence": 0}])
def test_an_answer_without_probabilities_says_so(reply_with, change):
    answer = reply_with({"kind": {"type": "choice", "choice": "fix"} | change})["kind"]
    assert (answer.choice, answer.probabilities, answer.real_probabilities) == ("fix", {}, False)


@pytest.mark.parametrize("usage", [None, "lots", {"input_tokens": -1, "cost": "NaN"}])
def test_missing_or_odd_usage_and_model_cost_no_answer(reply_with, usage):
    result = reply_with({}, usage=usage)
    assert (result.model, result.usage.input_tokens) == ("jev-latest", None)
    assert result.usage.cost_is_estimate
    assert 0 < result.usage.cost < 0.0001


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("risky", None),
        ("risky", GOOD["kind"]),
        *[
            ("risky", {"type": "noul", "noul": p})
            for p in (None, "0.5", True, 1.01, -0.1, math.nan)
        ],
        ("kind", GOOD["size"]),
        ("kind", GOOD["kind"] | {"choice": "Fix"}),
        ("kind", GOOD["kind"] | {"choice": ["fix"]}),
        ("kind", GOOD["kind"] | {"probabilities": {"fix": 0.5, "other": 0.5}}),
        ("kind", GOOD["kind"] | {"probabilities": {"fix": math.inf, "refactor": 0}}),
        ("kind", GOOD["kind"] | {"probabilities": {"fix": 0.9, "refactor": 0.9}}),
        ("kind", GOOD["kind"] | {"probabilities": [0.5, 0.5]}),
        ("kind", GOOD["kind"] | {"confidence": math.nan}),
        ("size", GOOD["risky"]),
        ("size", GOOD["size"] | {"score": 2.5}),
        ("size", GOOD["size"] | {"probabilities": {"3": 1}}),
    ],
)
def test_a_wrong_answer_fails_the_judgment_by_name(reply_with, name, answer):
    with pytest.raises(AnswerError, match=f"question '{name}'"):
        reply_with({name: answer})
