"""What each route takes and answers, with its own limits and error shapes."""

import json
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from email import message_from_bytes
from importlib import import_module
from typing import Any, TypeAlias

from ..kit import schemas
from ..kit.nested import dig

MAX_BODY_BYTES = 32 << 20
_MAX_TOKENS, _MAX_TOKENS_PER_QUESTION, _LONG_CONTEXT = 64_000, 32_000, 262_000
_DECOMPRESSORS = {"gzip": "gzip", "zstd": "compression.zstd"}  # The second is from Python 3.14.
_VERSION = "jev-1.14.0"
_ERROR_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "authentication_error",
    429: "rate_limit_error",
    529: "system_overloaded",
}
_MODELS = {
    "typesafe": r"jev-(latest|preview|1\.1[34]\.0)",
    "openrouter": r"~typesafe/jev-latest|typesafe/jev-1\.1[34]",
    "vercel": r"(typesafe-ai/)?jev(-latest|-1\.1[34]\.0)?",
}
_LISTING = {"models": [{"name": "jev-latest", "description": "Mock", "release_date": "2026-10-14"}]}
_OPENROUTER_LISTING = {"data": [{"id": "~typesafe/jev-latest", "description": "Mock"}]}

# By path: the route, and the reply if it is a GET.
PATHS: Mapping[str, tuple[str, dict[str, Any] | None]] = {
    "/v1/systemone": ("typesafe", None),
    "/v1/models": ("typesafe", _LISTING | {"data": [{"id": "mock-chat"}]}),
    "/api/alpha/decisions": ("openrouter", None),
    "/api/v1/key": ("openrouter", {"data": {"usage": 0, "limit": None}}),
    "/api/v1/models": ("openrouter", _OPENROUTER_LISTING),
    "/typesafe/v1/systemone": ("vercel", None),
    "/typesafe/v1/models": ("vercel", _LISTING),
    "/v1/credits": ("vercel", {"balance": "5.00", "total_used": "0.00"}),
    "/v1/decisions": ("openai", None),
    "/v1/chat/completions": ("chat", None),
}
KEYLESS_PATHS = ("/api/v1/models", "/typesafe/v1/models")


# From a state, a question's name and the question, to its answer: all in TypeSafe's format.
Answerer: TypeAlias = Callable[[Any, str, dict[str, Any]], Any]


@dataclass(frozen=True)
class Request:
    """One request, as it arrived.

    Attributes:
        method, path, body: as in HTTP.
        headers: by their names in lower case.
        port: the client's, which tells connections apart.
    """

    method: str
    path: str
    headers: Mapping[str, str] = field(repr=False)
    body: bytes
    port: int

    @property
    def route(self) -> str:
        """The name of the backend whose path it came to."""
        return PATHS.get(self.path, ("typesafe", None))[0]

    @property
    def key(self) -> str:
        """The key that it carried, or empty text."""
        return self.headers.get("authorization", "").removeprefix("Bearer ")

    @property
    def json(self) -> Any:
        """The body, parsed; None if it is not strict JSON."""
        try:
            parsed = json.loads(self._json_bytes().decode(), parse_constant=int)  # Refuses NaN.
            json.dumps(parsed, ensure_ascii=False).encode()  # Refuses half an emoji.
        except (ValueError, RecursionError, LookupError, ImportError, OSError, EOFError):
            return None
        return parsed

    def _json_bytes(self) -> bytes:
        """The official SDK compresses a large body, and sends a form if there are images."""
        body: Any = self.body
        if encoding := self.headers.get("content-encoding"):
            body = import_module(_DECOMPRESSORS[encoding]).decompress(body)
        if (kind := self.headers.get("content-type", "")).startswith("multipart/"):
            form: Any = message_from_bytes(f"Content-Type: {kind}\n\n".encode() + body)
            body = form.get_payload(0).get_payload(decode=True) if form.is_multipart() else b""
        return bytes(body)


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        self.status, self.message = status, message

    def body(self, route: str) -> dict[str, Any]:
        kind = _ERROR_TYPES.get(self.status, "api_usage_error")
        if route in ("openrouter", "openai", "chat"):
            return {"error": {"code": self.status, "message": self.message}}
        if route == "vercel":
            return {"message": self.message, "error_type": kind}
        if self.message == "max_tokens_exceeded":
            return {"detail": {"error_type": self.message}}
        if self.status == 422:
            return {"detail": [{"loc": ["body"], "msg": self.message, "type": "value_error"}]}
        return {"detail": {"error_type": kind, "message": self.message}}


