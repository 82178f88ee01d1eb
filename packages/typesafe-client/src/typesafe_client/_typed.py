"""A dataclass or a Pydantic model as a set of questions, and the answers as an instance of it."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from enum import EnumType
from functools import lru_cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from ._answers import Answer
from ._errors import AnswerError, InputError
from ._questions import MAX_LEVELS, Bool, Box, Choice, Question, Score, label_of

_NONE_LABEL = "none of these"

_Reader = Callable[[Any], object]  # From an answer to its field's value.


class _Field(NamedTuple):
    name: str
    argument: str  # what the class's constructor calls it
    type: Any
    notes: tuple[object, ...]  # from Annotated, and its description


def questions_of(cls: type) -> dict[str, Question]:
    """A question for each field. Raises InputError, naming the field."""
    return {field.name: question for field, question, _ in _plan(cls)}


def instance_of(cls: type, answers: Mapping[str, Answer]) -> Any:
    values = {field.argument: read(answers[field.name]) for field, _, read in _plan(cls)}
    try:
        return cls(**values)
    except ValueError as error:
        raise AnswerError(f"{cls.__name__} refuses the answers: {error}") from None


@lru_cache
def _plan(cls: type) -> list[tuple[_Field, Question, _Reader]]:
    plan = []
    for field in _fields(cls):
        try:
            plan.append((field, *_question(field)))
        except InputError as error:
            raise InputError(f"{cls.__name__}.{field.name}: {error}") from None
    return plan


def _fields(cls: type) -> Iterator[_Field]:
    if pydantic := getattr(cls, "model_fields", None) or getattr(cls, "__pydantic_fields__", None):
        for name, info in pydantic.items():
            alias = info.validation_alias if isinstance(info.validation_alias, str) else info.alias
            yield _field(name, alias or name, info.annotation, *info.metadata, info.description)
        return
    if not dataclasses.is_dataclass(cls):
        raise InputError(f"{cls.__name__} must be a dataclass or a Pydantic model, with fields")
    try:
        hints = get_type_hints(cls, include_extras=True)
    except NameError as error:
        raise InputError(f"{cls.__name__}: {error}: define it at the top of its module") from None
    for field in dataclasses.fields(cls):
        description = field.metadata.get("description") or getattr(field, "doc", None)
        if field.init:
            yield _field(field.name, field.name, hints[field.name], description)


def _field(name: str, argument: str, hint: Any, *notes: object) -> _Field:
    hint = getattr(hint, "__value__", hint)  # What a `type` statement has named.
    if get_origin(hint) is Annotated:
        return _field(name, argument, *get_args(hint), *notes)
    return _Field(name, argument, hint, notes)


def _question(field: _Field) -> tuple[Question, _Reader]:
    """The question that is written on the field, or else the one that its type stands for."""
    given = next((n for n in field.notes if isinstance(n, Bool | Choice | Score | Box)), None)
    texts = (getattr(note, "description", note) for note in field.notes)
    text = next((text for text in texts if isinstance(text, str)), field.name.replace("_", " "))
    options = _options(field.type)

    if isinstance(given, Box):
        return given, lambda answer: answer
    if field.type is bool and isinstance(given, Bool | None):
        return given or Bool(text), lambda answer: answer.probability >= 0.5
    if options and isinstance(given, Choice | None):
        choice = given or Choice(text, list(options))
        if unknown := choice.labels.keys() - options.keys():
            raise InputError(f"its type has no option {min(unknown)!r}")
        return choice, lambda answer: options[label_of(answer.choice)]
    if field.type is str and isinstance(given, Choice):
        return given, lambda answer: label_of(answer.choice)
    if isinstance(given, Score) and len(options) == len(given.levels):
        return given, lambda answer: list(options.values())[round(answer.score)]
    if field.type in (int, float) and isinstance(given, Score | None):
        levels = _range(field)
        if given or 2 <= len(levels) <= MAX_LEVELS:
            score = given or Score(text, [str(level) for level in levels])
            to_number = round if field.type is int else float
            return score, lambda answer: levels.start + to_number(answer.score)
    raise InputError(
        "a field must be a bool, a Literal, an Enum or a score, as in "
        'Annotated[float, Score("How urgent?", ["low", "high"])]'
    )


def _options(kind: Any) -> dict[str, object]:
    """A Literal's or an Enum's values, by label. With `| None`, None is the last of them."""
    kind = getattr(kind, "__value__", kind)
    if isinstance(kind, EnumType):
        return dict(zip(map(label_of, kind), kind, strict=True))
    if get_origin(kind) is Literal:
        return {_label(value): value for value in get_args(kind)}
    if get_origin(kind) in (Union, UnionType):
        parts = [_options(Literal[None] if part is NoneType else part) for part in get_args(kind)]
        if all(parts):
            return {label: value for part in parts for label, value in part.items()}
    return {}


def _label(value: object) -> str:
    if value is None:
        return _NONE_LABEL
    return str(value) if type(value) in (int, bool) else label_of(value)


def _range(field: _Field) -> range:
    """The whole numbers that `Field(ge=1, le=5)` allows; none, from 0, without such bounds."""
    low, high = (
        next((getattr(note, bound) for note in field.notes if hasattr(note, bound)), None)
        for bound in ("ge", "le")
    )
    start = low if isinstance(low, int) else 0
    return range(start, high + 1 if isinstance(low, int) and isinstance(high, int) else start)
