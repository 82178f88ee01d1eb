import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

QUESTIONS = json.dumps(
    {
        "angry": {"type": "bool", "instructions": "Angry?"},
        "team": {"type": "choice", "instructions": "Team?", "criteria": {"=x": None, "b": None}},
    }
)
CALM = QUESTIONS.replace("Angry", "Calm")


@pytest.fixture
def batch(typesafe, served):
    def run(*args, file="in.txt", out="out.jsonl", questions=QUESTIONS):
        return typesafe("batch", file, "--questions", questions, "--out", out, *args)

    return run


def write_lines(count):
    lines = [f"row {n}" for n in range(count)]
    Path("in.txt").write_text("\n".join(lines))
    return lines


def written():
    return [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]


def test_the_inputs_columns_are_kept_even_where_ours_have_the_same_name(batch, served):
    Path("in.jsonl").write_text('{"model": "T", "n": 1, "Body": "hello"}\n')
    assert batch("--column", "body", file="in.jsonl").exit_code == 0
    (row,) = written()
    assert (row["model"], row["n"], row["judge_model"]) == ("T", 1, "jev-1.14.0")
    assert row["answers"]["angry"] == {"type": "bool", "bool": 0.5}
    assert served.requests[0].json["state"] == "hello"


def test_without_a_column_the_whole_row_is_the_state(batch, served):
    Path("in.csv").write_text("id,body\n7,hello\n")
    assert "whole row" in batch(file="in.csv").stderr
    assert served.requests[0].json["state"] == {"id": "7", "body": "hello"}


def test_no_cell_becomes_a_formula_and_numbers_stay_numbers(batch):
    cells = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "-5", "+1.5", "a=b"]
    with open("in.csv", "w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows([["=head", "team"], *([cell, "é"] for cell in cells)])
    batch(file="in.csv", out="out.csv")
    with open("out.csv", newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file.read().removeprefix("\ufeff").splitlines())
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert header[:5] == ["'=head", "team", "angry", "judge_team", "team.probability"]
    assert [row[0] for row in rows] == [f"'{cell}" for cell in cells[:5]] + cells[5:]
    assert rows[0][1:5] == ["é", "0.5", "'=x", "0.9"]


def test_a_second_run_sends_only_the_rows_that_failed(batch, served):
    lines = write_lines(10)
    served.answer_with(lambda state, name, _: 9 if (state, name) == ("row 3", "angry") else None)
    first = batch()
    assert first.exit_code == 1
    assert "1 failed, such as line 4" in first.stderr
    assert ["error" in row for row in written()] == [n == 3 for n in range(10)]
    served.reset()
    assert batch().exit_code == batch().exit_code == 0
    assert [request.json["state"] for request in served.requests] == ["row 3"]
    assert [row["text"] for row in written() if "answers" in row] == lines


def test_a_run_that_stops_early_keeps_the_rows_of_the_one_before(batch, served):
    lines = write_lines(10)
    served.fail("400")
    batch("--concurrency", 1)
    served.fail("402")
    assert "add credit" in batch().stderr
    assert [row["text"] for row in written()] == lines


@pytest.mark.skipif(os.name != "posix", reason="signals")
@pytest.mark.parametrize(
    ("name", "status"), [("SIGKILL", -9), ("SIGINT", 130), ("SIGTERM", 143), ("SIGHUP", 129)]
)
def test_a_signal_ends_it_though_the_server_hangs_and_loses_no_answer_or_edit(
    batch, served, name, status
):
    lines = write_lines(300)
    far_enough, released = threading.Event(), threading.Event()

    def stall_a_row(state, *_):
        if state == "row 5":
            released.wait(60)
        if state == "row 50":
            far_enough.set()

    served.answer_with(stall_a_row)
    main = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "signal.signal(signal.SIGHUP, signal.SIG_DFL);"
        "from typesafe_client._cli import main; main()"
    )
    arguments = ["batch", "in.txt", "-q", QUESTIONS, "-o", "out.jsonl", "--concurrency", "8"]
    with subprocess.Popen([sys.executable, "-c", main, *arguments]) as process:
        assert far_enough.wait(30)
        assert "another batch is using it" in batch().stderr
        process.send_signal(getattr(signal, name))
        assert process.wait(9) == status  # sooner than the request's own timeout
        released.set()
    with open("out.jsonl", "a") as file:
        file.write("checked by hand")
    assert batch().exit_code == 0
    assert Path("out.edited-1.jsonl").read_text().endswith("checked by hand")
    assert [row["text"] for row in written()] == lines
    assert len(served.requests) <= 300 + 8


def test_results_of_other_questions_input_or_models_are_never_mixed_in(batch):
    write_lines(3)
    batch()
    before = written()
    assert "other questions" in batch(questions=CALM).stderr
    assert "other model" in batch("--model", "jev-1.13.0").stderr
    assert "other servers" in batch("--base-url", "http://localhost:1").stderr
    assert "other servers" in batch("--base-url", "http://127.0.0.1:1").stderr
    Path("in.txt").write_text("row 0\nun\ndeux\ntrois")
    assert "other input (1 of 4 states are known)" in batch().stderr
    assert written() == before
    assert batch("--restart").exit_code == 0
    assert len(written()) == 4


