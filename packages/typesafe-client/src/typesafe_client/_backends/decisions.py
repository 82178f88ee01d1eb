"""OpenAI's Decisions API."""

from typing import Any

from .._answers import Answer, Judgment, read_answer
from .._errors import AnswerError
from .._http.retry import Call
from .._state import as_text
from ..kit.nested import dig
from .base import Request, answer_to, judgment, usage_of

MAX_QUESTIONS = 400


def judge(call: Call, request: Request) -> Judgment:
    questions = [{"name": name, **_question(wire)} for name, wire in request.wire.items()]
    body = {"model": call.endpoint.model, "input": _input(request), "questions": questions}
    reply = call.send(call.endpoint.backend.judge_path, body)

    given = reply.body.get("answers")
    if not isinstance(given, list) or len(given) != len(questions):
        raise AnswerError("the reply does not have one answer for each question")
    by_name = dict(zip(request.questions, given, strict=True))

    def read(name: str) -> Answer:
        if dig(by_name[name], "name") not in (None, name):
            raise AnswerError("the answer in its place is to another question")
        return read_answer(_answer(by_name[name]), request.questions[name])

    answers = {name: answer_to(name, read) for name in request.questions}
    return judgment(call, request, reply, answers, usage_of(reply))


def _input(request: Request) -> object:
    """JSON goes as its text: the API's own JSON part takes only some shapes, and only 256 KiB."""
    text = as_text(request.state)
    if not request.images:
        return text
    parts = [{"type": "input_text", "text": text}]
    for reference, image in request.images.items():
        parts.append({"type": "input_text", "text": f"{reference} is this image:"})
        parts.append({"type": "input_image", "image_url": image.to_url()})
    return [{"role": "user", "content": parts}]


def _question(question: dict[str, Any]) -> dict[str, Any]:
    """One of TypeSafe's questions, in OpenAI's format."""
    instructions, criteria = as_text(question["instructions"]), question.get("criteria", {})
    if question["type"] == "noul":
        sides = [f"{side.title()} means: {as_text(text)}" for side, text in criteria.items()]
        return {"type": "predicate", "instructions": "\n".join([instructions, *sides])}
    if question["type"] == "choice":
        choices = [
            {"value": label} | ({"description": as_text(rubric)} if rubric else {})
            for label, rubric in criteria.items()
        ]
        return {"type": "choice", "instructions": instructions, "choices": choices}
    levels = [{"label": as_text(level)} for level in criteria]
    return {"type": "score", "instructions": instructions, "levels": levels}


def _answer(answer: Any) -> Any:
    """One of OpenAI's answers, in TypeSafe's format."""
    if dig(answer, "type") == "predicate":
        return {"type": "noul", "noul": answer.get("probability")}
    if isinstance(listed := dig(answer, "probabilities"), list):
        by_value = {str(dig(entry, "value")): dig(entry, "probability") for entry in listed}
        return answer | {"probabilities": by_value}
    return answer
