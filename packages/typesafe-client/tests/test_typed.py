import asyncio
import pickle
from dataclasses import dataclass, field, make_dataclass
from enum import Enum, IntEnum
from typing import Annotated, Literal

import pydantic
import pytest
from typing_extensions import TypeAliasType

from typesafe_client import (
    AnswerError,
    AsyncClient,
    Bool,
    Box,
    BoxAnswer,
    Choice,
    Image,
    InputError,
    Score,
)

URGENCY = Score("How urgent?", ["can wait", "this week", "today"])


class Team(Enum):
    BILLING = "billing"
    OTHER = "other"


@dataclass
class Ticket:
    refund: Annotated[bool, "Does it ask for money back?"]
    team: Annotated[Team, "Which team?"]
    urgency: Annotated[float, URGENCY]
    tone: Literal["calm", "angry"] = field(metadata={"description": "What tone?"})


class TicketModel(pydantic.BaseModel):
    refund: bool = pydantic.Field(description="Does it ask for money back?", alias="Refund")
    team: Annotated[Team, "Which team?"]
    urgency: Annotated[float, URGENCY]
    tone: Annotated[Literal["calm", "angry"], pydantic.Field(description="What tone?")]


@pydantic.dataclasses.dataclass
class CheckedTicket:
    refund: Annotated[bool, "Does it ask for money back?"]
    team: Annotated[Team, "Which team?"]
    urgency: Annotated[float, URGENCY]
    tone: Literal["calm", "angry"] = pydantic.Field(description="What tone?")


@pytest.mark.parametrize("cls", [Ticket, TicketModel, CheckedTicket])
def test_a_class_is_asked_with_its_descriptions_and_comes_back_as_itself(server, cls):
    server.answer(refund=0.82, team="other", urgency={1: 0.6, 2: 0.4}, tone="angry")
    client = server.client(cache=True)
    for judgment in (client.judge("state", cls), client.judge("state", cls)):
        value = pickle.loads(pickle.dumps(judgment)).value
        assert type(value) is cls
        assert (value.refund, value.team, value.urgency, value.tone) == (
            True,
            Team.OTHER,
            1.4,
            "angry",
        )
        assert judgment["refund"].probability == 0.82
    [request] = server.requests
    assert request.json["questions"] == {
        "refund": Bool("Does it ask for money back?").to_wire(),
        "team": Choice("Which team?", ["billing", "other"]).to_wire(),
        "urgency": URGENCY.to_wire(),
        "tone": Choice("What tone?", ["calm", "angry"]).to_wire(),
    }


Level = IntEnum("Level", ["LOW", "MID", "HIGH"])


@pytest.mark.parametrize(
    ("hint", "script", "value"),
    [
        (bool, 0.49, False),
        (Annotated[bool, Bool("Is it?", true="so")], 0.9, True),
        (Literal[1, 2, 3], "2", 2),
        (Literal["a", "b"] | None, "none of these", None),
        (Team | None, "billing", Team.BILLING),
        (Level, "HIGH", Level.HIGH),
        (TypeAliasType("Urgency", Annotated[float, URGENCY]), {2: 1}, 2.0),
        (TypeAliasType("Letter", Literal["a", "b"]) | None, "b", "b"),
        (Annotated[Team, Choice("?", {"billing": "money", "other": None})], "other", Team.OTHER),
        (
            Annotated[Team, Choice("?", {Team.BILLING: "money", Team.OTHER: None})],
            "other",
            Team.OTHER,
        ),
        (Annotated[str, Choice("?", ["x", "y"])], "y", "y"),
        (Annotated[int, URGENCY], {1: 0.4, 2: 0.6}, 2),
        (Annotated[Level, URGENCY], 0, Level.LOW),
        (Annotated[BoxAnswer, Box("the dog")], None, BoxAnswer(0.25, 0.75, 0.25, 0.75)),
    ],
)
def test_each_kind_of_field_gets_a_value_of_its_type(server, png, hint, script, value):
    server.answer_with(lambda *_: script)
    for cls in (
        make_dataclass("One", [("it", hint)]),
        pydantic.create_model("One", it=(hint, ...)),
    ):
        got = server.client().judge(Image(png), cls).value.it
        assert (got, type(got)) == (value, type(value))


def test_a_bounded_number_is_a_score_over_its_range(server):
    class Review(pydantic.BaseModel):
        stars: int = pydantic.Field(ge=1, le=5, description="How many stars?")

    server.answer(stars={3: 1})
    assert server.client().judge("state", Review).value.stars == 4
    assert server.requests[0].json["questions"]["stars"]["criteria"] == list("12345")


def test_a_field_with_no_description_is_asked_by_its_name(server):
    server.client().judge("state", make_dataclass("One", [("is_spam", bool)]))
    assert server.requests[0].json["questions"]["is_spam"]["instructions"] == "is spam"


@pytest.mark.parametrize(
    ("hint", "cause"),
    [
        (str, "One.it: a field must be"),
        (float, "One.it: a field must be"),
        (bool | None, "One.it: a field must be"),
        (Annotated[bool, URGENCY], "One.it: a field must be"),
        (Annotated[Team, Choice("?", ["billing", "typo"])], "no option 'typo'"),
        (Literal["only"], "question 'it'.*2-255 options"),
        ("Unknown", "'Unknown' is not defined"),
    ],
)
def test_a_field_that_is_no_question_is_named_and_nothing_is_sent(server, hint, cause):
    with pytest.raises(InputError, match=cause):
        server.client().judge("state", make_dataclass("One", [("it", hint)]))
    assert server.requests == []


def test_a_model_whose_validator_refuses_fails_only_its_own_row(server):
    class Strict(pydantic.BaseModel):
        fine: bool

        @pydantic.field_validator("fine")
        @classmethod
        def only_true(cls, value):
            assert value
            return value

    server.answer_with(lambda state, *_: float(state == "good"))
    bad, good = server.client().judge_batch(["bad", "good"], Strict)
    assert (type(bad.error), good.judgment.value) == (AnswerError, Strict(fine=True))


def test_the_async_client_takes_a_class(server):
    async def main():
        async with AsyncClient(server.client()) as client:
            return await client.judge("billing", Ticket)

    assert asyncio.run(main()).value.team is Team.BILLING


def test_questions_that_are_no_class_have_no_value(server, ask):
    with pytest.raises(AttributeError, match="only when the questions are a class"):
        _ = server.client().judge("state", ask).value


def test_an_image_in_a_pydantic_state_is_sent(server, ask, png):
    class Listing(pydantic.BaseModel, arbitrary_types_allowed=True):
        photo: Image

    server.client().judge(Listing(photo=Image(png)), ask)
    body = server.requests[0].json
    assert list(body["assets"]) == [body["state"]["photo"]]
