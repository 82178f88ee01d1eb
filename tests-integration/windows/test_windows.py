"""What only Windows can get wrong. These run on Windows itself, or under wine: see wine.py."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cron_gate import Gates
from typesafe_client.kit.files import write_whole
from typesafe_client.kit.journal import Journal

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="run `nox -s windows`")

AWKWARD = [
    *("--once", "two words", "", "é", "*.md", "~", "!OS!", "a^b", "(x)", "a,b=c;d"),
    *("a & echo injected", "a|b", "> out", 'say "hi"', '" & echo injected', "C:\\a b\\", 'a\\"b'),
]
PERCENTS = ["100%", "%OS%"]
UNDER_WINE = "WINEPREFIX" in os.environ

# The lines that matter of the batch file that npm writes, here for an agent in Python.
NPM_SHIM = r"""@ECHO off
CALL :find_dp0

IF EXIST "%dp0%\python.exe" (
  SET "_prog=%dp0%\python.exe"
) ELSE (
  SET "_prog=python"
  SET PATHEXT=%PATHEXT:;.JS;=;%
)

endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%"  "%dp0%\agent.py" %*
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("CRON_GATE_HOME", "TYPESAFE_CLIENT_HOME", "SKILL_ROUTER_HOME", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    for name in ("HERMES_HOME", "TYPESAFE_API_KEY", "PYTHONUTF8"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    Path("queue.md").write_text("waiting")
    Gates().define("job", sources=[{"file": "queue.md"}])


@pytest.fixture
def agent(tmp_path, monkeypatch):
    """Install Python code as the command `agent`, a batch file with a shell's twin beside it."""
    folder = tmp_path / "npm folder"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

    def install(code, batch=f'@"{sys.executable}" "%~dp0agent.py" %*\n'):
        (folder / "agent.py").write_text(code)
        (folder / "agent").write_text("#!/bin/sh\n")
        (folder / "agent.cmd").write_text(batch)

    return install


@pytest.fixture
def hung_agent(agent):
    """`agent` calls us and hangs. Returns a function that takes the call."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        agent(f"import socket; socket.create_connection({server.getsockname()}).recv(1)")
        yield lambda: server.accept()[0]


def has_died(call):
    with call:
        call.settimeout(60)
        try:
            return call.recv(1) == b""
        except ConnectionError:
            return True


def run(program, *words, **options):
    options = {"input": b"", "capture_output": True, "timeout": 120} | options
    done = subprocess.run([shutil.which(program), *words], **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def test_a_pattern_is_not_expanded_into_file_names():
    run("cron-gate", "define", "job", "--changed", ".", "--ignore", "*.md")
    saved = Path(os.environ["CRON_GATE_HOME"], "gates/job.toml").read_text("utf-8")
    assert tomllib.loads(saved)["ignore"] == ["*.md"]


@pytest.mark.parametrize(
    ("batch", "words"),
    [
        ({}, AWKWARD),
        ({"batch": NPM_SHIM}, [*AWKWARD, *PERCENTS, "one\ntwo"]),
        pytest.param(
            {}, PERCENTS, marks=pytest.mark.skipif(UNDER_WINE, reason="its cmd drops a %")
        ),
    ],
)
def test_a_batch_file_is_found_and_gets_its_arguments_as_text(agent, batch, words):
    agent("import json, sys; print(json.dumps(sys.argv[1:]))", **batch)
    assert json.loads(run("cron-gate", "run", "job", "--", "agent", *words)) == words
    assert run("cron-gate", "run", "job", "--", "agent") == ""


def test_a_line_break_is_refused_rather_than_cut_off(agent):
    agent("")
    ran = Gates().run("job", ["agent", "one\ntwo"])
    assert (ran.status, "line break" in ran.problem) == (126, True)


def test_a_batch_files_status_and_output_are_the_jobs(agent, capfd):
    Gates().define("job", failure_pattern="^Error$")
    agent("import sys; print(sys.argv[1]); sys.exit(int(sys.argv[2]))")
    assert Gates().run("job", ["agent", "fine", "7"]).status == 7
    Gates().run("job", ["agent", "Error", "0"])
    assert capfd.readouterr().out.split() == ["fine", "Error"]
    assert Gates().check("job").reason == "owed"


def test_a_batch_file_as_a_source_is_read(agent):
    agent("print('one')")
    Gates().define("job", sources=[{"command": "agent"}], timeout=60)
    assert [Gates().check("job").reason for _ in range(2)] == ["first_run", "unchanged"]
    agent("print('two')")
    assert Gates().check("job").reason == "changed"


def test_a_batch_file_as_a_source_dies_at_its_limit(hung_agent):
    Gates().define("job", sources=[{"command": "agent"}], timeout=10)
    assert Gates().check("job").reason.fails_open
    assert has_died(hung_agent())


def test_a_hung_job_is_stopped_with_its_tree(hung_agent):
    Gates().define("job", job_timeout="10s")
    assert Gates().run("job", ["agent"]).status == 124
    assert has_died(hung_agent())


def test_no_second_job_starts_and_the_first_dies_with_its_gate(hung_agent):
    with subprocess.Popen([sys.executable, "-m", "cron_gate", "run", "job", "--", "agent"]) as gate:
        call = hung_agent()
        assert Gates().run("job", ["agent"]).decision.reason == "still_running"
        gate.kill()
    assert has_died(call)


def test_a_daemon_left_by_a_finished_job_lives_and_holds_no_lock(hung_agent):
    detach = "import subprocess; subprocess.Popen('agent.cmd', shell=True)"
    gate = [sys.executable, "-m", "cron_gate", "run", "job", "--", sys.executable, "-c", detach]
    subprocess.run(gate, check=True)
    with hung_agent():
        assert Gates().run("job", ["agent"]).decision.reason == "unchanged"


def test_appends_from_several_processes_lose_no_line():
    code = (
        "import pathlib, sys; from typesafe_client.kit.journal import Journal\n"
        "for n in range(200):\n"
        "    Journal(pathlib.Path('log'), max_bytes=1 << 24).append({'n': [sys.argv[1], n]})"
    )
    writers = [subprocess.Popen([sys.executable, "-c", code, name]) for name in "abcd"]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert len({tuple(entry["n"]) for entry in Journal(Path("log"), max_bytes=1 << 24)}) == 800


def test_a_file_is_replaced_once_its_reader_lets_go():
    path = Path("queue.md")
    with ThreadPoolExecutor() as pool:
        with path.open():
            writing = pool.submit(write_whole, path, b"new")
            with pytest.raises(TimeoutError):
                writing.result(0.3)
        writing.result()
    assert path.read_bytes() == b"new"


def test_the_gates_hermes_script_is_in_hermess_home_and_prints_utf_8():
    script = Gates().install("job", "hermes").written
    assert script.parent == Path(os.environ["LOCALAPPDATA"], "hermes/scripts")
    assert "first_run" in run("python", script)
    Path("queue.md").write_text("承認 approved", "utf-8")
    assert "承認 approved" in run("python", script)
    assert '"wakeAgent": false' in run("python", script)


def test_the_routers_hermes_hook_is_in_hermess_home_and_reads_the_locales_encoding():
    hermes = Path(os.environ["LOCALAPPDATA"], "hermes")
    examples = Path(__file__).parents[2] / "packages/skill-router/examples/skills"
    shutil.copytree(examples, hermes / "skills")
    run("skill-router", "install", "hermes")
    assert "skill-router" in (hermes / "config.yaml").read_text("utf-8")
    prompt = "merge these two PDF files into one résumé"
    event = {"hook_event_name": "pre_llm_call", "cwd": ".", "extra": {"user_message": prompt}}
    sent = json.dumps(event, ensure_ascii=False).encode("mbcs")
    assert "pdf" in json.loads(run("skill-router-hook", "hermes", input=sent))["context"]
