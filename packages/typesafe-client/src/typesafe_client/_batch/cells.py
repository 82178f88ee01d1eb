"""From a row's cells to a state, and from its answers back to cells."""

import json
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from .._questions import Bool, Choice, Question
from .._state import State
from ..kit.tables import Row, find_column

BLANK = {"skipped": "blank"}  # the result of a row that has nothing to judge


class Prediction(NamedTuple):
    label: str  # "yes" or "no", an option, or a level's number
    # What a threshold applies to: the probability of yes, or else of the label. None if the
    # server gave no real ones.
    probability: float | None


def state_of(row: Row, columns: Sequence[str]) -> State | None:
    """One column's cell, or an object of several or of the whole row. None if all are blank."""
    named = {find_column(row.cells, name) or name: row.get(name) for name in columns}
    cells = _plain(named or row.cells)
    if all(map(_is_blank, cells.values())):
        return None
    value = cells.popitem()[1] if len(columns) == 1 else cells
    return value if isinstance(value, str | dict | list) else json.dumps(value)


def predict(answer: Mapping[str, Any]) -> Prediction:
    """What an answer, in its JSON form, comes down to."""
    if answer["type"] == "bool":
        label, probability = "yes" if answer["bool"] >= 0.5 else "no", answer["bool"]
    else:
        shares = answer["probabilities"]
        label = answer.get("choice") or max(shares or [str(round(answer["score"]))], key=shares.get)
        probability = shares.get(label)
    return Prediction(label, probability if answer.get("real_probabilities", True) else None)


def decide(answer: Mapping[str, Any], threshold: float) -> str | None:
    """The answer's label if it reaches the threshold, and otherwise "no" for a bool, or None."""
    label, probability = predict(answer)
    if probability is None:
        return None
    if answer["type"] == "bool":
        return "yes" if probability >= threshold else "no"
    return label if probability >= threshold else None


class AnswerColumns:
    """The columns that a table or a data frame gains, each with the type of its cells."""

    def __init__(
        self,
        questions: Mapping[str, Question],
        taken: Collection[str],
        decided: Collection[str] = (),
    ) -> None:
        # Each column's name and type, and where its cell is in a result.
        self._columns: list[tuple[str, type, str, str]] = []
        for name, question in questions.items():
            if isinstance(question, Choice):
                self._columns.append((name, str, name, "choice"))
                self._columns.append((f"{name}.probability", float, name, "probability"))
            else:
                kind = "bool" if isinstance(question, Bool) else "score"
                self._columns.append((name, float, name, kind))
            if name in decided:
                self._columns.append((f"{name}.decision", str, name, "decision"))
        ours = [(name, kind) for name, kind, *_ in self._columns]
        ours += [("no_real_probabilities", str), ("model", str), ("error", str)]
        names = beside(taken, (name for name, _ in ours))
        self.types = {name: kind for name, (_, kind) in zip(names, ours, strict=True)}

    def cells(self, result: Mapping[str, Any]) -> list[Any]:
        answers = result.get("answers", {})
        cells = [_part(answers.get(name), part) for *_, name, part in self._columns]
        unreal = " ".join(name for name in answers if "real_probabilities" in answers[name])
        error = "skipped: blank" if result == BLANK else result.get("error")
        return [*cells, unreal or None, result.get("model"), error]


def beside(taken: Collection[str], ours: Iterable[str]) -> list[str]:
    """Names for our columns that leave the input's, and each other, alone."""
    names: list[str] = []
    for name in ours:
        while find_column([*taken, *names], name):
            name = f"judge_{name}"
        names.append(name)
    return names


def _part(answer: Mapping[str, Any] | None, part: str) -> Any:
    if answer is None:
        return None
    return answer["probabilities"].get(answer["choice"]) if part == "probability" else answer[part]


def _is_blank(cell: object) -> bool:
    return not cell.strip() if isinstance(cell, str) else cell in (None, [], {})


def _plain(value: Any) -> Any:
    """As JSON can carry it. A frame's cell may be a NaN, a date or an array."""
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, float):
        return None if math.isnan(value) else float(value) if math.isfinite(value) else str(value)
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return _plain(value.tolist()) if hasattr(value, "tolist") else str(value)
