"""OpenRouter's Decisions API."""

from typing import Any

from .._answers import Model
from .._questions import Bool, Question
from .base import Send, listed_models
from .typesafe import TypeSafe


class OpenRouter(TypeSafe):
    name = "openrouter"
    title = "OpenRouter"
    variable = "OPENROUTER_API_KEY"
    base_url = "https://openrouter.ai"
    model = "~typesafe/jev-latest"

    judge_path = "/api/alpha/decisions"
    models_path = "/api/v1/models?output_modalities=decisions"

    def to_wire(self, question: Question) -> dict[str, Any]:
        wire = question.to_wire()
        if isinstance(question, Bool) and "criteria" in wire:
            # This route wants both sides described, or neither.
            wire["criteria"] = {"true": "Otherwise.", "false": "Otherwise."} | wire["criteria"]
        return wire

    def models(self, send: Send) -> list[Model]:
        return listed_models(send(self.models_path).body.get("data"), "id")

    def check_key(self, send: Send) -> None:
        send("/api/v1/key")  # The list of models takes any key.
