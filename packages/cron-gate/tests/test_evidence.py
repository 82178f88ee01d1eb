"""`list`, `log`, shadow mode, `report` and `forget`."""

import json

import pytest

from cron_gate import GateError, _storage


@pytest.fixture
def shadow(gates, judge, queue):
    """Play runs in shadow mode, each a probability and whether the job finds work."""
    gates.define(
        "job", question="Work?", sources=[{"file": queue}], shadow=True, idle_pattern="^no work$"
    )
    gates.run("job", ["true"])

    def play(runs):
        for probability, useful in runs:
            judge.answer(useful=probability)
            assert gates.run("job", ["echo", "did it" if useful else "no work"]).decision.wake
        return gates.report("job")

    return play


def test_totals_outlive_the_logs_rotation(cli, gates, settled, queue, home, monkeypatch):
    monkeypatch.setattr(_storage, "LOG_BYTES", 1000)
    check = settled({"file": queue}, max_skips=4)
    for _ in range(49):
        check()
    assert sum(path.stat().st_size for path in home.glob("state/job/log.*")) < 2500
    row = cli("list").stdout.splitlines()[1].split()
    assert row[:5] == ["job", "10", "40", "80%", "unchanged"]
    assert [entry["tick"] for entry in json.loads(cli("log", "-n", 2, "--json").stdout)] == [49, 50]


def test_a_gate_that_only_fails_open_is_flagged_until_it_recovers(gates, queue):
    gates.define("job", sources=[{"file": "typo"}])
    for _ in range(3):
        gates.check("job")
    assert "only fails open: 3 ticks in a row" in gates.list()[0].flags[0]
    queue.rename("typo")
    gates.check("job")
    assert gates.list()[0].flags == ()


def test_a_source_that_always_wakes_is_flagged(cli, settled, queue):
    check = settled({"text": "steady"}, {"file": queue})
    for number in range(5):
        queue.write_text(str(number))
        check()
    flags = [line for line in cli("list").stdout.splitlines() if line.startswith("!")]
    assert len(flags) == 1
    assert f"{queue} always wakes it" in flags[0]


def test_one_broken_gate_does_not_hide_the_others(gates, queue):
    gates.define("bad", sources=[{"file": queue}]).path.write_text("[")
    gates.define("good", sources=[{"file": queue}])
    assert [(gate.gate, len(gate.flags)) for gate in gates.list()] == [("bad", 1), ("good", 0)]


@pytest.mark.posix
def test_shadow_mode_wakes_and_records_what_it_would_have_done(gates, shadow):
    shadow([(0.05, False)] * 5 + [(0.9, True)])
    decisions = [entry for entry in gates.log() if entry["event"] == "decided"][1:]
    assert [(entry["reason"], entry.get("shadowed")) for entry in decisions] == [
        *[("shadow", "judged_idle")] * 4,
        ("max_skips", None),
        ("judged_useful", None),
    ]


@pytest.mark.posix
def test_the_report_weighs_each_threshold_and_recommends_a_safe_one(cli, shadow):
    report = shadow([(0.01, False), (0.12, False), (0.35, False), (0.25, True)] * 10)
    rows = {row.threshold: (row.saved, row.missed) for row in report.thresholds}
    assert (report.idle, report.useful) == (30, 10)
    assert [rows[t] for t in (0.05, 0.15, 0.3)] == [(10, 0), (20, 0), (20, 10)]
    assert rows[0.7] == (24, 8)  # Every fifth tick runs in any case.
    assert report.recommended == 0.15
    text = cli("report", "job").stdout
    assert "#ooo#ooo#" in text
    assert "--skip-below 0.15" in text


@pytest.mark.posix
def test_the_report_says_when_the_data_is_thin_or_the_question_useless(shadow):
    assert "too thin" in shadow([(0.01, False), (0.01, True)] * 9).advice
    report = shadow([(0.01, False), (0.01, True)])
    assert report.recommended is None
    assert "Nothing here saves runs" in report.advice


@pytest.mark.posix
def test_runs_under_another_question_do_not_count(gates, shadow):
    shadow([(0.01, False)])
    gates.define("job", skip_below=0.1, shadow=False)
    assert gates.report("job").idle == 1
    gates.define("job", question="Anything else?")
    assert gates.report("job").idle == 0


@pytest.mark.posix
def test_a_keyless_gate_is_weighed_too_by_exit_status(cli, gates, queue):
    gates.define("job", sources=[{"file": queue}], shadow=True, idle_status=10)
    for status in (0, 10, 10, 0, 1):
        gates.run("job", ["sh", "-c", f"exit {status}"])
    report = json.loads(cli("report", "job", "--json").stdout)
    assert report["thresholds"] == [{"threshold": None, "saved": 2, "missed": 1}]
    assert "#oo!x" in cli("report", "job").stdout


def test_a_torn_or_foreign_line_in_the_log_costs_only_itself(cli, gates, settled, queue, home):
    check = settled({"file": queue})
    with (home / "state/job/log.jsonl").open("a") as log:
        log.write('{"event": "decided"}\r\n\n{"version": 1, "ti')
    check()
    assert len(gates.report("job").timeline) == len(gates.log("job")) == 2


def test_forget_drops_the_definition_and_the_counters(gates, settled, queue, home):
    settled({"changed": "."})
    gates.forget("job")
    assert list(home.glob("*/*")) == []
    with pytest.raises(GateError, match="no gate"):
        gates.forget("job")


@pytest.mark.parametrize(
    "command",
    "define check run list show log report done failed forget install uninstall mcp".split(),  # noqa: SIM905
)
def test_every_command_has_an_example_and_a_version(cli, command):
    assert "Example:" in cli(command, "--help").stdout
    assert cli(command, "--version").stdout.startswith("cron-gate 0.")
