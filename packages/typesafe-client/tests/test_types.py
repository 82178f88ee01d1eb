"""What a type checker makes of the public API."""

import subprocess
import sys

import typesafe_client

PROGRAM = """
from dataclasses import dataclass
from enum import Enum
from typing import Annotated, assert_type

from typesafe_client import AsyncClient, Bool, Choice, Client, Judgment, Score

class Kind(Enum):
    FIX = "fix"
    OTHER = "other"

risky = Bool("Risky?")
kind = Choice("Kind?", Kind)
team = Choice("Team?", {"a": None, "b": "rubric"})
size = Score("Size?", ["small", "large"])
questions = {"risky": risky, "kind": kind, "team": team, "size": size}

result = Client().judge({"title": "x"}, questions)
assert_type(result[risky].probability, float)
assert_type(result[kind].choice, Kind)
assert_type(result[team].choice, str)
assert_type(result[size].score, float)
assert_type(result.scores["size"].score, float)
result["kind"].choice
result[size].choice  # type: ignore[attr-defined]
result.choices["kind"].score  # type: ignore[attr-defined]

@dataclass
class Change:
    kind: Annotated[Kind, "Kind?"]

typed = Client().judge(Change(Kind.FIX), Change, timeout=1)
assert_type(typed.value, Change)
plain: Judgment = typed
Client().judge("x", Change, timeuot=1)  # type: ignore[call-arg]
for each in Client().judge_batch(["x"], Change):
    assert_type(each.judgment, Judgment[Change] | None)

async def main(states: list[str]) -> None:
    async for row in AsyncClient().judge_batch(states, questions):
        assert_type(row.judgment, Judgment | None)
    assert_type((await AsyncClient().judge("x", Change)).value.kind, Kind)
"""


def test_mypy_knows_a_choice_from_a_score():
    command = [sys.executable, "-m", "mypy", "--strict", "--cache-dir", "cache", "-c", PROGRAM]
    printed = subprocess.run(command, capture_output=True, text=True).stdout
    assert printed.startswith("Success"), printed


def test_the_kit_and_a_new_client_load_no_heavy_library():
    program = (
        "import sys; from typesafe_client.kit import consent, breaker, deadline, redact, settings;"
        "from typesafe_client import BACKEND_NAMES, NoJudgeError;"
        "assert not {'dataclasses', 'typesafe_client._client'} & set(sys.modules);"
        "from typesafe_client import Client; Client();"
        "print({'requests', 'jsonschema', 'asyncio', 'sqlite3', 'click'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_every_public_name_loads():
    assert all(getattr(typesafe_client, name) for name in dir(typesafe_client))
    assert not hasattr(typesafe_client, "load_settings")
