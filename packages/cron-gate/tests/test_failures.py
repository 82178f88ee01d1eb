"""A job that keeps failing, and the time that skips save."""

import json
import sys
from pathlib import Path

import pytest


@pytest.fixture(params=["run", "check"])
def tick(request, gates):
    """One tick whose job, if it starts, appends to `notes` and fails unless told to work."""

    def tick(works=False, **options):
        if request.param == "run":
            script = f"echo tried >> notes; exit {int(not works)}"
            return gates.run("job", ["sh", "-c", script], **options).decision
        if decision := gates.check("job", **options):
            with open("notes", "a") as notes:
                notes.write("tried\n")
            (gates.done if works else gates.failed)("job")
        return decision

    Path("notes").touch()
    return tick


@pytest.fixture
def job(gates, queue):
    gates.define("job", sources=[{"file": queue}, {"log": "notes", "written_by_job": True}])


def pattern(decisions):
    return "".join("x" if decision else "." for decision in decisions)


@pytest.mark.posix
@pytest.mark.usefixtures("job")
def test_retries_back_off_up_to_the_cap_and_the_run_stays_owed(gates, tick):
    assert pattern(tick() for _ in range(23)) == "xxx.x..x....x....x....x"
    (status,) = gates.list()
    assert (status.owed, status.failures, status.failures_in_a_row) == (True, 8, 8)
    (flag,) = status.flags
    assert "failed 8 times in a row" in flag
    assert pattern(tick(works=True) for _ in range(6)) == "....x."
    assert (gates.list()[0].flags, gates.list()[0].failures_in_a_row) == ((), 0)
    gates.failed("job")  # The first of a new streak.
    assert pattern(tick() for _ in range(3)) == "xx."


@pytest.mark.posix
@pytest.mark.usefixtures("job")
def test_a_new_change_a_new_definition_or_force_runs_at_once(gates, tick, queue):
    assert pattern(tick() for _ in range(3)) == "xxx"
    queue.write_text("new work")
    assert pattern([tick(), tick(), tick(force=True), tick()]) == "x.x."
    gates.define("job", max_skips=9)
    assert tick().reason == "owed"


@pytest.mark.posix
def test_a_stuck_queue_backs_off_until_more_comes_in(gates, tick):
    Path("inbox/first").mkdir(parents=True)
    gates.define("job", sources=[{"pending": "inbox"}])
    assert pattern(tick() for _ in range(6)) == "xxx.x."
    Path("inbox/second").touch()
    assert tick()


@pytest.mark.posix
@pytest.mark.parametrize(
    ("settings", "script", "status", "cause"),
    [
        ({}, "exit 9", 9, "status 9"),
        ({"failure_pattern": "^Invalid API key"}, "echo Invalid API key >&2", 0, "failure_pattern"),
        ({"failure_pattern": "^API"}, r"printf '\033[31mAPI Error'", 0, "failure_pattern"),
        ({"job_timeout": "0.1s"}, "sleep 60", 124, "job_timeout"),
        ({}, "kill -9 $$", 137, "status 137"),
    ],
)
def test_list_names_the_true_cause(gates, queue, settings, script, status, cause):
    gates.define("job", sources=[{"file": queue}], **settings)
    assert [gates.run("job", ["sh", "-c", script]).status for _ in range(3)] == [status] * 3
    assert cause in gates.list()[0].flags[0]
    assert gates.check("job").reason == "backing_off"


@pytest.mark.posix
def test_a_job_that_was_told_to_stop_is_tried_again_at_once(gates, queue):
    gates.define("job", sources=[{"file": queue}])
    assert all(gates.run("job", ["sh", "-c", "kill $$"]).decision for _ in range(5))


@pytest.fixture
def timed(gates, queue, clock):
    """24 ticks with nothing to do, whose forced runs take a minute each."""
    gates.define("job", sources=[{"file": queue}])
    for _ in range(24):
        if decision := gates.check("job"):
            clock.skew += 60 if decision.reason == "max_skips" else 900
            gates.done("job")


@pytest.mark.usefixtures("timed")
def test_the_time_saved_comes_from_the_idle_runs_alone(cli, gates):
    assert gates.list()[0].seconds_saved == pytest.approx(19 * 60, rel=0.05)
    assert cli("list").stdout.split()[-1] == "min"


@pytest.mark.usefixtures("timed")
def test_the_report_shows_what_another_cap_would_save(cli):
    caps = json.loads(cli("report", "job", "--json").stdout)["caps"]
    rows = [(cap["max_skips"], cap["runs"], round(cap["seconds_saved"] / 60)) for cap in caps]
    assert rows == [(4, 4, 0), (11, 1, 3), (23, 0, 4), (95, 0, 4)]
    assert "Time saved so far" in cli("report", "job").stdout


def test_a_forced_run_that_found_work_is_no_idle_run(gates, queue):
    gates.define("job", sources=[{"file": queue}], max_skips=1, idle_pattern="no work")
    for _ in range(3):
        gates.run("job", [sys.executable, "-c", "print('did it')"])
    report = gates.report("job")
    assert (report.seconds_saved, report.caps[1].delayed) == (None, 1)
