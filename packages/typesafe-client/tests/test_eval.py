import csv
import json
import random
import re
from pathlib import Path

import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

TEAMS = ["billing", "tech_support", "other"]
LEVELS = ["can wait", "this week", "today"]
QUESTIONS = json.dumps(
    {
        "spam": {"type": "bool", "instructions": "Spam?"},
        "team": {"type": "choice", "instructions": "Team?", "criteria": dict.fromkeys(TEAMS)},
        "urgency": {"type": "score", "instructions": "When?", "criteria": LEVELS},
    }
)


@pytest.fixture
def evaluate(typesafe, served):
    def run(*args, file="in.csv"):
        return typesafe("eval", file, "--questions", QUESTIONS, *args)

    return run


def write(header, rows):
    with open("in.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])


def figures(result, name):
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)["questions"][name]


@pytest.fixture
def tickets(served):
    """A labelled file, and a judge that is right about as often as it says."""
    chance, rows = random.Random(3), []
    for n in range(400):
        spam, sure = chance.randint(1, 99) / 100, chance.choice([0.4, 0.5, 0.64, 0.98, 0.98])
        team = chance.choice(TEAMS)
        label = team if chance.random() < sure else TEAMS[TEAMS.index(team) - 1]
        rows.append((f"ticket {n}", spam, chance.random() < spam, team, sure, label))

    def answer(state, name, _):
        _, spam, _, team, sure, _ = rows[int(state.split()[1])]
        return spam if name == "spam" else dict.fromkeys(TEAMS, (1 - sure) / 2) | {team: sure}

    served.answer_with(answer)
    write(["body", "is spam", "queue"], [(row[0], row[2], row[5]) for row in rows])
    return rows


LABELS = ["--label", "spam=is spam", "--label", "team=Queue", "--concurrency", 4]


def test_the_figures_agree_with_scikit_learns(evaluate, tickets):
    result = evaluate(*LABELS, "--json")
    _, p_spam, is_spam, team, p_team, label = zip(*tickets, strict=True)
    is_right = [ours == theirs for ours, theirs in zip(team, label, strict=True)]
    words = ["no", "yes"]
    cases = {
        "spam": ([words[y] for y in is_spam], [words[p >= 0.5] for p in p_spam], is_spam, p_spam),
        "team": (label, team, is_right, p_team),
    }
    for name, (labels, predicted, truth, probabilities) in cases.items():
        ours, names = figures(result, name), sorted(set(labels))
        assert ours["accuracy"] == pytest.approx(metrics.accuracy_score(labels, predicted))
        matrix = metrics.confusion_matrix(labels, predicted, labels=names)
        assert {(c["label"], c["predicted"]): c["rows"] for c in ours["confusions"]} == {
            (a, b): matrix[i, j]
            for i, a in enumerate(names)
            for j, b in enumerate(names)
            if i != j and matrix[i, j]
        }
        brier = metrics.brier_score_loss(truth, probabilities)
        assert ours["calibration"]["brier_score"] == pytest.approx(brier)
        observed, means = calibration_curve(truth, probabilities, n_bins=10)
        bins = ours["calibration"]["bins"]
        assert [each["observed"] for each in bins] == pytest.approx(list(observed))
        assert [each["mean"] for each in bins] == pytest.approx(list(means))
        for cut in filter(lambda cut: cut["rows"], ours["thresholds"]):
            accepted = [p >= cut["threshold"] for p in probabilities]
            assert cut["precision"] == pytest.approx(metrics.precision_score(truth, accepted))
            assert cut["recall"] == pytest.approx(metrics.recall_score(truth, accepted))
            assert cut["coverage"] == sum(accepted) / len(accepted)


def test_it_recommends_a_threshold_or_says_why_not_and_pays_only_once(evaluate, tickets, served):
    result = evaluate(*LABELS, "--precision", 0.9)
    assert "Recommended threshold for 90% precision: --above team=0.98" in result.stdout
    assert "rows that did not choose it" in result.stdout
    assert "█" in result.stdout
    thin = evaluate(*LABELS, "--precision", 0.9, "--sample", 30, "--json")
    advice = figures(thin, "team")["recommendation"]
    assert (advice["finding"], advice["threshold"]) == ("too_thin", None)
    assert advice["tuning_rows"] + advice["held_out_rows"] == 30
    assert "too thin" in evaluate(*LABELS, "--precision", 0.9, "--limit", 30).stdout
    assert sorted(r.json["state"] for r in served.requests) == sorted(row[0] for row in tickets)


