import json
import math
from enum import Enum, IntEnum
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from typesafe_client import Bool, Choice, InputError, Score
from typesafe_client._questions import parse_questions
from typesafe_client.kit import schemas

EXAMPLES = [
    pytest.param(name, verdict, file, id=f"{name}/{verdict}/{file.name}")
    for name in ("question", "answer", "request", "response")
    for verdict in ("valid", "invalid")
    for file in sorted((Path(__file__).parents[3] / "schemas/examples" / name / verdict).iterdir())
]


def nested(depth):
    return [nested(depth - 1)] if depth else "x"


@pytest.mark.parametrize(("name", "verdict", "file"), EXAMPLES)
def test_the_schemas_sort_their_examples(name, verdict, file):
    schema = schemas.load("typesafe_client", name)
    Draft202012Validator.check_schema(schema)
    assert (schemas.problem(json.loads(file.read_bytes()), schema) is None) == (verdict == "valid")


TEXTS = st.sampled_from(["a", "b c", "é", "", " ", None, 1, True, [], ["x"], {}, {"k": 1}])
LABELS = st.sampled_from(["true", "false", "a", "b", "", " "])
CANDIDATES = st.fixed_dictionaries(
    {"type": st.sampled_from(["bool", "noul", "choice", "score", "box"])},
    optional={
        "instructions": st.just("Is it?") | TEXTS,
        "criteria": st.one_of(
            TEXTS,
            st.dictionaries(LABELS, st.none() | TEXTS),
            st.lists(st.just("level") | TEXTS, max_size=12),
            st.integers(253, 257).map(lambda n: dict.fromkeys(map(str, range(n)))),
        ),
    },
)


@given(st.lists(CANDIDATES, min_size=10, max_size=10))
def test_typed_questions_and_the_schema_agree(candidates):
    schema = schemas.load("typesafe_client", "question")
    for candidate in candidates:
        try:
            wire = parse_questions({"q": candidate})["q"].to_wire()
        except InputError:
            assert schemas.problem(candidate, schema)
        else:
            assert schemas.problem(candidate, schema) is None
            assert schemas.problem(wire, schema) is None


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        (Bool(" "), "instructions must be non-empty"),
        (Bool("x", true=3), "true must be text"),
        (Choice("x", {"only": None}), "2-255 options, not 1"),
        (Choice("x", [str(n) for n in range(256)]), "2-255 options, not 256"),
        (Choice("x", ["a", "a", "b"]), "'a' is there twice"),
        (Choice("x", "ab"), "options must map"),
        (Choice("x", {1: None, 2: None}), "label must be non-empty text"),
        (Choice("x", {"a": {"p": math.nan}, "b": None}), "no NaN"),
        (Score("x", ["one"]), "2-10 levels, not 1"),
        (Score("x", list("abcdefghijk")), "2-10 levels, not 11"),
        (Score("x", {"low", "high"}), "lowest first"),
        ({"type": "boolean", "instructions": "x"}, "type must be"),
        ({"type": "choice", "instructions": "x", "options": {}}, "'options' is not a field"),
        ("Is it?", "must be a Bool"),
    ],
)
def test_a_bad_question_is_named_and_nothing_is_sent(server, question, cause):
    with pytest.raises(InputError, match=f"question 'mine': .*{cause}"):
        server.client().judge("state", {"fine": Bool("x"), "mine": question})
    assert server.requests == []


@pytest.mark.parametrize(
    "state",
    [
        "",
        " \n",
        None,
        3,
        b"bytes",
        {"x": math.nan},
        [math.inf],
        [{1, 2}],
        nested(61),
        "x" * (5 << 20),
    ],
    ids=lambda state: repr(state)[:20],
)
def test_a_bad_state_is_refused_and_nothing_is_sent(server, ask, state):
    with pytest.raises(InputError, match="the state"):
        server.client().judge(state, ask)
    assert server.requests == []


@pytest.mark.parametrize("state", ["é 中", {"b": 1, "a": [None]}, [], nested(60)])
def test_a_state_arrives_as_it_was_given(server, ask, state):
    server.client().judge(state, ask)
    assert json.dumps(server.requests[0].json["state"]) == json.dumps(state)


def test_every_form_of_question_sends_the_same_labels_in_the_same_order(server, tmp_path):
    criteria = {"Zed ": None, "alpha": "first", "No": None, "10": None, "2": None}
    plain = {"Q 1": {"type": "choice", "instructions": "Which?", "criteria": criteria}}
    file = tmp_path / "q.json"
    file.write_bytes(("\ufeff" + json.dumps(plain, indent=1).replace("\n", "\r\n")).encode())
    for form in ({"Q 1": Choice("Which?", criteria)}, plain, json.dumps(plain), file, str(file)):
        server.client().judge("state", form)
    assert len({request.body for request in server.requests}) == 1
    assert list(server.requests[0].json["questions"]["Q 1"]["criteria"]) == list(criteria)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ('{"a": {}, "a": {}}', "'a' is there twice"),
        ('{"a": ', "not valid JSON.*line 1"),
        ("[" * 100_000, "not valid JSON"),
        ("{}", "at least one"),
        ("missing.json", "can't read questions from 'missing.json'"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_question_text_names_its_cause(given, cause):
    with pytest.raises(InputError, match=cause):
        parse_questions(given)


def test_an_enum_is_sent_by_text_value_or_name_and_comes_back_as_a_member(server):
    kind = Choice("Kind?", Enum("Kind", {"FIX": "fix", "OTHER": "other"}))
    level = Choice("Level?", IntEnum("Level", ["LOW", "HIGH"]))
    server.answer(kind="other", level="HIGH")
    result = server.client().judge("state", {"kind": kind, "level": level})
    assert result[kind].choice is kind.options.OTHER
    assert result[level].probabilities == {level.options.LOW: 0.1, level.options.HIGH: 0.9}
    assert result.to_json()["answers"]["level"]["choice"] == "HIGH"


def test_a_servers_option_cap_is_enforced_before_sending(server, configure):
    configure("[typesafe]\nmax_options = 2")
    with pytest.raises(InputError, match=r"'q'.*max_options"):
        server.client().judge("state", {"q": Choice("x", ["a", "b", "c"])})
    assert server.requests == []


def test_a_type_is_read_in_any_letter_case():
    assert parse_questions('{"q": {"type": "Bool ", "instructions": "Is it?"}}') == {
        "q": Bool("Is it?")
    }
