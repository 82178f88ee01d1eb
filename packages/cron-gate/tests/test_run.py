import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.posix

WAIT = "echo started; read line"  # It ends when its input does.


@pytest.fixture(autouse=True)
def job(gates, queue):
    gates.define("job", sources=[{"file": queue}])


@pytest.fixture
def running(start):
    def run(script=WAIT):
        process = start("run", "job", "--force", "--", "sh", "-c", script, stdin=-1)
        assert process.stdout.readline() == "started\n"
        return process

    return run


def reason(gates, script="true"):
    return gates.run("job", ["sh", "-c", script]).decision.reason


def test_a_skip_is_silent_and_force_overrides_it(cli):
    cli("run", "job", "--", "true")
    done = cli("run", "job", "--", "echo", "ran")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert cli("run", "job", "--force", "--", "echo", "ran").stdout == "ran\n"


def test_the_job_learns_why_it_runs(cli, gates, queue):
    reason(gates)
    queue.write_text("approved")
    script = "echo $CRON_GATE_NAME $CRON_GATE_REASON $CRON_GATE_CHANGED"
    assert cli("run", "job", "--", "sh", "-c", script).stdout == f"job changed {queue}\n"


@pytest.mark.parametrize("words", [["absent"], ["job", "--froce"], ["../job"], []])
def test_a_mistake_runs_the_job_and_says_so(cli, words):
    done = cli("run", *words, "--", "echo", "ran")
    assert (done.returncode, done.stdout) == (0, "ran\n")
    assert "wake" in done.stderr


def test_with_no_job_there_is_only_a_usage_error(cli):
    done = cli("run", "job", "echo", "ran")
    assert (done.returncode, "must follow --" in done.stderr) == (2, True)


def test_a_job_that_cannot_start_stays_owed(cli, gates):
    done = cli("run", "job", "--", "./absent")
    assert done.returncode == 127
    assert "can't start ./absent" in done.stderr
    assert reason(gates) == "owed"


def test_only_success_clears_a_debt_whatever_the_judge_says(gates, judge):
    gates.define("job", question="Is there work?")
    reasons = [reason(gates, script) for script in ("false", "kill -9 $$", "true", "true")]
    assert reasons == ["first_run", "owed", "owed", "judged_idle"]


def test_an_edit_made_during_a_run_is_seen_next_time(gates):
    reason(gates, "echo approved >> queue.md")
    assert [reason(gates), reason(gates)] == ["changed", "unchanged"]


@pytest.mark.parametrize("kind", ["file", "changed"])
@pytest.mark.parametrize("script", [": > todo", "rm todo"])
def test_a_request_that_is_put_in_again_after_the_job_took_it_wakes(gates, kind, script):
    gates.define("job", sources=[{kind: "todo" if kind == "file" else "."}], clear=["file"])
    Path("todo").write_text("go")
    reason(gates, script)
    Path("todo").write_text("go")
    assert [reason(gates), reason(gates)] == ["changed", "unchanged"]


def test_the_jobs_own_writes_are_not_changes(gates):
    gates.define("job", sources=[{"file": "log", "written_by_job": True}, {"changed": "."}])
    reason(gates, "echo ran >> log")
    assert reason(gates) == "unchanged"
    Path("log").write_text("a person's note")
    assert reason(gates) == "changed"


def test_a_job_that_reports_its_own_failure_stays_owed(gates):
    reason(gates, f"'{sys.executable}' -m cron_gate failed job")
    assert reason(gates) == "owed"


def test_the_idle_status_is_a_success(gates):
    gates.define("job", idle_status=10)
    assert gates.run("job", ["sh", "-c", "exit 10"]).status == 10
    assert reason(gates) == "unchanged"


def test_a_check_during_a_run_wakes_and_leaves_its_debt(gates, running):
    process = running()
    assert gates.check("job").reason == "owed"
    process.terminate()
    process.wait()
    assert reason(gates) == "owed"


def test_fifty_runs_at_once_start_one_job(gates, start):
    gates.define("job", max_skips=100, timeout=120)
    reason(gates, "false")
    ticks = [start("run", "job", "--", "sh", "-c", "echo ran >> runs") for _ in range(50)]
    assert [tick.wait() for tick in ticks] == [0] * 50
    assert Path("runs").read_text() == "ran\n"
    assert gates.list()[0].ticks == 51


def test_kill_9_at_any_point_leaves_the_state_whole_and_loses_no_edit(gates, start, queue):
    job = ["cp", "queue.md", "seen"]
    gates.run("job", job)
    began = time.monotonic()
    start("run", "job", "--force", "--", *job).wait()
    whole = time.monotonic() - began
    for step in range(20):
        queue.write_text(f"edit {step}")
        process = start("run", "job", "--", *job)
        time.sleep(whole * (0.4 + step / 25))
        process.kill()
        process.communicate()
        assert gates.run("job", job).decision.reason in ("changed", "owed", "unchanged")
        assert Path("seen").read_text() == f"edit {step}"
