"""Read a labelled file, with its labels as people type them."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from .._batch.source import no_such_column
from .._errors import InputError
from .._questions import Bool, Box, Choice, Question
from .._state import as_text
from ..kit.tables import Row, Table, find_column

# Spreadsheets write TRUE and FALSE in their own language.
_YES = "yes y true t 1 x ✓ ✔ on positive pos ja wahr oui vrai sí si verdadero sim"
_NO = "no n false f 0 ✗ ✘ off negative neg nein falsch non faux falso não nee"
_UNLABELLED = ("", "n a", "na", "#n a", "nan", "none", "null", "unknown", "?", "-", "–", "—")


class Labelled(NamedTuple):
    rows: list[Row]  # those that have a label
    labels: dict[str, list[str | None]]  # by question, one for each row
    columns: Sequence[str]  # that make the state
    unlabelled: int


def read_labelled(
    table: Table, questions: Mapping[str, Question], label_columns: Mapping[str, str]
) -> Labelled:
    """With no `label_columns`, each question's is the one of its name. Raises InputError."""
    rows = list(table)
    if not rows:
        raise InputError(f"{table.name} has no rows")
    header = dict.fromkeys(name for row in rows for name in row.cells)
    label_columns = label_columns or {name: name for name in questions if find_column(header, name)}
    if not label_columns:
        raise InputError("say where the right answers are: --label QUESTION=COLUMN")
    for column in label_columns.values():
        if not any(row.has(column) for row in rows):
            raise no_such_column(table.name, column, header)
    columns = _state_columns(table.columns, header, label_columns.values())
    labels = {
        name: _read_labels(rows, column, name, questions[name])
        for name, column in label_columns.items()
    }
    places = [place for place, each in enumerate(zip(*labels.values(), strict=True)) if any(each)]
    if not places:
        raise InputError(f"no row of {table.name} has a label")
    kept = {name: [column[place] for place in places] for name, column in labels.items()}
    return Labelled([rows[place] for place in places], kept, columns, len(rows) - len(places))


def _state_columns(
    named: Sequence[str], header: Collection[str], labels: Collection[str]
) -> Sequence[str]:
    """Never a whole row: its other columns could hold more labels, or give them away."""

    def path(column: str) -> list[str]:
        return [name] if (name := find_column(header, column)) else column.split(".")

    def holds_label(column: str) -> bool:
        steps = (zip(path(column), path(label), strict=False) for label in labels)
        return any(all(find_column([ours], theirs) for ours, theirs in each) for each in steps)

    for column in filter(holds_label, named):
        raise InputError(f"--column {column} holds a label, and labels are never sent")
    others = [column for column in header if not holds_label(column)]
    if not named and len(others) != 1:
        raise InputError(f"say what to judge with --column; there are: {', '.join(others):.300}")
    return named or others


def _read_labels(
    rows: Sequence[Row], column: str, name: str, question: Question
) -> list[str | None]:
    """Each row's label as `Prediction.label` has it, or None. Raises InputError, naming a line."""
    typed = ["" if (cell := row.get(column)) is None else str(cell) for row in rows]
    exact, meanings = _meanings(name, question, {_folded(text) for text in set(typed)}, column)
    found: dict[str, str | None] = {}
    strange = []
    for row, text in zip(rows, typed, strict=True):
        if text not in found:
            found[text] = text if text in exact else meanings.get(_folded(text))
            if found[text] is None and _folded(text) not in _UNLABELLED:
                strange.append(f"{text!r:.60} on line {row.line}")
    if strange:
        raise InputError(
            f"the column {column!r} has labels that don't answer {name!r}: "
            f"{', '.join(strange[:5])}. Leave such a cell blank, or write one of: "
            f"{', '.join(names_of(question).values()):.300}"
        )
    return [found[text] for text in typed]


def names_of(question: Question) -> Mapping[str, str]:
    """What people call each label."""
    if isinstance(question, Bool):
        return {"yes": "yes", "no": "no"}
    if isinstance(question, Choice):
        return {label: label for label in question.labels}
    if isinstance(question, Box):
        raise InputError("a box has no labels: only a bool, a choice or a score can be measured")
    return {str(level): as_text(text) for level, text in enumerate(question.levels)}


def _meanings(
    name: str, question: Question, typed: set[str], column: str
) -> tuple[Mapping[str, str], dict[str, str]]:
    """The labels that mean themselves, and the label that each folded text means."""
    if isinstance(question, Bool):
        own = _folded(name).removeprefix("is ")
        yes, no = [own, *_YES.split()], [f"not {own}", f"no {own}", f"non {own}", *_NO.split()]
        return {}, dict.fromkeys(yes, "yes") | dict.fromkeys(no, "no")
    names = names_of(question)
    folded = [_folded(text) for text in names.values()]
    meanings = {
        text: label for text, label in zip(folded, names, strict=True) if folded.count(text) == 1
    }
    if isinstance(question, Choice):
        return names, meanings
    numbers = {int(text) for text in typed - meanings.keys() if re.fullmatch(r"\d\d?", text)}
    if numbers and not any(map(str.isdigit, meanings)):
        if not numbers & {0, len(names)}:
            raise InputError(
                f"do the numbers in the column {column!r} count from 0 or from 1? Write the "
                f"levels in words: {', '.join(names.values()):.300}"
            )
        meanings |= {str(int(level) + (0 not in numbers)): level for level in names}
    return {}, meanings


def _folded(text: str) -> str:
    """Less letter case, a full stop, the ".0" of a number, and the difference of a_b from a-b."""
    text = unicodedata.normalize("NFKC", text).casefold().strip().rstrip(".!")
    text = re.sub(r"(?<=\d)[.,]0+$", "", text)
    return re.sub(r"(?<=\w)[\s_/-]+(?=\w)", " ", text)
