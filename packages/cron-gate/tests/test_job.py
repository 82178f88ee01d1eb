"""The job's whole process tree: its streams, its signals, its time limit and its lock."""

import os
import select
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from cron_gate._errors import SourceError
from cron_gate._job import process
from cron_gate._job.lock import JobLock
from typesafe_client.kit.deadline import Deadline

if sys.platform == "win32":
    pytest.skip("signals and shells; Windows has tests of its own", allow_module_level=True)

import psutil

from cron_gate._job.posix import _Members

AGENT = "sh -c 'echo $$; exec sleep 600'"
DEAF_AGENT = "sh -c 'trap \"\" TERM; echo $$; exec sleep 600'"
DETACH = f"'{sys.executable}' -S -c 'import os, sys; os.setsid(); os.execvp(\"sh\", sys.argv[1:])'"
WRAPPERS = {
    "plain": f"{AGENT}; echo next",
    "in a session of its own": f"{DETACH} {AGENT}; echo next",
    "with no environment": f"env -i /bin/{AGENT}; echo next",
    "orphaned": f"({DETACH} {AGENT} &) | (head -1; sleep 600)",
}
if sys.platform == "darwin":  # It hides the environment of its own programs, such as sleep.
    del WRAPPERS["orphaned"]


@pytest.fixture(autouse=True)
def job(gates, queue):
    gates.define("job", sources=[{"file": queue}])


@pytest.fixture
def track():
    """Turn a printed id into a process, which does not outlive the test."""
    tracked = []

    def track(pid):
        tracked.append(psutil.Process(int(pid)))
        return tracked[-1]

    yield track
    for each in tracked:
        with suppress(psutil.NoSuchProcess):
            each.kill()


@pytest.fixture
def running(start, track):
    """Start a gate and a script that prints its agent's id. Returns the gate and the agent."""

    def run(script=AGENT):
        gate = start("run", "job", "--force", "--", "sh", "-c", script, stdin=-1)
        return gate, track(gate.stdout.readline())

    return run


def lives(agent):
    with suppress(psutil.NoSuchProcess):
        return agent.is_running() and agent.status() != psutil.STATUS_ZOMBIE
    return False


def reason(gates, script="true"):
    return gates.run("job", ["sh", "-c", script]).decision.reason


@pytest.mark.parametrize("settings", [{}, {"idle_pattern": "idle"}])
def test_streams_and_status_pass_through(cli, gates, settings):
    gates.define("job", **settings)
    text = "line\n" * 200_000
    done = cli("run", "job", "--", "sh", "-c", 'cat; echo "$0" >&2; exit 9', "--", input=text)
    assert (done.returncode, done.stdout, done.stderr) == (9, text, "--\n")


def test_a_script_with_no_first_line_runs_as_it_would_from_cron(capfd):
    Path("script").write_text('echo "ran $1 $WORD"')
    Path("script").chmod(0o755)
    assert process.run(["./script", "a b"], {"WORD": "c"}).status == 0
    assert capfd.readouterr().out == "ran a b c\n"


def test_a_file_name_that_is_not_utf_8_reaches_the_job_as_it_is(capfdbinary):
    process.run(["sh", "-c", 'printf %s "$NAME"'], {"NAME": os.fsdecode(b"caf\xe9")})
    assert capfdbinary.readouterr().out == b"caf\xe9"


@pytest.mark.parametrize(("line", "seen"), [("Error", True), ("Errors: 0", False)])
def test_a_failure_is_seen_however_much_output_follows_it(capfd, line, seen):
    script = f"yes 'Errors: 0' | head -70000; echo '{line}'; yes fine | head -300000"
    outcome = process.run(
        ["sh", "-c", script], {}, is_failure=lambda text: "Error" in text.splitlines()
    )
    assert (outcome.status, outcome.failure_seen) == (0, seen)
    assert len(capfd.readouterr().out.splitlines()) == 370_001


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_job_that_exits_cleanly_on_a_signal_stays_owed(gates, running, number):
    gate, _ = running("trap 'echo told; exit 0' TERM HUP; echo $$; read line")
    gate.send_signal(number)
    assert (gate.stdout.read(), gate.wait()) == ("told\n", 0)
    assert reason(gates) == "owed"


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_to_the_gate_ends_the_agent_behind_a_wrapper(gates, running, wrapper, number):
    gate, agent = running(WRAPPERS[wrapper])
    gate.send_signal(number)
    assert gate.stdout.read() == ""  # The end of it means that the watchdog has gone too.
    assert gate.wait() == (-number if number == signal.SIGKILL else 128 + number)
    assert not lives(agent)
    assert reason(gates) == "owed"


