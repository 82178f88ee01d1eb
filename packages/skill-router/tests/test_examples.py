"""The file of taught examples."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from skill_router._examples import Examples, Row, examples_path, save_examples
from typesafe_client import InputError

ROWS = [Row("pdf-tools", "join the scans é \ud800\u2028", "claude", "1f"), Row(None, "rename it")]
BY_HAND = '{"Gold": "video-clips", "text": "cut the intro", "note": "mine"}'


def test_rows_are_saved_once_and_read_back():
    assert (Examples().stamp, list(Examples()), Examples().problems) == ("", [], [])
    assert [save_examples(ROWS), save_examples(ROWS)] == [2, 0]
    assert Examples().rows == ROWS
    assert list(Examples())[1] == ("rename it", None)
    lines = examples_path().read_text("utf-8").split("\n")
    assert (lines[0], lines[2]) == ('{"version": 1}', '{"gold": null, "text": "rename it"}')
    assert os.name == "nt" or examples_path().stat().st_mode & 0o077 == 0


def test_a_persons_edits_are_read_and_survive_a_save(write):
    write(examples_path(), f'\ufeff{BY_HAND}\r\n\r\n{{"gold": oops\r\n{{"text": "no gold"}}')
    before = Examples()
    assert before.rows == [Row("video-clips", "cut the intro")]
    assert [problem.split(", ")[1][:6] for problem in before.problems] == ["line 3", "line 4"]
    save_examples(ROWS)
    save_examples([], drop=lambda row: row.source == "claude")
    assert f'{BY_HAND}\n{{"gold": oops\n' in examples_path().read_text("utf-8")
    assert Examples().rows == [*before.rows, ROWS[1]]
    assert Examples().stamp != before.stamp


@pytest.mark.parametrize(
    ("content", "why"), [(b'{"version": 2}\n', "later release"), (b"\xe9", "not UTF-8")]
)
def test_a_file_that_cannot_be_read_teaches_nothing_and_is_not_overwritten(write, content, why):
    write(examples_path(), content + BY_HAND.encode())
    assert not Examples().rows
    assert why in Examples().problems[0]
    with pytest.raises(InputError, match=why):
        save_examples(ROWS)
    assert examples_path().read_bytes().startswith(content)


def test_saves_at_once_lose_nothing():
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda text: save_examples([Row(None, text)]), "abcdefgh"))
    assert len(Examples().rows) == 8
