"""Seeded edits, failures, signals, MCP calls and outages, against a model of what is owed."""

import errno
import os
import random
import signal
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from cron_gate import _mcp, _storage
from cron_gate._job import process
from typesafe_client.kit.journal import Journal

pytestmark = pytest.mark.posix

CAP = 3


class Killed(BaseException):
    """As with kill -9, nothing that catches Exception gets to tidy up."""


class World:
    def __init__(self, seed, monkeypatch):
        self.chance = random.Random(seed)
        self.calm = False
        self.done = None  # the sources as the last successful job found them
        self.owed = False
        self.streak = 0
        self.agent = None  # the lock, as an agent holds it that has outlived its wrapper
        monkeypatch.setattr(os, "fsync", lambda descriptor: None)
        monkeypatch.setattr(process, "run", lambda *args, lock, **options: self.job(lock))
        monkeypatch.setattr(_storage, "write_whole", self.flaky(_storage.write_whole))
        monkeypatch.setattr(Journal, "append", self.flaky(Journal.append))
        Path("tree/deep").mkdir(parents=True)
        Path("queue").write_text("0")

    def happens(self, probability):
        return not self.calm and self.chance.random() < probability

    def flaky(self, write):
        def attempt(*args):
            if self.happens(0.01):
                raise Killed
            if self.happens(0.01):
                raise OSError(errno.ENOSPC, "No space left on device")
            write(*args)
            if self.happens(0.01):
                raise Killed

        return attempt

    def sources(self):
        return {path: path.read_text() for path in Path().rglob("*") if path.is_file()}

    def edit(self):
        path = Path(self.chance.choice(["queue", "tree/a", "tree/deep/b"]))
        if self.chance.random() < 0.2:
            path.unlink(missing_ok=True)
        else:
            path.write_text(str(self.chance.random()))

    def end_agent(self):
        if self.agent is not None:
            os.close(self.agent)
            self.agent = None

    def job(self, lock):
        assert self.agent is None
        found = self.sources()
        if self.happens(0.2):
            self.edit()
        if self.happens(0.1):
            raise Killed
        if self.happens(0.1):  # A signal ends the wrapper, which may even exit 0.
            self.agent, lock.job_stopped = os.dup(lock.descriptor), True
            return process.Outcome(self.chance.choice([0, 143]), stopped=True)
        if self.happens(0.3):
            return process.Outcome(1)
        self.done, self.owed = found, False
        return process.Outcome(0)


@pytest.mark.parametrize(("seed", "question"), [(1, None), (2, None), (3, "Work?")])
def test_no_change_is_lost_and_no_streak_passes_its_cap(gates, judge, monkeypatch, seed, question):
    world = World(seed, monkeypatch)
    sources = [{"file": "queue"}, {"changed": "tree"}]
    tools = {tool.name: tool.call for tool in _mcp.tools(None, allow_url=False)}
    define = tools["define"] if seed % 2 else gates.define
    define("job", sources=sources, question=question, max_skips=CAP)
    world.calm = True
    tools["check"]("job")
    gates.run("job", ["job"])
    world.calm = False
    reasons = Counter()

    def started(decision):
        reasons[decision.reason] += 1
        if decision.wake:
            # A debt can't be written down on a full disk; the change itself is still seen.
            world.owed |= gates.list()[0].owed
            world.streak = 0
            return
        if decision.reason == "still_running":
            assert world.agent is not None
            return
        world.streak += 1
        assert world.streak <= CAP
        if decision.reason != "backing_off":
            assert not world.owed
            assert question or world.sources() == world.done

    def tick():
        try:
            gates.run("job", ["job"], on_decision=started)
        except Killed:
            reasons["killed"] += 1

    for number in range(1, 601):
        if world.happens(0.2):
            world.edit()
        judge.reset()
        judge.answer(useful=0.9 if world.happens(0.1) else 0)
        if world.happens(0.1):
            judge.fail(world.chance.choice(["401", "garbage", "nan"]))
        if world.happens(0.2):
            with suppress(Killed):
                tools[world.chance.choice(["check", "check", "done", "status"])]("job")
        if world.happens(0.5):
            world.end_agent()
        tick()
        if number % 40 == 0:  # Left in peace, the job catches up, whatever the judge says.
            world.calm = True
            world.end_agent()
            for _ in range(CAP + 1):
                tick()
            assert world.done == world.sources()
            world.calm = False

    assert reasons.keys() >= {"killed", "owed", "max_skips", "unwritable", "broken_source"}
    assert reasons.keys() >= {"still_running", "backing_off"}
    assert reasons["judged_idle" if question else "unchanged"] > 100
    assert not reasons.keys() & {"bug", "broken_state"}


AGENT = """
import fcntl, shutil, sys
alone = open("../agent.lock", "w")
fcntl.flock(alone, fcntl.LOCK_EX | fcntl.LOCK_NB)
shutil.copy("queue.md", "../found")
print("started", flush=True)
if sys.stdin.readline():
    shutil.copy("../found", "../done")
"""
WRAPPERS = ['exec "$@"', '"$@"; true', 'sh -c \'"$@"; true\' sh "$@"; true']


def test_real_wrappers_and_signals_lose_no_run_and_double_none(gates, start, queue):
    chance = random.Random(0)
    check = next(tool.call for tool in _mcp.tools(None, allow_url=False) if tool.name == "check")
    gates.define("job", sources=[{"file": queue}], max_skips=1000)

    def run_until_started():
        """An agent that finds another one alive dies with a traceback, and fails the assertion."""
        job = ["sh", "-c", chance.choice(WRAPPERS), "sh", sys.executable, "-Sc", AGENT]
        while True:
            gate = start("run", "job", "--", *job, stdin=subprocess.PIPE)
            if gate.stdout.readline() == "started\n":
                return gate
            assert (gate.stderr.read(), gates.log()[-1]["reason"]) == ("", "still_running")

    for number in range(5):
        queue.write_text(f"edit {number}")
        gate = run_until_started()
        assert not gates.run("job", ["false"], force=True).decision
        gate.send_signal(chance.choice([signal.SIGTERM, signal.SIGHUP, signal.SIGKILL]))
        gate.wait()
        assert check("job")["wake"]
        run_until_started().communicate("go\n")
        assert Path("../done").read_text() == f"edit {number}"
        assert not gates.check("job")