def test_no_second_job_starts_while_the_agent_cleans_up(gates, running):
    cleanup = 'trap "echo cleaning; read line; exit" TERM; echo $$; read line'
    gate, agent = running(f"sh -c '{cleanup}'; echo next")
    gate.terminate()
    assert gate.stdout.readline() == "cleaning\n"
    assert reason(gates) == "still_running" or not lives(agent)  # The grace period may be over.
    assert gate.communicate("done\n")[0] == ""
    assert reason(gates) == "owed"


def test_an_agent_that_ignores_the_signal_is_killed_after_its_grace(running):
    gate, agent = running(f"{DEAF_AGENT}; echo next")
    gate.terminate()
    assert gate.wait() == 128 + signal.SIGTERM
    assert not lives(agent)


def test_a_wrapper_that_is_killed_takes_its_agent_along(running):
    gate, agent = running(WRAPPERS["plain"])
    agent.parent().kill()
    assert gate.wait() == 128 + signal.SIGKILL
    assert not lives(agent)


def test_a_job_that_outlives_both_the_gate_and_its_watchdog_holds_the_lock(gates, running):
    gate, agent = running(WRAPPERS["plain"])
    (watchdog,) = [c for c in psutil.Process(gate.pid).children() if "watchdog" in c.cmdline()]
    watchdog.kill()
    gate.kill()
    gate.wait()
    assert reason(gates) == "still_running"
    agent.kill()
    assert gate.stdout.read() == "next\n"


def test_a_timeout_kills_even_an_agent_that_will_not_stop(monkeypatch, capfd):
    monkeypatch.setattr(process, "GRACE_SECONDS", 0.1)
    outcome = process.run(["sh", "-c", f"{DEAF_AGENT}; echo next"], {}, timeout=0.5)
    assert (outcome.status, outcome.timed_out, outcome.stopped) == (124, True, True)
    for pid in capfd.readouterr().out.split():  # A slow machine may not have got that far.
        with suppress(psutil.NoSuchProcess):
            assert not lives(psutil.Process(int(pid)))


def test_no_second_job_starts_and_a_hung_one_is_noticed(cli, gates, running):
    gates.define("job", max_skips=2)
    gate, _ = running("echo $$; read line")
    ticks = [cli("run", "job", "--", "echo", "second") for _ in range(3)]
    assert "still_running" in cli("run", "job", "--force", "--", "echo", "second").stderr
    assert [(t.returncode, t.stdout, t.stderr) for t in ticks[:2]] == [(0, "", "")] * 2
    assert (ticks[2].returncode, ticks[2].stdout) == (75, "")
    assert "still running after 3 ticks" in ticks[2].stderr
    gate.communicate("done\n")
    assert reason(gates) == "unchanged"


def test_the_lock_holds_with_no_state_folder_and_when_one_appears(home, queue):
    blocker = home / "blocker"
    blocker.touch()  # Permissions would not stop root.
    first, second = (JobLock(blocker / "job", queue) for _ in range(2))
    assert (first.acquire(), second.acquire()) == (True, False)
    blocker.unlink()
    assert not second.acquire()
    first.release()
    assert second.acquire()
    second.release()


def test_no_second_job_starts_when_the_state_cannot_be_written(gates, home, running):
    shutil.rmtree(home / "state", ignore_errors=True)
    (home / "state").touch()
    gate, _ = running("echo $$; read line")
    assert reason(gates) == "still_running"
    gate.communicate("done\n")
    assert reason(gates) == "unwritable"


