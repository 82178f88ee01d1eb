"""The kinds of question, their rules, and reading them from dicts and JSON."""

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, EnumType
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar

from ._errors import InputError
from ._state import Image, to_json
from .kit.files import read_text

MAX_OPTIONS = 255
MAX_LEVELS = 10
MAX_FILE_BYTES = 4 << 20

Text: TypeAlias = str | dict[str, Any] | list[Any] | Image
Label = TypeVar("Label", bound=str | Enum)


@dataclass(frozen=True)
class Bool:
    """A yes/no question.

    Args:
        instructions: the question.
        true, false: what each answer means, if that needs saying.
    """

    instructions: Text
    true: Text | None = None
    false: Text | None = None

    def check(self) -> None:
        """Raise InputError if it can't be asked."""
        _check_text(self.instructions, "instructions")
        _check_rubric(self.true, "the description of true")
        _check_rubric(self.false, "the description of false")

    def to_wire(self) -> dict[str, Any]:
        """It, in TypeSafe's format."""
        sides = {"true": self.true, "false": self.false}
        criteria = {side: text for side, text in sides.items() if text is not None}
        wire: dict[str, Any] = {"type": "noul", "instructions": self.instructions}
        return wire | {"criteria": criteria} if criteria else wire


@dataclass(frozen=True)
class Choice(Generic[Label]):
    """A question whose answer is one of 2-255 options.

    Args:
        instructions: the question.
        options: a list of labels, an Enum, or a dict from each option to a rubric that says when
            it applies, or to None.
    """

    instructions: Text
    options: Mapping[Label, Text | None] | Sequence[Label] | type[Label]

    def check(self) -> None:
        """Raise InputError if it can't be asked."""
        _check_text(self.instructions, "instructions")
        options: Any = self.options
        if not isinstance(options, Mapping | list | tuple | EnumType):
            raise InputError("options must map each label to a rubric or null")
        for label, count in Counter(map(label_of, options)).items():
            if count > 1:
                raise InputError(f"the option {label!r} is there twice")
        if not 2 <= len(options) <= MAX_OPTIONS:
            raise InputError(f"a choice needs 2-{MAX_OPTIONS} options, not {len(options)}")
        for label, rubric in self.rubrics.items():
            _check_rubric(rubric, f"the rubric of {label!r}")

    def to_wire(self) -> dict[str, Any]:
        """It, in TypeSafe's format."""
        return {"type": "choice", "instructions": self.instructions, "criteria": self.rubrics}

    @property
    def labels(self) -> dict[str, Label]:
        """Each option, by the label that is sent for it."""
        options: Any = self.options
        return {label_of(option): option for option in options}

    @property
    def rubrics(self) -> dict[str, Text | None]:
        """Each option's rubric, by its label."""
        if isinstance(self.options, Mapping):
            return {label_of(option): rubric for option, rubric in self.options.items()}
        return dict.fromkeys(self.labels)


@dataclass(frozen=True)
class Score:
    """A question whose answer is a place on a scale.

    Args:
        instructions: the question.
        levels: a description of each of 2-10 levels, lowest first.
    """

    instructions: Text
    levels: Sequence[Text]

    def check(self) -> None:
        """Raise InputError if it can't be asked."""
        _check_text(self.instructions, "instructions")
        if not isinstance(self.levels, list | tuple):
            raise InputError("levels must be a list, lowest first")
        if not 2 <= len(self.levels) <= MAX_LEVELS:
            raise InputError(f"a score needs 2-{MAX_LEVELS} levels, not {len(self.levels)}")
        for place, level in enumerate(self.levels):
            _check_text(level, f"level {place}")

    def to_wire(self) -> dict[str, Any]:
        """It, in TypeSafe's format."""
        return {"type": "score", "instructions": self.instructions, "criteria": list(self.levels)}


@dataclass(frozen=True)
class Box:
    """A question whose answer is a rectangle in the state's image.

    Args:
        instructions: what to find, as in "the dog".
    """

    instructions: Text

    def check(self) -> None:
        """Raise InputError if it can't be asked."""
        _check_text(self.instructions, "instructions")

    def to_wire(self) -> dict[str, Any]:
        """It, in TypeSafe's format."""
        return {"type": "box", "instructions": self.instructions}


