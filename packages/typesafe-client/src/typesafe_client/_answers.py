"""What a judgment returns."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Generic, NoReturn, TypeAlias, TypeVar, overload

from ._questions import Bool, Choice, Label, Question, Score, label_of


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
    probability: float  # of yes

    def to_json(self) -> dict[str, Any]:
        return self._json("bool", self.probability)


@dataclass(frozen=True)
class ChoiceAnswer(_Answer, Generic[Label]):
    choice: Label
    probabilities: Mapping[Label, float]  # in the order asked
    confidence: float | None = None

    def to_json(self) -> dict[str, Any]:
        by_label = {label_of(option): p for option, p in self.probabilities.items()}
        label = label_of(self.choice)
        return self._json("choice", label, probabilities=by_label, confidence=self.confidence)


@dataclass(frozen=True)
class ScoreAnswer(_Answer):
    score: float  # 0 is the first level; it may fall between two
    probabilities: Mapping[int, float]
    confidence: float | None = None

    def to_json(self) -> dict[str, Any]:
        by_level = {str(level): p for level, p in self.probabilities.items()}
        return self._json("score", self.score, probabilities=by_level, confidence=self.confidence)


Answer: TypeAlias = BoolAnswer | ChoiceAnswer[Any] | ScoreAnswer
_Kind = TypeVar("_Kind")


@dataclass(frozen=True)
class Usage:
    """Each figure is None where it is unknown."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None  # US dollars
    cost_is_estimate: bool = False


@dataclass(frozen=True)
class Model:
    name: str
    description: str = ""


@dataclass(frozen=True)
class Judgment:
    """The answers to one call. Index it by a question's name, or by the question for its type."""

    answers: Mapping[str, Answer]
    model: str
    usage: Usage
    questions: Mapping[str, Question] = field(repr=False)
    request_id: str | None = None
    from_cache: frozenset[str] = frozenset()  # the questions that were not sent

    @overload
    def __getitem__(self, question: Bool) -> BoolAnswer: ...
    @overload
    def __getitem__(self, question: Choice[Label]) -> ChoiceAnswer[Label]: ...
    @overload
    def __getitem__(self, question: Score) -> ScoreAnswer: ...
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
    def bools(self) -> dict[str, BoolAnswer]:
        return self._of_kind(BoolAnswer)

    @property
    def choices(self) -> dict[str, ChoiceAnswer[Any]]:
        return self._of_kind(ChoiceAnswer)

    @property
    def scores(self) -> dict[str, ScoreAnswer]:
        return self._of_kind(ScoreAnswer)

    @property
    def cached(self) -> bool:
        """Whether every answer came from the cache, so that nothing was sent."""
        return len(self.from_cache) == len(self.answers)

    def to_json(self) -> dict[str, Any]:
        answers = {name: answer.to_json() for name, answer in self.answers.items()}
        mark = {"cached": True} if self.cached else {}
        return {"model": self.model, "answers": answers, "usage": asdict(self.usage), **mark}

    def _of_kind(self, kind: type[_Kind]) -> dict[str, _Kind]:
        return {name: answer for name, answer in self.answers.items() if isinstance(answer, kind)}
