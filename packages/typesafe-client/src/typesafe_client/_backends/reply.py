"""Check a reply's answers against the questions that were asked.

Real replies are rounded and tied, miss a sum of 1, name a choice that is not the top rounded
value, and leave out optional fields. None of that is refused here.
"""

from collections.abc import Mapping
from typing import Any, TypeVar

from .._answers import Answer, BoolAnswer, ChoiceAnswer, ScoreAnswer
from .._errors import AnswerError
from .._questions import Bool, Choice, Question

_Option = TypeVar("_Option")


def read_answers(answers: object, questions: Mapping[str, Question]) -> dict[str, Answer]:
    """Raises AnswerError, naming the question. It quotes nothing, as a server may echo a key."""
    read = {}
    for name, question in questions.items():
        try:
            read[name] = read_answer(dig(answers, name), question)
        except AnswerError as error:
            raise AnswerError(f"question {name!r}: {error}") from None
    return read


def read_answer(answer: Any, question: Question) -> Answer:
    if not isinstance(answer, dict):
        raise AnswerError("the reply has no answer to it")
    kind = answer.get("type")
    if isinstance(question, Bool):
        if kind not in ("noul", "bool"):
            raise AnswerError("the answer is not of type bool")
        return BoolAnswer(_within(1, answer.get(kind), "the probability"))

    confidence = answer.get("confidence")
    if confidence is not None:
        confidence = _within(1, confidence, "the confidence")
    if isinstance(question, Choice):
        if kind != "choice":
            raise AnswerError("the answer is not of type choice")
        labels, label = question.labels, answer.get("choice")
        if not isinstance(label, str) or label not in labels:
            raise AnswerError("the choice is not one of the options")
        options = _probabilities(answer.get("probabilities"), labels)
        return ChoiceAnswer(labels[label], options, confidence, real_probabilities=bool(options))

    if kind != "score":
        raise AnswerError("the answer is not of type score")
    count = len(question.levels)
    score = _within(count - 1, answer.get("score"), "the score")
    levels = _probabilities(answer.get("probabilities"), {str(n): n for n in range(count)})
    return ScoreAnswer(score, levels, confidence, real_probabilities=bool(levels))


def dig(value: Any, *path: str | int) -> Any:
    """What lies at `path` in a server's JSON, or None if it has another shape."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def count(value: Any) -> int | None:
    """A token count, if that is what `value` is."""
    return value if type(value) is int and 0 <= value < 1 << 53 else None


def _probabilities(given: object, options: Mapping[str, _Option]) -> dict[_Option, float]:
    if given is None or given == {}:
        return {}
    if not isinstance(given, dict) or given.keys() - options.keys():
        raise AnswerError("the probabilities are not those of the labels that were asked")
    read = {
        option: _within(1, given.get(label, 0), "a probability")
        for label, option in options.items()
    }
    total, rounding = sum(read.values()), max(0.05, 0.005 * len(options)) + 1e-9
    if total > 1 + rounding or (total < 1 - rounding and len(given) == len(options)):
        raise AnswerError(f"the probabilities sum to {total:.2f}")
    return read


def _within(top: int, value: Any, what: str) -> float:
    # A comparison with NaN is false, so this refuses it too.
    if type(value) not in (int, float) or not 0 <= value <= top:
        raise AnswerError(f"{what} is not a number from 0 to {top}")
    return float(value)