Question: TypeAlias = Bool | Choice[Any] | Score | Box
# Questions by name, each a typed object or a dict; or their JSON text; or a file of it. The values
# are `object` since that is what a type checker makes of a dict that mixes kinds of question.
Questions: TypeAlias = Mapping[str, object] | str | os.PathLike[str]


def label_of(option: object) -> str:
    """An Enum member goes by its value if that is text, else by its name."""
    if isinstance(option, Enum):
        option = option.value if isinstance(option.value, str) else option.name
    if not isinstance(option, str) or not option.strip():
        raise InputError(f"an option's label must be non-empty text, not {option!r:.40}")
    return option


def parse_questions(given: Questions) -> dict[str, Question]:
    """Raises InputError, naming the question."""
    named = _read(given) if isinstance(given, str | os.PathLike) else given
    if not isinstance(named, Mapping) or not named:
        raise InputError(
            "questions must map at least one name to a question, as in "
            '{"urgent": {"type": "bool", "instructions": "Is this urgent?"}}'
        )
    questions = {}
    for name, value in named.items():
        if not isinstance(name, str) or not name:
            raise InputError(f"a question's name must be non-empty text, not {name!r:.40}")
        try:
            questions[name] = _typed(value)
            questions[name].check()
        except InputError as error:
            raise InputError(f"question {name!r}: {error}") from None
    return questions


def _read(given: str | os.PathLike[str]) -> object:
    if isinstance(given, str) and given.lstrip("\ufeff \t\r\n").startswith(("{", "[")):
        source, text = "the questions", given.removeprefix("\ufeff")
    else:
        source = os.fspath(given)
        try:
            text = read_text(Path(source), limit=MAX_FILE_BYTES)
        except OSError as error:
            raise InputError(
                f"can't read questions from {source!r:.200}: {error.strerror}"
            ) from None
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source}: not valid JSON: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON keeps the last of two equal names, which would drop a question or option unseen."""
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ValueError(f"{name!r} is there twice")
    return dict(pairs)


def _typed(value: object) -> Question:
    if isinstance(value, Bool | Choice | Score | Box):
        return value
    if not isinstance(value, Mapping):
        raise InputError("must be a Bool, a Choice, a Score, a Box, or an object with a type")
    for field in value.keys() - {"type", "instructions", "criteria"}:
        raise InputError(f"{field!r} is not a field; there are: type, instructions, criteria")
    instructions, criteria = value.get("instructions", ""), value.get("criteria")
    kind = value.get("type")
    match kind.strip().lower() if isinstance(kind, str) else kind:
        case "bool" | "noul" if criteria is None:
            return Bool(instructions)
        case "bool" | "noul":
            if not isinstance(criteria, Mapping) or criteria.keys() - {"true", "false"}:
                raise InputError('a bool\'s criteria may only describe "true" and "false"')
            return Bool(instructions, **criteria)
        case "choice":
            if not isinstance(criteria, Mapping):
                raise InputError("a choice's criteria must map each label to a rubric or null")
            return Choice(instructions, criteria)
        case "score":
            if not isinstance(criteria, list | tuple):
                raise InputError("a score's criteria must be a list of levels, lowest first")
            return Score(instructions, criteria)
        case "box":
            if criteria is not None:
                raise InputError("a box has no criteria")
            return Box(instructions)
        case other:
            raise InputError(f'type must be "bool", "choice", "score" or "box", not {other!r:.40}')


def _check_text(value: object, what: str) -> None:
    content = value.strip() if isinstance(value, str) else value
    if not isinstance(content, str | dict | list | Image) or not content:
        raise InputError(f"{what} must be non-empty text")
    to_json(value, what)


def _check_rubric(value: object, what: str) -> None:
    if not isinstance(value, str | dict | list | Image | None):
        raise InputError(f"{what} must be text or null")
    if value is not None:
        to_json(value, what)
