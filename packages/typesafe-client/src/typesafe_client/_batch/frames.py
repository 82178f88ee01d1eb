"""A pandas or Polars frame in, and the same kind out with the answers as columns."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import narwhals as nw

from .._errors import InputError
from .._questions import Question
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
    texts = [json.dumps(state_of(row, list(cells))) for row in rows]
    distinct = [text for text in dict.fromkeys(texts) if text != "null"]
    added = AnswerColumns(questions, names)
    answered = {"null": added.cells(BLANK)}
    for result in judge_all(judge, map(json.loads, distinct), concurrency=concurrency, rate=rate):
        answered[distinct[result.index]] = added.cells(result.to_json())

    return frame.with_columns(
        nw.new_series(
            name,
            [answered[text][place] for text in texts],
            nw.Float64 if kind is float else nw.String,
            backend=frame.implementation,
        )
        for place, (name, kind) in enumerate(added.types.items())
    ).to_native()
