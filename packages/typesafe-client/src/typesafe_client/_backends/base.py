"""What every wire format is given, and the steps of reading a reply that they share."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .._answers import Answer, Judgment, Usage
from .._errors import AnswerError
from .._http.retry import Call, Reply
from .._questions import Question
from .._state import Image
from ..kit.nested import dig


class Request(NamedTuple):
    """One state and its questions, checked."""

    state: Any  # as plain JSON, with a reference in place of each image
    questions: Mapping[str, Question]
    wire: Mapping[str, dict[str, Any]]  # each question as plain JSON, in TypeSafe's format
    images: Mapping[str, Image]  # by reference


def answer_to(name: str, read: Callable[[str], Answer]) -> Answer:
    """`read(name)`, with the question's name added to an AnswerError."""
    try:
        return read(name)
    except AnswerError as error:
        raise AnswerError(f"question {name!r}: {error}") from None


def judgment(
    call: Call, request: Request, reply: Reply, answers: Mapping[str, Answer], usage: Usage
) -> Judgment:
    model = call.endpoint.clean(str(reply.body.get("model") or call.endpoint.model))
    return Judgment(answers, model, usage, request.questions, reply.request_id, raw=reply.raw)


def usage_of(reply: Reply, cost: float | None = None) -> Usage:
    usage = reply.body.get("usage")
    return Usage(count(dig(usage, "input_tokens")), count(dig(usage, "output_tokens")), cost)


def count(value: Any) -> int | None:
    """A token count, if that is what `value` is."""
    return value if type(value) is int and 0 <= value < 1 << 53 else None
