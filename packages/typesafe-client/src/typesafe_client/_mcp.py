"""The client as MCP tools. The model picks questions and a model, never a server or a key."""

import json
from dataclasses import asdict
from typing import Any

from ._client import Client
from ._state import State
from .kit import schemas
from .kit.consent import chosen_client
from .kit.mcp import Tool
from .kit.redact import MASK, redact


def judge(state: State, questions: dict[str, Any], model: str | None = None) -> dict[str, Any]:
    return _client().judge(_masked(state), questions, model=model).to_json()


def judge_batch(
    states: list[State], questions: dict[str, Any], model: str | None = None
) -> dict[str, Any]:
    results = _client().judge_batch(map(_masked, states), questions, model=model)
    return {"results": [result.to_json() for result in results]}


def models() -> dict[str, Any]:
    return {"models": [asdict(model) for model in _client().models()]}


def _client() -> Client:
    """A new one for each call, so that `typesafe logout` or `enabled = false` holds at once."""
    return chosen_client("mcp")


def _masked(value: Any, name: str = "") -> Any:
    """A state less its secrets: a model chose to send it, and the user has not seen it."""
    if isinstance(value, dict):
        return {key: _masked(part, key) for key, part in value.items()}
    if isinstance(value, list):
        return [_masked(part, name) for part in value]
    if isinstance(value, str) and (masked := redact(value)) != value:
        return masked
    # Some are known only by their names, as in {"password": "plain words"}.
    pair = json.dumps({name: value}, ensure_ascii=False)
    return MASK if name and redact(pair) != pair else value


TOOLS = [
    Tool(call.__name__, schemas.load("typesafe_client", f"tools/{call.__name__}"), call)
    for call in (judge, judge_batch, models)
]
