"""Turn questions, however they are given, into checked typed objects."""

import json
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from ._errors import InputError
from ._questions import Bool, Choice, Question, Score
from .kit.files import read_text

MAX_FILE_BYTES = 4 << 20

# Questions by name, each a typed object or a dict; or their JSON text; or a file of it. The values
# are `object` since that is what a type checker makes of a dict that mixes kinds of question.
Questions: TypeAlias = Mapping[str, object] | str | os.PathLike[str]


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
            questions[name] = value if isinstance(value, Bool | Choice | Score) else _typed(value)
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
    if not isinstance(value, Mapping):
        raise InputError("must be a Bool, a Choice, a Score, or an object with a type")
    for field in value.keys() - {"type", "instructions", "criteria"}:
        raise InputError(f"{field!r} is not a field; there are: type, instructions, criteria")
    instructions, criteria = value.get("instructions", ""), value.get("criteria")
    match value.get("type"):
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
        case other:
            raise InputError(f'type must be "bool", "choice" or "score", not {other!r:.40}')
