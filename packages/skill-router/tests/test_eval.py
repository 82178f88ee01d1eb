import json
import shutil

import pytest

from skill_router import Router
from skill_router._models import Candidate, Request

ROWS = [
    ("merge these two PDF files", "pdf-tools"),
    ("turn this screen recording into a GIF", "spreadsheet"),
    ("zzqq", "release-notes"),
    ("tell me a joke, about penguins", None),
    ("split the PDF file into pages", None),
]
CSV = "text,gold\n" + "".join(f'"{text}",{gold or ""}\n' for text, gold in ROWS)


@pytest.fixture
def evaluate(cli, skills, write, home):
    def evaluate(content, *options, name="rows.csv", status=0):
        return cli("eval", write(home / name, content), *options, status=status)

    return evaluate


def counts(report):
    return [(report[m]["rows"], report[m]["of"]) for m in ("top1", "right", "wrong", "needless")]


def test_it_counts_each_measure_and_lists_the_misses(evaluate):
    report = evaluate(CSV, "--json")
    assert counts(report) == [(1, 3), (1, 3), (1, 3), (1, 2)]
    misses = [(miss["line"], miss["miss"]) for miss in report["misses"]]
    assert misses == [(3, "wrong"), (6, "needless"), (4, "silent")]
    assert report["confused"] == [{"gold": "spreadsheet", "first": "video-clips", "rows": 1}]
    (now,) = [step for step in report["sweep"] if step["value"] == 0.5]
    assert now["right"] == report["right"]["share"]
    assert "0.06 to 0.79" in evaluate(CSV)


def test_a_short_list_is_right_if_it_holds_the_skill(evaluate, monkeypatch):
    ranked = (Candidate("spreadsheet", 0.35), Candidate("pdf-tools", 0.3))
    monkeypatch.setattr(Router, "rank", lambda self, texts: ((Request(t), ranked) for t in texts))
    report = evaluate("text,gold\na,pdf-tools\nb,spreadsheet\nc,video-clips\nd,\n", "--json")
    assert counts(report) == [(1, 3), (2, 3), (1, 3), (1, 1)]
    assert report["names"] == 2
    assert report["misses"][0]["named"] == ["spreadsheet", "pdf-tools"]
    assert (report["sweep"][-1]["right"], report["sweep"][-1]["names"]) == (0, None)


@pytest.mark.parametrize(
    "text",
    [
        "don't use pdf-tools to merge these PDF files",
        "sum up this week, and use release-notes",
        "<ide_opened_file>budget.xlsx</ide_opened_file> merge these two PDF files",
        "/pdf-tools merge these",
    ],
)
def test_a_row_is_routed_as_a_turn_would_be(evaluate, cli, text):
    report = evaluate(json.dumps({"text": text, "gold": "video-clips"}), "--json", name="a.jsonl")
    assert report["misses"][0]["named"] == cli("suggest", text, "--json")["skills"]


def test_it_warns_of_rows_that_were_taught(evaluate, cli, write, home):
    assert "taught" not in evaluate(CSV)
    cli("teach", "--from", write(home / "a.csv", "text,gold\nMerge these two pdf files!,pdf-tools"))
    assert "was taught 1 of these 5 prompts (see line 2)" in evaluate(CSV)
    assert evaluate(CSV, "--json")["taught"] == [2]


def test_either_twin_may_be_the_gold_skill(evaluate, skills):
    shutil.copytree(skills / "pdf-tools", skills / "pdf-tools-copy")
    content = "text,gold\nmerge these two PDF files,pdf-tools-copy\n"
    assert counts(evaluate(content, "--json", "--host", "claude"))[1] == (1, 1)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rows.jsonl", "\n".join(json.dumps({"text": t, "gold": g}) for t, g in ROWS)),
        ("rows.txt", "\n\n".join(json.dumps({"Text": t, "GOLD": g or ""}) for t, g in ROWS)),
        ("ROWS.CSV", "\ufeff" + CSV.replace("\n", "\r\n").replace("pdf-tools", " PDF-Tools ")),
        ("rows.csv", "Our prompts\n\n" + CSV.replace("text,gold", "Text;Gold").replace('",', '";')),
        ("rows.tsv", "gold\ttext\n" + "".join(f"{g}\t{t}\n\t\n" for t, g in ROWS)),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_figures(evaluate, name, content):
    assert counts(evaluate(content, "--json", name=name)) == counts(evaluate(CSV, "--json"))


def test_also_names_skills_that_are_as_right(evaluate):
    content = "text,gold,also\nmerge these two PDF files,spreadsheet,video-clips; pdf-tools\n"
    assert counts(evaluate(content, "--json"))[1] == (1, 1)


def test_a_row_whose_skill_is_not_in_the_roster_is_left_out_and_named(evaluate):
    report = evaluate(CSV + "prune the roses,gardn\n", "--json")
    assert report["left_out"] == [{"line": 7, "why": "gardn is not in the roster"}]
    assert report["rows"] == 5


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("rows.csv", "", "has no rows"),
        ("rows.csv", "text,skill\nhello,\n", 'a column "gold", and has: text, skill'),
        ("rows.csv", "prompt,gold\nhello,\n", 'needs a column "text"'),
        ("rows.csv", "text,gold\nhello,nobody\n", "no row names a skill"),
        ("rows.jsonl", '{"text": "a", "gold": 3}', '"gold"'),
        ("rows.jsonl", '{"text": "a", "gold": null, "also": 3}', '"also"'),
    ],
)
def test_a_bad_file_gets_its_cause(evaluate, name, content, message):
    assert message in evaluate(content, name=name, status=1)


def test_the_judge_is_sent_nothing_unless_asked_for(evaluate, judge):
    evaluate(CSV)
    assert judge.requests == []


def test_a_sweep_puts_each_row_to_the_judge_once(evaluate, judge):
    report = evaluate(CSV, "--judge", "--json")
    assert {step["setting"] for step in report["sweep"]} == {"gate", "fits"}
    assert (report["by"], len(judge.requests)) == ("judge", 2 * len(ROWS))


def test_with_no_judge_it_says_so(evaluate):
    assert "TYPESAFE_API_KEY" in evaluate(CSV, "--judge", status=1)


def test_a_failing_judge_is_not_scored_as_silence(evaluate, judge):
    judge.fail("401", times=None)
    assert "5 of 5 rows were not measured" in evaluate(CSV, "--judge", status=1)
    assert len(judge.requests) == 3
