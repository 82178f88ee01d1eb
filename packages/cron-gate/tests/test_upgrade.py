"""What cron-gate 0.1.0 stored opens whole. It wrote `fixtures/version-1/state` itself."""

import json
import shutil
import time
from pathlib import Path

import pytest

from cron_gate._storage.state import Moment


@pytest.fixture(autouse=True)
def work(home, clock, monkeypatch):
    shutil.copytree(Path(__file__).parent / "fixtures/version-1", home)
    saved = json.loads((home / "state/judged/state.json").read_bytes())
    clock.skew = saved["state"]["last_tick"]["time"] + 60 - time.time()
    monkeypatch.setattr(Moment, "now", lambda: Moment(time.time()))  # as after a reboot
    return home / "work"


@pytest.mark.posix
def test_counters_debts_and_logs_are_kept(gates):
    rows = {s.gate: (s.runs, s.skips, s.failures, s.owed) for s in gates.list()}
    assert rows == {
        "checked": (1, 0, 0, False),
        "judged": (2, 0, 0, False),
        "keyless": (1, 2, 0, False),
        "owed": (7, 0, 6, True),
    }
    assert len(gates.log(last=99)) == 23
    assert [point.outcome for point in gates.report("judged").timeline] == ["useful", "idle"]
    assert all(point.shadow for point in gates.report("judged").timeline)
    assert gates.run("owed", ["true"]).decision.reason == "owed"
    assert gates.check("owed").reason == "unchanged"


def test_an_unchanged_gate_still_skips_and_then_knows_what_is_new(gates, work):
    assert gates.check("keyless").reason == "unchanged"
    (work / "status.json").write_text('{"a": {"at": 1000}, "b": 1}')
    assert gates.check("keyless").reason == "unchanged"
    (work / "queue.md").write_text("waiting for approval\napproved\n")
    assert gates.check("keyless").new == f"=== {work / 'queue.md'}\napproved"


@pytest.mark.parametrize("name", ["queue.md", "status.json", "app.log", "src/m.py"])
def test_an_edit_from_before_the_upgrade_wakes(gates, work, name):
    (work / name).write_text("[]")
    assert gates.check("keyless").changed == (str(work / name),)


def test_a_judged_gate_is_asked_as_before(gates, judge):
    assert gates.check("judged").shadowed == "judged_idle"


@pytest.mark.parametrize(("word", "reason"), [("done", "unchanged"), ("failed", "owed")])
def test_a_wake_that_check_gave_can_still_be_settled(gates, work, word, reason):
    (work / "queue.md").write_text("the job wrote this")
    getattr(gates, word)("checked")
    assert gates.check("checked").reason == reason