@pytest.mark.parametrize("order", [1, -1])
def test_one_state_in_common_does_not_make_two_inputs_related(batch, order):
    first, second = [["thanks", "refund me"], ["thanks", *"abcdefgh"]][::order]
    Path("in.txt").write_text("\n".join(first))
    batch()
    Path("in.txt").write_text("\n".join(second))
    assert "other input" in batch().stderr
    assert len(written()) == len(first)


def test_a_file_that_is_not_this_batchs_output_is_not_overwritten(batch):
    write_lines(3)
    Path("out.jsonl").write_text("precious")
    assert "--restart" in batch().stderr
    assert "not the input" in batch("--restart", out="in.txt").stderr
    assert Path("out.jsonl").read_text() == "precious"


def test_a_blank_cell_is_marked_and_costs_only_itself_once_it_is_filled(batch, served):
    Path("in.csv").write_text("id,body\n1, \n2,b\n")
    result = batch("--column", "body", file="in.csv")
    assert (result.exit_code, "1 blank" in result.stderr) == (0, True)
    assert written()[0] == {"id": "1", "body": " ", "skipped": "blank"}
    Path("in.csv").write_text("id,body\n1,a\n2,b\n")
    assert batch("--column", "body", file="in.csv").exit_code == 0
    assert [request.json["state"] for request in served.requests] == ["b", "a"]
    assert [row["body"] for row in written() if "answers" in row] == ["a", "b"]


def test_a_run_that_got_no_answer_binds_the_next_to_nothing(batch, served):
    write_lines(2)
    served.fail(400, times=2)
    assert [batch("--model", "jev-typo").exit_code, batch().exit_code] == [1, 0]


def test_edits_to_the_output_are_kept_when_it_is_written_again(batch):
    lines = write_lines(2)
    batch()
    assert "edited" not in batch().stderr
    for number in (1, 2):
        Path("out.jsonl").write_text(f"review {number}")
        assert f"out.edited-{number}.jsonl" in batch().stderr
        assert Path(f"out.edited-{number}.jsonl").read_text() == f"review {number}"
    assert [row["text"] for row in written()] == lines


@pytest.mark.parametrize(
    ("out", "cause"), [(".", "regular file"), ("no/o.csv", "no folder no"), ("o.xlsx", ".csv")]
)
def test_an_output_that_cannot_be_is_refused(batch, out, cause):
    write_lines(1)
    assert cause in batch(out=out).stderr


def test_a_cost_that_is_unknown_is_not_shown_as_nothing(batch, served, monkeypatch):
    write_lines(1)
    monkeypatch.setenv("TYPESAFE_CHAT_API_KEY", served.key)
    result = batch("--backend", "chat", "--base-url", served.url, "--model", "m")
    assert (result.exit_code, "cost unknown" in result.stderr) == (0, True)


def test_a_bad_line_or_column_is_found_before_anything_is_sent(batch, served):
    Path("in.jsonl").write_text('{"a": "fine"}\n{"a": \n')
    assert "line 2" in batch(file="in.jsonl").stderr
    write_lines(0)
    assert "no rows" in batch().stderr
    Path("in.csv").write_text("id,body\n1,x\n")
    assert (
        "no column 'txt'; there are: 'id', 'body'" in batch("--column", "txt", file="in.csv").stderr
    )
    assert served.requests == []


def test_a_dry_run_sends_nothing_and_comes_near_the_cost(batch, served):
    write_lines(20)
    estimate = json.loads(batch("--dry-run", "--json").stdout)
    assert (estimate["rows"], served.requests, Path("out.jsonl").exists()) == (20, [], False)
    assert estimate["cost"] == pytest.approx(json.loads(batch("--json").stdout)["cost"], rel=0.2)


def test_max_cost_holds_though_rows_cost_more_than_estimated(batch, served, configure, monkeypatch):
    write_lines(200)
    monkeypatch.setenv("OPENROUTER_API_KEY", served.key)
    # The server states 42 times this price.
    configure(f'backend = "openrouter"\n[openrouter]\nbase_url = "{served.url}"\nprice = 0.001')
    result = batch("--max-cost", 0.001, "--json")
    assert (result.exit_code, "--max-cost" in result.stderr) == (1, True)
    assert 0.00095 < json.loads(result.stdout)["cost"] <= 0.001
    batch()
    assert len(written()) == len(served.requests) == 200


def sent(served):
    return [request.json["state"] for request in served.requests]


def test_only_new_states_are_sent_after_rows_are_added_removed_or_sorted(batch, served):
    served.answer_with(lambda state, name, _: int(state[4:]) / 100 if name == "angry" else None)
    lines = write_lines(10)
    batch()
    served.requests.clear()
    lines = ["row 20", *lines[:2:-1], "row 20", "row 9"]
    Path("in.txt").write_text("\n".join(lines))
    assert "10 of 10 rows, 0 failed, 1 sent" in batch().stderr
    assert sent(served) == ["row 20"]
    assert [f"row {row['answers']['angry']['bool'] * 100:.0f}" for row in written()] == lines
    assert [row["usage"]["cost"] > 0 for row in written()] == [True] * 8 + [False] * 2


