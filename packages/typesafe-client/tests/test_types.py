"""What a type checker makes of the public API."""

import subprocess
import sys

PROGRAM = """
from enum import Enum
from typing import assert_type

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

async def main(states: list[str]) -> None:
    async for row in AsyncClient().judge_batch(states, questions):
        assert_type(row.judgment, Judgment | None)
"""


def test_mypy_knows_a_choice_from_a_score():
    command = [sys.executable, "-m", "mypy", "--strict", "--cache-dir", "cache", "-c", PROGRAM]
    assert subprocess.run(command, capture_output=True, text=True).stdout.startswith("Success")


def test_the_kit_and_a_new_client_load_no_heavy_library():
    program = (
        "import sys; from typesafe_client.kit import consent, breaker, deadline, redact, settings;"
        "assert not {'dataclasses', 'typesafe_client._client'} & set(sys.modules);"
        "from typesafe_client import Client; Client();"
        "print({'requests', 'jsonschema', 'asyncio', 'sqlite3', 'click'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
