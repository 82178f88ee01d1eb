"""A pandas or Polars frame in, and the same kind out with the answers as columns."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import narwhals as nw

from .._errors import InputError
from .._questions import Question
from .._state import State, to_json
from ..kit.tables import Row, find_column
from .cells import BLANK, AnswerColumns, state_of
from .workers import Judge, judge_all


def judge_frame(
    judge: Judge,
    questions: Mapping[str, Question],
    native: Any,
    column: str | Sequence[str] | None,
    *,
    concurrency: int,
    rate: float | None,
) -> Any:
    """See `Client.judge_frame`."""
    try:
        frame = nw.from_native(native, eager_only=True)
    except (TypeError, nw.exceptions.NarwhalsError) as error:
        raise InputError(f"judge_frame takes a data frame that is in memory: {error}") from None
    names = {str(name): name for name in frame.columns}  # pandas allows numbers
    wanted = list(names) if column is None else [column] if isinstance(column, str) else column
    cells = {}
    for each in wanted:
        if (name := find_column(names, each)) is None:
            raise InputError(f"there is no column {each!r}; there are: {', '.join(names):.300}")
        series = frame.get_column(names[name])
        nulls = zip(series.to_list(), series.is_null().to_list(), strict=True)
        cells[name] = [None if is_null else cell for cell, is_null in nulls]
    if not cells:
        raise InputError("there is no column to judge")

    rows = (Row(0, dict(zip(cells, row, strict=True))) for row in zip(*cells.values(), strict=True))
    states = [state_of(row, list(cells)) for row in rows]
    keys = list(map(_key, states))
    distinct = {key: state for key, state in zip(keys, states, strict=True) if state is not None}
    added = AnswerColumns(questions, names)
    results = judge_all(judge, distinct.values(), concurrency=concurrency, rate=rate)
    answered = {
        key: added.cells(each.to_json()) for key, each in zip(distinct, results, strict=True)
    }
    answered[_key(None)] = added.cells(BLANK)

    return frame.with_columns(
        nw.new_series(
            name,
            [answered[key][place] for key in keys],
            nw.Float64 if kind is float else nw.String,
            backend=frame.implementation,
        )
        for place, (name, kind) in enumerate(added.types.items())
    ).to_native()


def _key(state: State) -> object:
    """What equal states have in common."""
    try:
        return json.dumps(to_json(state))
    except InputError:
        return object()  # It will fail when it is judged, and cost only its own row.
