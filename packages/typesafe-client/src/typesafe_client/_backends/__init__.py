"""The wire formats. Each is a function that puts a request to a server and reads its answers."""

from collections.abc import Callable, Mapping

from .._answers import Judgment, Model
from .._config.endpoint import Endpoint
from .._errors import AnswerError, InputError
from .._http.retry import Call
from .._questions import Box, Choice, Question
from ..kit.nested import dig
from . import chat, decisions, systemone
from .base import Request

WIRE_FORMATS: Mapping[str, Callable[[Call, Request], Judgment]] = {
    "systemone": systemone.judge,
    "decisions": decisions.judge,
    "chat": chat.judge,
}


def check_supported(endpoint: Endpoint, questions: Mapping[str, Question]) -> None:
    """Raise InputError for questions that this endpoint would refuse, whatever the state."""
    backend, most = endpoint.backend, endpoint.max_options
    if backend.wire_format == "decisions" and len(questions) > decisions.MAX_QUESTIONS:
        raise InputError(
            f"{backend.title} takes at most {decisions.MAX_QUESTIONS} questions a call"
        )
    for name, question in questions.items():
        if isinstance(question, Choice) and len(question.labels) > most:
            raise InputError(f"question {name!r}: more options than max_options, which is {most}")
        if isinstance(question, Box) and backend.wire_format != "systemone":
            raise InputError(f"question {name!r}: {backend.title} can't answer a box question")


def list_models(call: Call) -> list[Model]:
    endpoint = call.endpoint
    body = call.send(endpoint.backend.models_path).body
    # TypeSafe's list, or OpenAI's, which is null when a local server has no model yet.
    is_typesafe = "models" in body and endpoint.backend.wire_format == "systemone"
    entries, name = (body["models"], "name") if is_typesafe else (body.get("data", 0), "id")
    if not isinstance(entries, list | None):
        raise AnswerError("the reply is not a list of models")
    models = [
        Model(endpoint.clean(entry[name]), endpoint.clean(str(entry.get("description") or "")))
        for entry in entries or []
        if isinstance(dig(entry, name), str)
    ]
    if endpoint.backend.wire_format == "decisions" and not endpoint.is_custom:
        # OpenAI lists all its models, and only one family of them makes decisions.
        return [model for model in models if model.name.startswith(endpoint.backend.model)]
    return models
