"""The three kinds of question, the state that they are about, and the rules for both."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, Generic, TypeAlias, TypeVar

from ._errors import InputError

MAX_OPTIONS = 255
MAX_LEVELS = 10
MAX_STATE_CHARS = 4 << 20
MAX_DEPTH = 60  # The wire allows 64, and the request wraps what we are given.

Text: TypeAlias = str | dict[str, Any] | list[Any]
State: TypeAlias = Text
Label = TypeVar("Label", bound=str | Enum)


@dataclass(frozen=True)
class Bool:
    """A yes/no question. `true` and `false` may say what each answer means."""

    instructions: Text
    true: Text | None = None
    false: Text | None = None

    def check(self) -> None:
        _check_text(self.instructions, "instructions")
        _check_rubric(self.true, "the description of true")
        _check_rubric(self.false, "the description of false")

    def to_wire(self) -> dict[str, Any]:
        sides = {"true": self.true, "false": self.false}
        criteria = {side: text for side, text in sides.items() if text is not None}
        wire: dict[str, Any] = {"type": "noul", "instructions": self.instructions}
        return wire | {"criteria": criteria} if criteria else wire


@dataclass(frozen=True)
class Choice(Generic[Label]):
    """One of 2-255 options: labels mapped to a rubric or None, a list of labels, or an Enum."""

    instructions: Text
    options: Mapping[Label, Text | None] | Sequence[Label] | type[Label]

    def check(self) -> None:
        _check_text(self.instructions, "instructions")
        is_enum = isinstance(self.options, type) and issubclass(self.options, Enum)
        if not (is_enum or isinstance(self.options, Mapping | list | tuple)):
            raise InputError("options must map each label to a rubric or null")
        labels = [label_of(option) for option in self._rubrics()]
        if not 2 <= len(labels) <= MAX_OPTIONS:
            raise InputError(f"a choice needs 2-{MAX_OPTIONS} options, not {len(labels)}")
        for label, rubric in zip(labels, self._rubrics().values(), strict=True):
            _check_rubric(rubric, f"the rubric of {label!r}")

    def to_wire(self) -> dict[str, Any]:
        criteria = {label_of(option): rubric for option, rubric in self._rubrics().items()}
        return {"type": "choice", "instructions": self.instructions, "criteria": criteria}

    @property
    def labels(self) -> dict[str, Label]:
        """Each option, by the label that is sent for it."""
        return {label_of(option): option for option in self._rubrics()}

    def _rubrics(self) -> Mapping[Label, Text | None]:
        options: Any = self.options
        for label, count in Counter(map(label_of, options)).items():
            if count > 1:
                raise InputError(f"the option {label!r} is there twice")
        return options if isinstance(options, Mapping) else dict.fromkeys(options)


@dataclass(frozen=True)
class Score:
    """A place on a scale of 2-10 levels, lowest first."""

    instructions: Text
    levels: Sequence[Text]

    def check(self) -> None:
        _check_text(self.instructions, "instructions")
        if not isinstance(self.levels, list | tuple):
            raise InputError("levels must be a list, lowest first")
        if not 2 <= len(self.levels) <= MAX_LEVELS:
            raise InputError(f"a score needs 2-{MAX_LEVELS} levels, not {len(self.levels)}")
        for place, level in enumerate(self.levels):
            _check_text(level, f"level {place}")

    def to_wire(self) -> dict[str, Any]:
        return {"type": "score", "instructions": self.instructions, "criteria": list(self.levels)}


Question: TypeAlias = Bool | Choice[Any] | Score


def label_of(option: object) -> str:
    """An Enum member goes by its value if that is text, else by its name."""
    if isinstance(option, Enum):
        option = option.value if isinstance(option.value, str) else option.name
    if not isinstance(option, str) or not option.strip():
        raise InputError(f"an option's label must be non-empty text, not {option!r:.40}")
    return option


def check_state(state: object) -> None:
    if not isinstance(state, str | dict | list) or (isinstance(state, str) and not state.strip()):
        raise InputError("the state must be non-empty text, or a JSON object or array")
    _check_json(state, "the state")


def as_text(value: Text) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _check_text(value: object, what: str) -> None:
    if not isinstance(value, str | dict | list) or not value or not str(value).strip():
        raise InputError(f"{what} must be non-empty text")
    _check_json(value, what)


def _check_rubric(value: object, what: str) -> None:
    if not isinstance(value, str | dict | list | None):
        raise InputError(f"{what} must be text or null")
    if value is not None:
        _check_json(value, what)


def _check_json(value: Text, what: str) -> None:
    try:
        text = value if isinstance(value, str) else json.dumps(value, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{what} must be JSON, with no NaN or infinity: {error}") from None
    if len(text) > MAX_STATE_CHARS:
        raise InputError(f"{what} is longer than the limit of {MAX_STATE_CHARS:,} characters")
    if _deeper_than(MAX_DEPTH, value):
        raise InputError(f"{what} is nested more than {MAX_DEPTH} deep")


def _deeper_than(depth: int, value: object) -> bool:
    if not isinstance(value, dict | list | tuple):
        return False
    items = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(_deeper_than(depth - 1, item) for item in items)
