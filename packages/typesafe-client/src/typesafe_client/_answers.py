"""What a judgment returns, and reading an answer from JSON."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeAlias, TypeVar, overload

from ._errors import AnswerError
from ._questions import Bool, Box, Choice, Label, Question, Score, label_of
from .kit.nested import dig

if TYPE_CHECKING:
    import typing_extensions  # Type checkers have it built in. Python has defaults from 3.13 on.

    Value = typing_extensions.TypeVar("Value", default=Any)
else:
    Value = TypeVar("Value")


@dataclass(frozen=True)
class _Answer:
    # False when the server gave no probabilities, or the labels held little of their mass. The
    # answer is then the model's word only: don't hold it to a threshold.
    real_probabilities: bool = field(default=True, kw_only=True)

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "an answer is neither true nor false: compare its .probability, .choice or .score"
        )

    def _json(self, kind: str, value: object, **more: object) -> dict[str, Any]:
        mark = {} if self.real_probabilities else {"real_probabilities": False}
        return {"type": kind, kind: value, **more, **mark}


@dataclass(frozen=True)
class BoolAnswer(_Answer):
    """The answer to a `Bool`.

    Attributes:
        probability: of yes.
    """

    probability: float

    def to_json(self) -> dict[str, Any]:
        """It, as `--json` prints it."""
        return self._json("bool", self.probability)


@dataclass(frozen=True)
class ChoiceAnswer(_Answer, Generic[Label]):
    """The answer to a `Choice`.

    Attributes:
        choice: the likeliest option.
        probabilities: of each option, in the order asked.
        confidence: from 0, for an even split, to 1. None if the server gave none.
    """

    choice: Label
    probabilities: Mapping[Label, float]
    confidence: float | None = None

    def to_json(self) -> dict[str, Any]:
        """It, as `--json` prints it."""
        by_label = {label_of(option): p for option, p in self.probabilities.items()}
        label = label_of(self.choice)
        return self._json("choice", label, probabilities=by_label, confidence=self.confidence)


@dataclass(frozen=True)
class ScoreAnswer(_Answer):
    """The answer to a `Score`.

    Attributes:
        score: 0 is the first level. It may fall between two.
        probabilities: of each level.
        confidence: from 0, for an even split, to 1. None if the server gave none.
    """

    score: float
    probabilities: Mapping[int, float]
    confidence: float | None = None

    def to_json(self) -> dict[str, Any]:
        """It, as `--json` prints it."""
        by_level = {str(level): p for level, p in self.probabilities.items()}
        return self._json("score", self.score, probabilities=by_level, confidence=self.confidence)


@dataclass(frozen=True)
class BoxAnswer(_Answer):
    """The answer to a `Box`.

    Attributes:
        top, bottom: those edges, as fractions of the image's height, from its top.
        left, right: those edges, as fractions of the image's width, from its left.
        confidence: from 0 to 1. None if the server gave none.
    """

    top: float
    bottom: float
    left: float
    right: float
    confidence: float | None = None

    def to_json(self) -> dict[str, Any]:
        """It, as `--json` prints it."""
        edges = {edge: getattr(self, edge) for edge in EDGES}
        return self._json("box", edges, confidence=self.confidence)


EDGES = ("top", "bottom", "left", "right")
Answer: TypeAlias = BoolAnswer | ChoiceAnswer[Any] | ScoreAnswer | BoxAnswer
_TYPES = {Bool: "bool", Choice: "choice", Score: "score", Box: "box"}
_Kind = TypeVar("_Kind")
_Option = TypeVar("_Option")


@dataclass(frozen=True)
class Usage:
    """What a call used. Each figure is None where it is unknown.

    Attributes:
        input_tokens, output_tokens: as the server counted them.
        cost: in US dollars.
        cost_is_estimate: whether it comes from the `price` setting, the server having stated none.
    """

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    cost_is_estimate: bool = False


@dataclass(frozen=True)
class Model:
    """A model that a server offers: the `name` to ask for it by, and a `description`."""

    name: str
    description: str = ""


@dataclass(frozen=True)
class Response:
    """A server's reply as it came, but for any echo of the key.

    Attributes:
        status: the HTTP status.
        headers: by name, in any letter case.
        body: the bytes, decompressed.
    """

    status: int
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)

    def json(self) -> Any:
        """The body, parsed."""
        return json.loads(self.body)


@dataclass(frozen=True)
class Judgment(Generic[Value]):
    """The answers to one call. Index it by a question's name, or by the question for its type.

    Attributes:
        answers, questions: each by name.
        model: the version that answered.
        usage: the tokens and the cost.
        request_id: the server's name for the request, to quote to its support.
        from_cache: the names of the questions that were not sent.
        raw: the server's reply (the last, if there were several), or None if nothing was sent.
    """

    answers: Mapping[str, Answer]
    model: str
    usage: Usage
    questions: Mapping[str, Question] = field(repr=False)
    request_id: str | None = None
    from_cache: frozenset[str] = frozenset()
    raw: Response | None = field(default=None, repr=False, compare=False)
    _value: Value | None = field(default=None, repr=False, compare=False)

    @overload
    def __getitem__(self, question: Bool) -> BoolAnswer: ...
    @overload
    def __getitem__(self, question: Choice[Label]) -> ChoiceAnswer[Label]: ...
    @overload
    def __getitem__(self, question: Score) -> ScoreAnswer: ...
    @overload
    def __getitem__(self, question: Box) -> BoxAnswer: ...
    @overload
    def __getitem__(self, question: str) -> Any: ...
    def __getitem__(self, question: Question | str) -> Any:
        if isinstance(question, str):
            return self.answers[question]
        names = [name for name, asked in self.questions.items() if asked == question]
        if not names:
            raise KeyError(question)
        # Two choices that differ only in their options' order are equal, but answered apart.
        return self.answers[next((n for n in names if self.questions[n] is question), names[0])]

    def __iter__(self) -> Iterator[str]:
        return iter(self.answers)

    @property
    def value(self) -> Value:
        """The answers, as an instance of the dataclass or Pydantic model that was asked."""
        if self._value is None:
            raise AttributeError("there is a value only when the questions are a class")
        return self._value

    @property
    def bools(self) -> dict[str, BoolAnswer]:
        """The yes/no answers, by name."""
        return self._of_kind(BoolAnswer)

    @property
    def choices(self) -> dict[str, ChoiceAnswer[Any]]:
        """The choices, by name."""
        return self._of_kind(ChoiceAnswer)

    @property
    def scores(self) -> dict[str, ScoreAnswer]:
        """The scores, by name."""
        return self._of_kind(ScoreAnswer)

    @property
    def boxes(self) -> dict[str, BoxAnswer]:
        """The boxes, by name."""
        return self._of_kind(BoxAnswer)

    @property
    def cached(self) -> bool:
        """Whether every answer came from the cache, so that nothing was sent."""
        return len(self.from_cache) == len(self.answers)

    def to_json(self) -> dict[str, Any]:
        """It, as `--json` prints it."""
        answers = {name: answer.to_json() for name, answer in self.answers.items()}
        mark = {"cached": True} if self.cached else {}
        return {"model": self.model, "answers": answers, "usage": asdict(self.usage), **mark}

    def _of_kind(self, kind: type[_Kind]) -> dict[str, _Kind]:
        return {name: answer for name, answer in self.answers.items() if isinstance(answer, kind)}


def read_answer(answer: Any, question: Question) -> Answer:
    """An answer in TypeSafe's format or our own, checked against its question.

    Real answers are rounded and tied, miss a sum of 1, name a choice that is not the top rounded
    value, and leave out optional fields. None of that is refused. An AnswerError quotes nothing,
    as a server may echo a key.
    """
    if not isinstance(answer, dict):
        raise AnswerError("the reply has no answer to it")
    kind: Any = answer.get("type")
    expected = next(name for cls, name in _TYPES.items() if isinstance(question, cls))
    if kind == "refusal":
        raise AnswerError("the model declined to answer it")
    if ("bool" if kind == "noul" else kind) != expected:
        raise AnswerError(f"the answer is not of type {expected}")
    if isinstance(question, Bool):
        return BoolAnswer(_within(1, answer.get(kind), "the probability"))

    confidence = answer.get("confidence")
    if confidence is not None:
        confidence = _within(1, confidence, "the confidence")
    if isinstance(question, Choice):
        labels, label = question.labels, answer.get("choice")
        if not isinstance(label, str) or label not in labels:
            raise AnswerError("the choice is not one of the options")
        options = _probabilities(answer.get("probabilities"), labels)
        return ChoiceAnswer(labels[label], options, confidence, real_probabilities=bool(options))

    if isinstance(question, Box):
        top, bottom, left, right = (_within(1, dig(answer, "box", e), "an edge") for e in EDGES)
        return BoxAnswer(top, bottom, left, right, confidence)

    count = len(question.levels)
    score = _within(count - 1, answer.get("score"), "the score")
    levels = _probabilities(answer.get("probabilities"), {str(n): n for n in range(count)})
    return ScoreAnswer(score, levels, confidence, real_probabilities=bool(levels))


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
