"""The policy alone: no file is read and no judge is asked."""

from pathlib import Path

import pytest

from cron_gate import Decision, Reason
from cron_gate._definition import Definition
from cron_gate._storage.state import Baseline, Moment, State
from cron_gate._tick.rules import Facts, decide, needs_judge

RAN = Baseline("same", 1000, {})
ASKS = {"question": "Work?"}
FAILING = {"owed": -1, "attempt": RAN, "failures_in_a_row": 3}


@pytest.mark.parametrize(
    ("settings", "state", "facts", "answer", "reason"),
    [
        ({}, {}, {}, None, "unchanged"),
        ({}, {}, {"changed": True}, None, "changed"),
        ({}, {"baseline": None}, {}, None, "first_run"),
        ({"digest": "other"}, {}, {}, None, "definition_changed"),
        ({}, {"last_tick": Moment(9000)}, {}, None, "clock_jumped"),
        ({}, {"skips_in_a_row": 4}, {}, None, "max_skips"),
        ({}, {"skips_in_a_row": 4}, {"changed": True}, None, "changed"),
        ({"max_age": 1000}, {}, {}, None, "max_age"),
        ({"shadow": True}, {}, {}, None, "shadow"),
        (ASKS, {}, {"changed": True}, "judged_idle", "judged_idle"),
        (ASKS, {}, {}, "judged_useful", "judged_useful"),
        (ASKS, {}, {}, "deadline", "deadline"),
        (ASKS, {}, {"pending": True}, None, "pending"),
        (ASKS, {}, {"due": True}, None, "due"),
        (ASKS, {"owed": 7}, {}, None, "owed"),
        (ASKS, {"skips_in_a_row": 4}, {}, None, "max_skips"),
        (ASKS | {"shadow": True}, {"skips_in_a_row": 4}, {}, "judged_idle", "max_skips"),
        ({}, FAILING | {"failures_in_a_row": 2}, {}, None, "owed"),
        (ASKS, FAILING, {"changed": True, "pending": True}, None, "backing_off"),
        ({"max_age": 1000}, FAILING, {}, None, "backing_off"),
        ({}, FAILING | {"skips_in_a_row": 1}, {}, None, "owed"),
        ({}, FAILING, {"new_since_failure": True}, None, "owed"),
        ({"digest": "other"}, FAILING, {}, None, "owed"),
        ({"max_skips": 0}, FAILING, {}, None, "owed"),
        ({"shadow": True}, FAILING, {}, None, "shadow"),
        ({}, FAILING | {"failures_in_a_row": 999, "skips_in_a_row": 3}, {}, None, "backing_off"),
        ({}, FAILING | {"failures_in_a_row": 999, "skips_in_a_row": 4}, {}, None, "owed"),
    ],
)
def test_the_decision(settings, state, facts, answer, reason):
    gate = Definition("job", Path(), "same", ())._replace(**settings)
    given = gate, State(RAN)._replace(**state), Facts(Moment(2000), **facts)
    assert needs_judge(*given) == bool(answer)
    assert decide(*given, answer and Decision("job", Reason(answer))).reason == reason


def test_the_docs_put_each_reason_in_its_group():
    page = (Path(__file__).parents[1] / "docs/decisions.md").read_text("utf-8")
    rests, wakes, faults = page.split("| Reason | Meaning |")[1:]
    for reason in Reason:
        table = faults if reason.fails_open else wakes if reason.wakes else rests
        assert f"| `{reason}` |" in table
