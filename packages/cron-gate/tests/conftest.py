import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from cron_gate import Gates

PROGRAM = [sys.executable, "-m", "cron_gate"]


def pytest_configure(config):
    config.addinivalue_line("markers", "posix: it needs a POSIX shell, programs or file system")


def pytest_runtest_setup(item):
    if sys.platform == "win32" and item.get_closest_marker("posix"):
        pytest.skip("it needs POSIX")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The gates' folder, beside an empty working folder, with no key or proxy about."""
    for name in list(os.environ):
        if name.upper().endswith(("_API_KEY", "_PROXY")) or name.startswith(("TYPESAFE_", "XDG_")):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "CRON_GATE_HOME", "TYPESAFE_CLIENT_HOME", "HERMES_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "cron_gate_home"


@pytest.fixture
def gates():
    return Gates()


@pytest.fixture
def queue():
    path = Path("queue.md").absolute()
    path.write_text("waiting for approval\n")
    return path


@pytest.fixture
def settled(gates):
    """Define the gate "job", have its first run, and return a function that checks it."""

    def define(*sources, **settings):
        gates.define("job", sources=sources, **{"max_skips": 100, "timeout": 60} | settings)
        first = gates.check("job")
        assert first.reason == "first_run", first
        return lambda: gates.check("job")

    return define


@pytest.fixture
def clock(monkeypatch):
    """Set `clock.skew` to move the wall clock by so many seconds."""
    clock, real = SimpleNamespace(skew=0), time.time
    monkeypatch.setattr(time, "time", lambda: real() + clock.skew)
    return clock


@pytest.fixture
def sent(judge):
    """The last snapshot that the judge was sent."""
    return lambda: judge.requests[-1].json["state"]


@pytest.fixture
def judge(typesafe_mock):
    """A judge that finds no run useful."""
    typesafe_mock.answer(useful=0.05)
    return typesafe_mock


@pytest.fixture
def judged(settled, judge):
    return lambda *sources, **settings: settled(*sources, question="Is there work?", **settings)


@pytest.fixture
def start():
    """Start the command in a process of its own."""
    started = []
    # Under nohup it would inherit, and rightly honour, an ignored SIGHUP.
    hang_up = getattr(signal, "SIGHUP", signal.SIGTERM)
    before = signal.signal(hang_up, signal.SIG_DFL)

    def start(*words, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([*PROGRAM, *map(str, words)], **pipes | options))
        return started[-1]

    yield start
    signal.signal(hang_up, before)
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def cli(start):
    def run(*words, input=None, **options):
        process = start(*words, stdin=subprocess.PIPE, **options)
        out, err = process.communicate(input, timeout=120)
        assert "Traceback" not in err
        return subprocess.CompletedProcess(words, process.returncode, out, err)

    return run