def judgment(request: Request, max_options: int, answer: Answerer) -> dict[str, Any]:
    """The reply on one of the three System One routes. Raises Refusal."""
    body, route = request.json, request.route
    if problem := schemas.problem(body, schemas.load("typesafe_client", "request")):
        raise Refusal(400 if route == "openrouter" else 422, problem)
    if not re.fullmatch(_MODELS[route], body["model"]):
        raise Refusal(400, f"unknown model: {body['model']}")
    state, questions = body["state"], body["questions"]
    for question in questions.values():
        sides = len(question.get("criteria") or ())
        if question["type"] == "choice" and sides > max_options:
            raise Refusal(400, f"a choice has at most {max_options} options")
        if route == "openrouter" and question["type"] == "noul" and sides == 1:
            raise Refusal(400, "describe both true and false, or neither")
        if question["type"] == "box" and "assets" not in body:
            raise Refusal(400, "a box question needs an image")
    sizes = [_tokens(question) for question in questions.values()]
    tokens = _tokens(state) + sum(sizes)
    is_long = request.headers.get("typesafe-danger-zone-long-context") == "true"
    most, most_for_one = [_LONG_CONTEXT] * 2 if is_long else [_MAX_TOKENS, _MAX_TOKENS_PER_QUESTION]
    if tokens > most or _tokens(state) + max(sizes) > most_for_one:
        raise Refusal(400, "max_tokens_exceeded")

    usage: dict[str, float] = {"input_tokens": tokens + 300, "output_tokens": 20 * len(questions)}
    cost = usage["input_tokens"] * 0.042 / 1e6
    answers = {name: answer(state, name, question) for name, question in questions.items()}
    model = body["model"] if body["model"][-1].isdigit() else _VERSION
    reply = {"model": model, "answers": answers, "usage": usage}
    if route == "openrouter":
        usage["cost"] = cost
        reply |= {"model": "typesafe/jev-1.14-20261014", "id": "gen-mock", "provider": "TypeSafe"}
    elif route == "vercel":
        reply |= {"model": body["model"], "provider_metadata": {"gateway": {"cost": f"{cost:.9f}"}}}
    return reply


def decision(request: Request, answer: Answerer) -> dict[str, Any]:
    """The reply on OpenAI's Decisions route. Raises Refusal."""
    body = request.json
    try:
        asked = [(question.get("name"), _from_openai(question)) for question in body["questions"]]
        state, model = body["input"], body["model"]
    except (KeyError, TypeError, AttributeError):
        raise Refusal(400, "the body needs a model, an input and well-formed questions") from None
    if model != "gpt-6-luna" or not 1 <= len(asked) <= 400:
        raise Refusal(400, "the model must be gpt-6-luna, with 1-400 questions")
    answers = [{"name": name, **_to_openai(answer(state, name, q))} for name, q in asked]
    tokens = _tokens(body)
    usage = {
        "input_tokens": tokens,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens": 0,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": tokens,
    }
    return {"model": model, "answers": answers, "usage": usage}


def _from_openai(question: dict[str, Any]) -> dict[str, Any]:
    kind = {"predicate": "noul", "choice": "choice", "score": "score"}[question["type"]]
    ours = {"type": kind, "instructions": question["instructions"]}
    if kind == "choice":
        ours["criteria"] = {c["value"]: c.get("description") for c in question["choices"]}
    elif kind == "score":
        ours["criteria"] = [level["label"] for level in question["levels"]]
    if problem := schemas.problem(ours, schemas.load("typesafe_client", "question")):
        raise Refusal(400, problem)
    return ours


def _to_openai(answer: Any) -> dict[str, Any]:
    if dig(answer, "type") == "noul":
        return {"type": "predicate", "probability": answer["noul"]}
    if not dig(answer, "probabilities"):  # A fault has spoiled it.
        return dict(answer or {})
    legend = answer.pop("legend", None)
    listed = [
        {"value": int(key), "label": legend[key], "probability": p}
        if legend
        else {"value": key, "probability": p}
        for key, p in answer["probabilities"].items()
    ]
    return {**answer, "probabilities": listed}


def completion(
    request: Request, tokens: Callable[[str], Mapping[str, float] | str]
) -> dict[str, Any]:
    """The reply on the chat route: the likeliest tokens, or just text."""
    body = request.json
    content = dig(body, "messages", -1, "content")
    prompt = dig(content, -1, "text") or content  # With images, it is a list of parts.
    if not isinstance(prompt, str):
        raise Refusal(400, "messages must end in one with text")
    said = tokens(prompt)
    choice: dict[str, Any] = {"message": {"role": "assistant", "content": said}}
    if not isinstance(said, str):
        ranked = sorted(said, key=said.__getitem__, reverse=True)
        top = [{"token": token, "logprob": math.log(said[token] or 1e-30)} for token in ranked]
        choice["message"]["content"] = ranked[0]
        if body.get("logprobs"):
            listed = top[: body.get("top_logprobs", 0)]
            choice["logprobs"] = {"content": [top[0] | {"top_logprobs": listed}]}
    usage = {"prompt_tokens": _tokens(prompt), "completion_tokens": 1}
    return {"model": body.get("model"), "choices": [choice], "usage": usage}


def _tokens(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False)) // 4
