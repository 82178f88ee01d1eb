"""TypeSafe's System One API, which compatible servers and both gateways also speak."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .._answers import Judgment, Model, Usage
from .._questions import Question, State
from .base import Backend, Send, listed_models
from .reply import count, dig, read_answers

if TYPE_CHECKING:
    from .._config.endpoint import Endpoint


class TypeSafe(Backend):
    name = "typesafe"
    title = "TypeSafe"
    variable = "TYPESAFE_API_KEY"
    base_url = "https://api.typesafe.ai"
    model = "jev-latest"
    price = 0.042

    judge_path = "/v1/systemone"
    models_path = "/v1/models"
    cost_field: tuple[str, ...] = ("usage", "cost")

    def tidy_url(self, url: str) -> str:
        first_step = "/" + self.judge_path.split("/")[1]
        return url.removesuffix(self.judge_path).removesuffix("/v1").removesuffix(first_step)

    def judge(
        self, send: Send, endpoint: "Endpoint", state: State, questions: Mapping[str, Question]
    ) -> Judgment:
        asked = {name: self.to_wire(question) for name, question in questions.items()}
        reply = send(self.judge_path, {"model": endpoint.model, "state": state, "questions": asked})
        answers = read_answers(reply.body.get("answers"), questions)
        usage = Usage(
            count(dig(reply.body, "usage", "input_tokens")),
            count(dig(reply.body, "usage", "output_tokens")),
            _dollars(dig(reply.body, *self.cost_field)),
        )
        model = str(reply.body.get("model") or endpoint.model)
        return Judgment(answers, model, usage, questions, reply.request_id)

    def to_wire(self, question: Question) -> dict[str, Any]:
        return question.to_wire()

    def models(self, send: Send) -> list[Model]:
        return listed_models(send(self.models_path).body.get("models"), "name")


def _dollars(value: Any) -> float | None:
    try:
        cost = float(value)  # Vercel writes it as a string.
    except (TypeError, ValueError, OverflowError):
        return None
    return cost if 0 <= cost < math.inf else None
