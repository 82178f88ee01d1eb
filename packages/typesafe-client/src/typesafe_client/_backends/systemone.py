"""TypeSafe's System One API, which compatible servers and both gateways also speak."""

import math
from typing import Any

from .._answers import Answer, Judgment, read_answer
from .._config.backends import OPENROUTER
from .._http.retry import Call
from ..kit.nested import dig
from .base import Request, answer_to, judgment, usage_of


def judge(call: Call, request: Request) -> Judgment:
    backend, asked = call.endpoint.backend, request.wire
    if backend == OPENROUTER:
        asked = {name: _two_sided(question) for name, question in asked.items()}
    body = {"model": call.endpoint.model, "state": request.state, "questions": asked}
    headers = {}
    if request.images:
        headers["TypeSafe-Danger-Zone-Images"] = "true"
        body["assets"] = {
            reference: {"type": "image", "format": image.format, "data_base64": image.to_base64()}
            for reference, image in request.images.items()
        }
    reply = call.send(backend.judge_path, body, headers)

    def read(name: str) -> Answer:
        return read_answer(dig(reply.body, "answers", name), request.questions[name])

    answers = {name: answer_to(name, read) for name in request.questions}
    return judgment(call, request, reply, answers, usage_of(reply, _cost(reply.body)))


def _two_sided(question: dict[str, Any]) -> dict[str, Any]:
    """OpenRouter wants both of a bool's answers described, or neither."""
    if question["type"] != "noul" or "criteria" not in question:
        return question
    sides = {"true": "Otherwise.", "false": "Otherwise."}
    return question | {"criteria": sides | question["criteria"]}


def _cost(body: dict[str, Any]) -> float | None:
    """As OpenRouter states it, or as Vercel does, in a string."""
    for stated in (dig(body, "usage", "cost"), dig(body, "provider_metadata", "gateway", "cost")):
        try:
            if 0 <= float(stated) < math.inf:
                return float(stated)
        except (TypeError, ValueError, OverflowError):
            continue
    return None