def test_several_columns_and_nested_fields_make_one_state(batch, served):
    Path("in.json").write_text('[{"id": 1, "Title": "Hi", "user": {"bio": "Me", "age": 1e999}}]')
    batch("--column", "title", "--column", "user.bio", file="in.json")
    batch("--column", "user", "--restart", file="in.json")
    assert sent(served) == [{"Title": "Hi", "user.bio": "Me"}, {"bio": "Me", "age": "1e999"}]


@pytest.mark.parametrize("out", ["out.csv", "out.jsonl", "out.json"])
def test_cells_go_out_as_they_came_in(batch, out):
    cells = ['"  indented"', "1e999", "0.10000000000000000000001", "12345678901234567890123"]
    Path("in.jsonl").write_text("".join(f'{{"a": {cell}, "b": "x"}}\n' for cell in cells))
    assert batch(file="in.jsonl", out=out).exit_code == 0
    assert all(cell in Path(out).read_text() for cell in cells)


def test_a_json_output_is_one_array_even_when_the_run_stops_early(batch, served):
    lines = write_lines(3)
    served.fail("402")
    batch("--concurrency", 1, out="out.json")
    assert json.loads(Path("out.json").read_text()) == []
    batch(out="out.json")
    assert [row["text"] for row in json.loads(Path("out.json").read_text())] == lines


@pytest.mark.parametrize("args", [[], ["-", "--out", "-"]])
def test_it_reads_standard_input_and_writes_standard_output(typesafe, served, args):
    command = ["batch", *args, "--ask", "So?", "--column", "body", "--json"]
    result = typesafe(*command, input="id,body\n1,a\n2,b\n")
    assert [json.loads(line)["id"] for line in result.stdout.splitlines()] == ["1", "2"]
    assert sorted(sent(served)) == ["a", "b"]
    result = typesafe(*command, "--out-format", "csv", input='{"body": "a"}')
    assert result.stdout.splitlines()[1] == '"a",0.5,"","jev-1.14.0",""'
    assert not list(Path().glob("*.progress"))


def test_a_limit_or_a_sample_is_part_of_the_whole_run(batch, served):
    lines = write_lines(100)
    batch("--limit", 3)
    assert [row["text"] for row in written()] == lines[:3]
    samples = []
    for size in (10, 10, 20):
        batch("--sample", size)
        samples.append([row["text"] for row in written()])
    assert samples[0] == samples[1] == sorted(samples[0], key=lines.index) != lines[:10]
    assert set(samples[0]) < set(samples[2])
    assert len(samples[2]) == 20
    batch()
    assert sorted(sent(served)) == sorted(lines)


def test_a_threshold_adds_a_decision_at_no_cost(batch, served):
    write_lines(2)
    scripts = {"row 0": (0.8, {"=x": 0.3, "b": 0.7}), "row 1": (0.79, {"=x": 0.1, "b": 0.9})}
    served.answer_with(lambda state, name, _: scripts[state][name == "team"])
    batch(out="out.csv")
    batch("--above", "angry=0.8", "--above", "team=0.9", out="out.csv")
    rows = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert [(row["angry.decision"], row["team.decision"]) for row in rows] == [
        ("yes", ""),
        ("no", "b"),
    ]
    assert len(served.requests) == 2
    assert "one of: angry, team" in batch("--above", "0.8").stderr
    assert "not a probability" in batch("--above", "team=80").stderr


@pytest.mark.skipif(os.name != "posix", reason="modes")
def test_a_private_input_gives_private_files(batch):
    write_lines(2)
    batch()
    os.chmod("in.txt", 0o600)
    os.chmod("out.jsonl", 0o644)
    Path("out.jsonl").write_text("edited")
    batch()
    batch(out="new.jsonl")
    modes = {path.name: path.stat().st_mode & 0o777 for path in Path().glob("*.jsonl*")}
    assert (len(modes), set(modes.values())) == (5, {0o600})


@pytest.mark.parametrize(
    ("file", "out", "flags"),
    [("tickets.csv", "stopped.csv", ["--column", "Body"]), ("lines.txt", "killed.jsonl", [])],
)
def test_a_half_done_batch_of_the_first_release_resumes(batch, served, file, out, flags):
    shutil.copytree(Path(__file__).parent / "v1-batch", ".", dirs_exist_ok=True)
    assert "other questions" in batch(*flags, file=file, out=out, questions=CALM).stderr
    assert batch(*flags, file=file, out=out).exit_code == 0
    assert sorted(state.strip() for state in sent(served)) == ["row 3", "row 4", "row 5"]
    text = Path(out).read_text()
    assert (text.count("0.25"), text.count("jev-1.14.0")) == (3, 6)
