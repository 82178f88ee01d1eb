"""The client as MCP tools. The model picks questions and a model, never a server or a key."""

from dataclasses import asdict
from typing import Any

from ._client import Client
from ._questions import State
from .kit import schemas
from .kit.consent import chosen_client
from .kit.mcp import Tool


def judge(state: State, questions: dict[str, Any], model: str | None = None) -> dict[str, Any]:
    with _client() as client:
        return client.judge(state, questions, model=model).to_json()


def judge_batch(
    states: list[State], questions: dict[str, Any], model: str | None = None
) -> dict[str, Any]:
    with _client() as client:
        return {
            "results": [row.to_json() for row in client.judge_batch(states, questions, model=model)]
        }


def models() -> dict[str, Any]:
    with _client() as client:
        return {"models": [asdict(model) for model in client.models()]}


def _client() -> Client:
    """A new one for each call, so that `typesafe logout` or `enabled = false` holds at once."""
    return chosen_client("mcp")


TOOLS = [
    Tool(call.__name__, schemas.load("typesafe_client", f"tools/{call.__name__}"), call)
    for call in (judge, judge_batch, models)
]
