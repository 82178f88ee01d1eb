import gzip
import subprocess
import sys
from pathlib import Path

import pytest

from typesafe_client._cli import main
from typesafe_client.testing import Fault

QUESTIONS = Path(__file__).parents[1] / "examples/questions.json"
FILTER = ["filter", "--ask", "Is it spam?"]


@pytest.fixture
def spam(served):
    """Lines with "win" are spam, and those with "broken" get an answer that makes no sense."""
    served.answer_with(lambda state, *_: 7 if "broken" in state else 0.9 if "win" in state else 0.2)
    return served


@pytest.mark.parametrize(
    ("probability", "flags", "word", "status"),
    [
        (0.03, [], "no", 0),
        (0.7, [], "yes", 0),
        (0.7, ["--above", 0.7], "yes", 0),
        (0.7, ["--above", 0.8], "no", 3),
        (0.03, ["--above", 0], "yes", 0),
    ],
)
def test_judge_says_yes_or_no(typesafe, served, probability, flags, word, status):
    served.answer(answer=probability)
    result = typesafe("judge", "state", "--ask", "Is it spam?", *flags)
    assert result.stdout == f"answer  {word}  P(yes) = {probability:.2f}\n"
    assert result.exit_code == status


def test_a_failure_is_neither_yes_nor_no(typesafe, served):
    served.fail(400)
    assert typesafe("judge", "state", "--ask", "So?", "--above", 0.5).exit_code == 1


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "either --ask"),
        (["--ask", "So?", "-q", QUESTIONS], "either --ask"),
        (["-q", QUESTIONS, "--above", 0.5], "exactly one question"),
        (["--ask", "So?", "--above", 80], "not a probability"),
        (["--ask", "So?", "--above", "nan"], "not a probability"),
    ],
)
def test_judges_flags_are_checked_before_anything_is_sent(typesafe, served, flags, cause):
    result = typesafe("judge", "state", *flags)
    assert (result.exit_code, cause in result.stderr, served.requests) == (2, True, [])


def test_judge_adds_images_to_the_state_and_prints_a_box(typesafe, served):
    Path("a.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    box = '{"dog": {"type": "box", "instructions": "the dog"}}'
    for text in ([], ["In the park"]):
        assert typesafe("judge", *text, "--image", "a.png", "-q", box).stdout.startswith("dog  top")
    alone, both = (request.json["state"] for request in served.requests)
    assert both == ["In the park", alone]


def test_bars_show_in_a_terminal(served, capsys, monkeypatch):
    served.answer(answer=0.75)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    main(["judge", "state", "--ask", "So?"], standalone_mode=False)
    assert "█" * 15 + "░" * 5 in capsys.readouterr().out


def test_filter_keeps_the_order_and_the_bytes_and_sends_equal_lines_once(typesafe, spam):
    spam.fail(Fault(delay=0.2))
    lines = [b"win 1\n", b"lunch\n", b"\n", b"  win \xff\r\n", b"win 1\n", b"win \xc3\xa9\n"]
    result = typesafe(*FILTER, input=b"".join(lines))
    assert (result.exit_code, len(spam.requests)) == (0, 4)
    assert result.stdout_bytes == b"".join(line for line in lines if b"win" in line)


@pytest.mark.parametrize(
    ("flags", "passed"),
    [(["--invert"], "lunch\n"), (["--above", 0.2], "win\nlunch\n"), (["--above", 0.95], "")],
)
def test_filter_takes_a_threshold_and_can_be_inverted(typesafe, spam, flags, passed):
    result = typesafe(*FILTER, *flags, input="win\nlunch")
    assert (result.exit_code, result.stdout) == (0, passed)


def test_filter_names_each_line_that_it_could_not_judge_and_fails(typesafe, spam):
    result = typesafe(*FILTER, input="win 1\nbroken\nwin 2\n")
    assert (result.exit_code, result.stdout) == (1, "win 1\nwin 2\n")
    assert "line 2 was not judged" in result.stderr
    assert "'broken'" in result.stderr


def test_filter_reads_a_file_however_it_was_saved(typesafe, spam):
    Path("mail.gz").write_bytes(gzip.compress("win €5\nlunch\n".encode("utf-16")))
    assert typesafe(*FILTER, "mail.gz").stdout == "win €5\n"
    assert "--encoding" in typesafe(*FILTER, input="win\n".encode("utf-16")).stderr


def test_filter_answers_and_stops_while_its_input_is_still_open(spam):
    command = [sys.executable, "-c", "from typesafe_client._cli import main; main()", *FILTER]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        process.stdin.write(b"win 1\n")
        assert process.stdout.readline() == b"win 1\n"
        spam.fail(401)
        process.stdin.write(b"win 2\n")
        assert process.wait(30) == 1
        assert process.stderr.read().count(b"\n") == 1


@pytest.mark.parametrize("command", ["judge", "filter", "batch", "eval"])
def test_a_second_question_is_not_dropped_in_silence(typesafe, command):
    result = typesafe(command, "-", "--ask", "Spam?", "--ask", "Urgent?")
    assert (result.exit_code, "give it once" in result.stderr) == (2, True)
