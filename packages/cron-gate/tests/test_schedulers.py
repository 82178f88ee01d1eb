"""What `install` prints, run as each scheduler would run it."""

import json
import os
import re
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from cron_gate import GateError, _schedulers

SCRIPTS = os.path.dirname(sys.executable)
AWKWARD = ["100%", "\\%", "a\\\\b", "it's", '"$HOME"', "`id`", "${{ x }}", ";", "", "é", "<name>"]
ECHO = [sys.executable, "-c", "import sys, json; print(json.dumps(sys.argv[1:]))", *AWKWARD]


@pytest.fixture(autouse=True)
def job(gates, queue):
    gates.define("job", sources=[{"file": queue}])


def by_cron(line):
    command = line.split(maxsplit=5)[5]
    assert not re.search(r"(?<!\\)%", command)
    return ["/bin/sh", "-c", re.sub(r"\\([%\\])", r"\1", command)]


def by_systemd(unit):
    line = re.search(r"^ExecStart=(.*)", unit, re.MULTILINE)[1]
    assert not re.search("[%$]", line.replace("%%", "").replace("$$", ""))
    return shlex.split(line.replace("%%", "%").replace("$$", "$"))


@pytest.fixture(params=["cron", "systemd"])
def scheduled(request, gates):
    def tick(command):
        text = gates.install("job", request.param, command).text
        words = {"cron": by_cron, "systemd": by_systemd}[request.param](text)
        done = subprocess.run(words, env={"PATH": "/usr/bin:/bin"}, capture_output=True, text=True)
        return done.returncode, done.stdout

    return tick


def test_the_job_gets_its_words_and_then_is_skipped(scheduled):
    assert json.loads(scheduled(ECHO)[1]) == AWKWARD
    assert scheduled(ECHO) == (0, "")


def test_a_failed_job_runs_once_and_rearms_the_gate(scheduled):
    assert scheduled(["sh", "-c", "echo ran; exit 1"]) == (1, "ran\n")
    assert scheduled(["echo", "again"]) == (0, "again\n")


CRASHES = [["/absent"], ["sh", "-c", "exit 1"], ["sh", "-c", "kill -9 $$"]]


@pytest.mark.parametrize("program", CRASHES)
def test_a_crashed_gate_runs_the_job(scheduled, monkeypatch, program):
    monkeypatch.setattr(_schedulers, "_program", lambda: program)
    assert scheduled(["sh", "-c", "echo ran; exit 4"]) == (4, "ran\n")


@pytest.mark.parametrize(
    ("scheduler", "command", "schedule", "message"),
    [
        ("cron", ["echo", "a\nb"], None, "line break"),
        ("cron", ["echo", "x" * 1000], None, "too long"),
        ("cron", ["true"], "hourly", "five fields"),
        ("systemd", ["true"], "*/15 * * * *", "OnCalendar"),
        ("hermes", ["true"], None, "give no command"),
        ("at", ["true"], None, "not a scheduler"),
    ],
)
def test_what_a_scheduler_cannot_take_is_refused(gates, scheduler, command, schedule, message):
    with pytest.raises(GateError, match=message):
        gates.install("job", scheduler, command, schedule=schedule)


def test_a_key_only_in_this_shell_is_warned_of_and_never_printed(cli, gates, judge):
    gates.define("job", question="Work?")
    done = cli("install", "job", "--for", "cron", "--", "true")
    assert len(done.stdout.splitlines()) == 1
    assert "only in this shell's TYPESAFE_API_KEY" in done.stderr
    assert judge.key not in done.stdout + done.stderr


@pytest.fixture
def workflow(gates, tmp_path):
    """Run the steps that have a script, and return the job's output, or None if it is skipped."""

    def expand(text):
        values = {
            "runner.temp": tmp_path / "runner",
            "github.workspace": Path.cwd(),
            "'${{'": "${{",
        }
        return re.sub(r"\$\{\{ (\S+) }}", lambda match: str(values[match[1]]), text)

    def tick(command, path=SCRIPTS):
        _, gate, job, failed, _ = yaml.safe_load(gates.install("job", "github", command).text)
        output = tmp_path / "output"
        output.write_text("")

        def run(step):
            env = {name: expand(value) for name, value in step.get("env", {}).items()}
            env |= {"PATH": f"{path}:/usr/bin:/bin", "GITHUB_OUTPUT": str(output)}
            script = ["bash", "-eo", "pipefail", "-c", expand(step["run"])]
            return subprocess.run(script, env=env, capture_output=True, text=True)

        run(gate)
        if output.read_text() == "wake=false\n":
            return None
        if (done := run(job)).returncode:
            run(failed)
        return done.stdout

    return tick


def test_github_steps_wake_skip_and_rearm(gates, workflow, queue):
    gates.define("job", sources=[{"text": "${{ secrets.X }} \u2028 <command>\nmore"}])
    assert json.loads(workflow(ECHO)) == AWKWARD
    assert workflow(ECHO) is None
    assert workflow(["echo", "no gate"], path="/absent") == "no gate\n"
    queue.write_text("approved")
    assert workflow(["false"]) == ""
    assert workflow(["echo", "again"]) == "again\n"


@pytest.fixture
def hermes(gates):
    def tick(**job):
        script = gates.install("job", "hermes").written
        jobs = [{"id": "1", "script": script.name, **job}, {"last_status": "error"}]
        (script.parents[1] / "cron").mkdir(exist_ok=True)
        (script.parents[1] / "cron/jobs.json").write_text(json.dumps({"jobs": jobs}))
        output = subprocess.check_output([sys.executable, script], env={})
        return json.loads(output.splitlines()[-1])["wakeAgent"]

    return tick


def test_the_hermes_script_wakes_skips_and_rearms(hermes):
    assert [hermes(), hermes(last_status="ok")] == [True, False]
    assert hermes(last_status="error")
    assert hermes(last_status="ok", last_delivery_error="the platform is down")
    assert not hermes(last_status="ok")


def test_a_hermes_that_was_killed_rearms_the_gate(hermes):
    hermes()
    with closing(sqlite3.connect(Path(os.environ["HERMES_HOME"], "cron/executions.db"))) as ledger:
        ledger.execute("CREATE TABLE executions (job_id, status)")
        for last, wake in (("completed", False), ("unknown", True)):
            with ledger:
                ledger.execute("INSERT INTO executions VALUES ('1', ?), ('1', 'running')", [last])
            assert hermes(last_status="ok") is wake


@pytest.mark.parametrize("program", CRASHES)
def test_a_crashed_gate_wakes_hermes(hermes, monkeypatch, program):
    hermes()
    monkeypatch.setattr(_schedulers, "_program", lambda: program)
    assert hermes(last_status="ok")


def test_uninstall_removes_only_our_own_script(gates):
    script = gates.install("job", "hermes").written
    gates.uninstall("job")
    assert not script.exists()
    script.write_text("# The user's own.")
    for change in (gates.install, gates.uninstall):
        with pytest.raises(GateError, match="not written by cron-gate"):
            change("job", "hermes")
    assert script.read_text() == "# The user's own."
