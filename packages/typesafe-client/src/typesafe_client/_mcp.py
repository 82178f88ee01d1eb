"""The client as MCP tools. The model picks questions and a model, never a server or a key."""

from dataclasses import asdict
from typing import Any

from ._client import Client
from ._state import State
from .kit import schemas
from .kit.consent import chosen_client
from .kit.mcp import Tool


def judge(state: State, questions: dict[str, Any], model: str | None = None) -> dict[str, Any]:
    return _client().judge(state, questions, model=model).to_json()


def judge_batch(
    states: list[State], questions: dict[str, Any], model: str | None = None
) -> dict[str, Any]:
    results = _client().judge_batch(states, questions, model=model)
    return {"results": [result.to_json() for result in results]}


def models() -> dict[str, Any]:
    return {"models": [asdict(model) for model in _client().models()]}


def _client() -> Client:
    """A new one for each call, so that `typesafe logout` or `enabled = false` holds at once."""
    return chosen_client("mcp")


TOOLS = [
    Tool(call.__name__, schemas.load("typesafe_client", f"tools/{call.__name__}"), call)
    for call in (judge, judge_batch, models)
]