def test_copies_of_a_row_are_no_evidence_for_a_threshold(evaluate, served):
    served.answer(spam=0.99)
    write(["body", "spam"], [(f"win {n % 4}", "yes") for n in range(400)])
    advice = figures(evaluate("--precision", 0.9, "--json"), "spam")["recommendation"]
    assert (advice["finding"], len(served.requests)) == ("too_thin", 4)


@pytest.mark.parametrize(
    ("name", "answer", "right", "wrong"),
    [
        ("spam", 0.9, ["Yes", " y ", "TRUE", "1", "1.0", "Spam", "x"], ["No.", "0", "not spam"]),
        ("team", "tech_support", ["Tech Support", "TECH-SUPPORT ", "tech_support"], ["Billing"]),
        ("urgency", 2, ["Today", "2", "2.0"], ["0", "Can wait"]),
        ("urgency", 2, ["today", "3"], ["1", "2"]),
    ],
)
def test_labels_are_read_as_people_type_them(evaluate, served, name, answer, right, wrong):
    served.answer(**{name: answer})
    labels = [*right, *wrong, "", "N/A", "?"]
    write(["body", name.title()], [(f"row {n}", label) for n, label in enumerate(labels)])
    ours = figures(evaluate("--json"), name)
    assert ours["rows"] == len(served.requests) == len(right + wrong)
    assert ours["accuracy"] == len(right) / len(right + wrong)
    assert {tuple(request.json["questions"]) for request in served.requests} == {(name,)}


@pytest.mark.parametrize(
    ("row", "flags", "cause"),
    [
        ({"body": "a", "spam": "maybe"}, [], "'maybe' on line 1.*yes, no"),
        ({"body": "a", "urgency": 1}, [], "count from 0 or from 1"),
        ({"body": "a", "spam": None}, [], "no row of in.jsonl has a label"),
        ({"body": "a", "gold": "yes"}, [], "--label QUESTION=COLUMN"),
        ({"body": "a", "gold": "yes"}, ["--label", "spam=glod"], "no column 'glod'"),
        ({"body": "a", "gold": "yes"}, ["--label", "ham=gold"], "one of: spam, team, urgency"),
        ({"body": "a", "note": "spam", "spam": True}, [], "--column; there are: body, note"),
        ({"body": "a", "spam": True}, ["--column", "body", "--column", "SPAM"], "never sent"),
        ({"a": {"b": "c", "d": 1}}, ["--column", "A", "--label", "spam=a.d"], "never sent"),
    ],
)
def test_a_doubt_about_the_labels_stops_it_before_anything_is_sent(
    evaluate, served, row, flags, cause
):
    Path("in.jsonl").write_text(json.dumps(row))
    result = evaluate(*flags, file="in.jsonl")
    assert re.search(cause, result.stderr)
    assert (result.exit_code > 0, served.requests) == (True, [])


def test_rows_that_fail_are_left_out_and_said_to_be(evaluate, served):
    served.answer_with(lambda state, *_: 7 if state == "b" else 0.9)
    write(["body", "spam"], [("a", "yes"), ("b", "no"), ("", "no")])
    result = evaluate()
    assert result.exit_code == 1
    assert "accuracy 100.0% (20.7-100.0%) on 1 rows" in result.stdout
    assert "1 failed, such as line 3" in result.stderr


def test_a_models_bare_word_counts_for_accuracy_alone(evaluate, served, monkeypatch):
    monkeypatch.setenv("TYPESAFE_CHAT_API_KEY", served.key)
    served.chat_with(lambda prompt: "Yes")
    write(["body", "spam"], [("a", "yes"), ("b", "no")])
    flags = ["--backend", "chat", "--base-url", served.url, "--model", "m", "--json"]
    ours = figures(evaluate(*flags), "spam")
    assert (ours["accuracy"], ours["calibration"], ours["thresholds"]) == (0.5, None, [])


def test_a_chat_model_on_this_machine_is_sent_two_rows_at_a_time(evaluate, served, monkeypatch):
    monkeypatch.setenv("TYPESAFE_CHAT_API_KEY", served.key)
    served.latency = 0.02
    write(["body", "spam"], [(f"row {n}", "yes") for n in range(10)])
    assert evaluate("--backend", "chat", "--base-url", served.url, "--model", "m").exit_code == 0
    assert len({request.port for request in served.requests}) <= 2
