import datetime

import pandas as pd
import polars as pl
import pytest

from typesafe_client import Bool, Box, Choice, Image, InputError

QUESTIONS = {"spam": Bool("Spam?"), "team": Choice("Team?", ["sales", "other"])}
each_library = pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])


def listed(column):
    return [None if pd.isna(cell) else cell for cell in column.to_list()]


@each_library
def test_the_same_kind_comes_out_with_the_answers_as_columns(server, library):
    scripts = {"win": 0.9, "sales call": 0.1, "broken": 7}
    server.answer_with(lambda state, name, _: scripts[state] if name == "spam" else None)
    frame = library.DataFrame(
        {"Body": ["win", None, "sales call", "broken", "win"], "team": [1] * 5}
    )
    judged = server.client().judge_frame(frame, QUESTIONS, column="body")
    assert type(judged) is library.DataFrame
    assert list(frame.columns) == ["Body", "team"]
    assert list(judged.columns)[:5] == ["Body", "team", "spam", "judge_team", "team.probability"]
    assert listed(judged["spam"]) == [0.9, None, 0.1, None, 0.9]
    assert listed(judged["judge_team"])[:3] == ["sales", None, "sales"]
    assert [bool(error) for error in listed(judged["error"])] == [False, True, False, True, False]
    assert len(server.requests) == 3


def test_answers_follow_the_rows_whatever_the_index(server):
    server.answer_with(lambda state, name, _: int(state) / 10 if name == "spam" else None)
    frame = pd.DataFrame({0: [3, 1, 2]}, index=[2, 0, 0])
    judged = server.client().judge_frame(frame, QUESTIONS)
    assert (list(judged.index), list(judged["spam"])) == ([2, 0, 0], [0.3, 0.1, 0.2])


@each_library
def test_a_whole_row_is_sent_as_json(server, library):
    day = datetime.date(2026, 1, 2)
    frame = library.DataFrame({"n": [1], "x": [float("nan")], "day": [day], "tags": [["a"]]})
    server.client().judge_frame(frame, QUESTIONS)
    state = {"n": 1, "x": None, "day": "2026-01-02", "tags": ["a"]}
    assert server.requests[0].json["state"] == state


@each_library
def test_an_empty_frame_gains_the_same_columns(server, library):
    frame = library.DataFrame({"body": ["a"]})
    empty, full = (server.client().judge_frame(each, QUESTIONS) for each in (frame[:0], frame))
    assert (list(empty.columns), list(empty.dtypes)) == (list(full.columns), list(full.dtypes))


@each_library
def test_mistakes_with_a_frame_are_named(server, library):
    frame, client = library.DataFrame({"body": ["a"]}), server.client()
    with pytest.raises(InputError, match="judge_frame"):
        client.judge_batch(frame, QUESTIONS)
    with pytest.raises(InputError, match="no column 'text'; there are: body"):
        client.judge_frame(frame, QUESTIONS, column="text")
    with pytest.raises(InputError, match="takes a data frame"):
        client.judge_frame(["a"], QUESTIONS)
    assert server.requests == []


def test_a_cell_may_hold_an_image_and_a_box_becomes_four_columns(server):
    images = [Image(b"\x89PNG\r\n\x1a\n" + end) for end in (b"a", b"b", b"a")]
    frame = pd.DataFrame({"photo": [*images, object()]})
    judged = server.client().judge_frame(frame, {"dog": Box("the dog")})
    assert list(judged.columns)[1:5] == ["dog.top", "dog.bottom", "dog.left", "dog.right"]
    assert list(judged["dog.top"] < judged["dog.bottom"]) == [True, True, True, False]
    assert len(server.requests) == 2