@pytest.mark.parametrize("settings", [{}, {"idle_pattern": "idle"}])
def test_a_daemon_left_by_a_finished_job_lives_and_holds_no_lock(gates, running, track, settings):
    gates.define("job", **settings)
    reason(gates, "sleep 600 & echo $! > pid")
    daemon = track(Path("pid").read_text())
    assert reason(gates) == "unchanged"
    gate, _ = running()
    gate.terminate()
    gate.wait()
    assert lives(daemon)


def test_a_hung_source_dies_with_the_gate(gates, start, track):
    os.mkfifo("pid")
    hung = ["sh", "-c", f"{AGENT} > pid; echo next"]
    gates.define("job", sources=[{"command": hung}], timeout=60)
    gate = start("check", "job")
    with open("pid") as pipe:
        source = track(pipe.readline())
    gate.kill()
    gate.communicate()
    assert not lives(source)


def test_a_source_that_prints_too_much_is_killed_with_its_tree():
    os.mkfifo("held")
    reader = os.open("held", os.O_RDONLY | os.O_NONBLOCK)
    script = f"exec 3> held; {DETACH} {AGENT} & yes"
    with pytest.raises(SourceError, match="more than the limit"):
        process.capture(["sh", "-c", script], cwd=".", limit=Deadline(60), max_bytes=1000)
    assert select.select([reader], [], [], 60)[0]
    assert os.read(reader, 1) == b""  # Every writer is dead.
    os.close(reader)


def test_an_orphan_is_found_while_it_changes_program():
    script = 'exec sh -c "$0" "$0"'
    with subprocess.Popen(["sh", "-c", script, script], env=os.environ | {"ITS_TAG": "1"}) as busy:
        found = [busy.pid in _Members("ITS_TAG", None).find() for _ in range(30)]
        busy.kill()
    assert all(found)


# It polls, as Python would put off a signal that came just before a blocking read.
INTERACTIVE_AGENT = """
import os, select, signal
presses, line = [], ""
signal.signal(signal.SIGINT, lambda *_: presses.append(os.write(1, b"interrupted")))
print("ready")
while line != "quit":
    if select.select([0], [], [], 0.05)[0]:
        print((line := input()).upper(), len(presses))
"""


class Terminal:
    """An interactive shell on a terminal of its own."""

    def __init__(self, screen):
        self.screen = screen

    def type(self, keys, *, until):
        os.write(self.screen, keys.encode())
        shown = ""
        while until not in shown:
            assert select.select([self.screen], [], [], 60)[0], shown
            shown += os.read(self.screen, 4096).decode()
        return shown


@pytest.fixture
def terminal(track):
    screen, device = os.openpty()
    login = "import os, sys; os.login_tty(0); os.execvp('bash', ['bash', '--norc', '-i'])"
    shell = psutil.Popen([sys.executable, "-c", login], stdin=device)
    os.close(device)
    yield Terminal(screen)
    for child in shell.children(recursive=True):
        track(child.pid)
    shell.kill()
    os.close(screen)
    shell.wait()


def test_a_job_on_a_terminal_reads_it_and_gets_ctrl_z_and_one_ctrl_c(gates, terminal):
    Path("agent.py").write_text(INTERACTIVE_AGENT)
    python = f"'{sys.executable}'"
    terminal.type(f"{python} -m cron_gate run job -- {python} agent.py\n", until="ready")
    terminal.type("one\n", until="ONE 0")
    terminal.type("\x1a", until="Stopped")
    assert reason(gates) == "still_running"
    terminal.type("fg; echo status=$?\n", until="agent.py")
    terminal.type("two\n", until="TWO 0")
    # To the gate alone, which passes it on. After Ctrl-C, a slow gate would take the two for one.
    os.kill(os.tcgetpgrp(terminal.screen), signal.SIGINT)
    terminal.type("", until="interrupted")
    terminal.type("three\n", until="THREE 1")
    terminal.type("\x03", until="interrupted")
    terminal.type("four\n", until="FOUR 2")
    assert "interrupted" not in terminal.type("quit\n", until="status=0")
    assert reason(gates) == "owed"
