"""From a row's cells to a state, and from its answers back to cells."""

import json
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

from .._answers import EDGES
from .._questions import Bool, Box, Choice, Question
from .._state import State
from ..kit.tables import Row, find_column

BLANK = {"skipped": "blank"}  # the result of a row that has nothing to judge


class Prediction(NamedTuple):
    label: str  # "yes" or "no", an option, or a level's number
    # What a threshold applies to: the probability of yes, or else of the label. None if the
    # server gave no real ones.
    probability: float | None


class _Column(NamedTuple):
    name: str
    type: type
    question: str
    read: Callable[[Mapping[str, Any]], Any]  # its cell, from that question's answer


def state_of(row: Row, columns: Sequence[str]) -> State | None:
    """One column's cell, or an object of several or of the whole row. None if all are blank."""
    named = {find_column(row.cells, name) or name: row.get(name) for name in columns}
    cells = _sendable(named or row.cells)
    if all(map(_is_blank, cells.values())):
        return None
    value = cells.popitem()[1] if len(columns) == 1 else cells
    return json.dumps(value) if isinstance(value, int | float) else value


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
        self._columns = [
            column
            for name, question in questions.items()
            for column in _columns(name, question, name in decided)
        ]
        ours = [(column.name, column.type) for column in self._columns]
        ours += [("no_real_probabilities", str), ("model", str), ("error", str)]
        names = beside(taken, (name for name, _ in ours))
        self.types = {name: kind for name, (_, kind) in zip(names, ours, strict=True)}

    def cells(self, result: Mapping[str, Any]) -> list[Any]:
        answers = result.get("answers", {})
        cells = [
            column.read(answers[column.question]) if answers else None for column in self._columns
        ]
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


def _columns(name: str, question: Question, is_decided: bool) -> Iterator[_Column]:
    if isinstance(question, Box):
        for edge in EDGES:
            yield _Column(f"{name}.{edge}", float, name, partial(_edge, edge))
    elif isinstance(question, Choice):
        yield _Column(name, str, name, itemgetter("choice"))
        yield _Column(f"{name}.probability", float, name, _chosen_share)
    else:
        kind = "bool" if isinstance(question, Bool) else "score"
        yield _Column(name, float, name, itemgetter(kind))
    if is_decided:
        yield _Column(f"{name}.decision", str, name, itemgetter("decision"))


def _chosen_share(answer: Mapping[str, Any]) -> Any:
    return answer["probabilities"].get(answer["choice"])


def _edge(edge: str, answer: Mapping[str, Any]) -> Any:
    return answer["box"][edge]


def _is_blank(cell: object) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return not cell if isinstance(cell, list | dict) else cell is None


def _sendable(value: Any) -> Any:
    """Less the values that a cell may hold and a state may not, such as a frame's NaN."""
    if isinstance(value, float):
        return None if math.isnan(value) else float(value) if math.isfinite(value) else str(value)
    if isinstance(value, dict):
        return {key: _sendable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_sendable(item) for item in value]
    return str(value) if isinstance(value, timedelta) else value
