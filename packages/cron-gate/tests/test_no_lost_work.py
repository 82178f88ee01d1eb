"""Thousands of ticks of edits, failures, kills and outages, against a model of what is owed."""

import errno
import os
import random
from collections import Counter
from pathlib import Path

import pytest

from cron_gate import _storage
from cron_gate._job import process
from typesafe_client.kit.journal import Journal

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
        monkeypatch.setattr(os, "fsync", lambda descriptor: None)
        monkeypatch.setattr(process, "run", lambda *args, **options: self.job())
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

    def job(self):
        found = self.sources()
        if self.happens(0.2):
            self.edit()
        if self.happens(0.1):
            raise Killed
        if self.happens(0.2):
            return process.Outcome(1)
        self.done, self.owed = found, False
        return process.Outcome(0)


@pytest.mark.parametrize(("seed", "question"), [(1, None), (2, None), (3, "Work?"), (4, "Work?")])
def test_no_change_is_lost_and_no_streak_passes_its_cap(gates, judge, monkeypatch, seed, question):
    world = World(seed, monkeypatch)
    sources = [{"file": "queue"}, {"changed": "tree"}]
    gates.define("job", sources=sources, question=question, max_skips=CAP)
    reasons = Counter()

    def started(decision):
        reasons[decision.reason] += 1
        if decision.wake:
            # A debt can't be written down on a full disk; the change itself is still seen.
            world.owed |= gates.list()[0].owed
            world.streak = 0
            return
        world.streak += 1
        assert world.streak <= CAP
        assert not world.owed
        assert question or world.sources() == world.done

    def tick():
        try:
            gates.run("job", ["job"], on_decision=started)
        except Killed:
            reasons["killed"] += 1

    for number in range(1, 801):
        if world.happens(0.2):
            world.edit()
        judge.reset()
        judge.answer(useful=0.9 if world.happens(0.1) else 0)
        if world.happens(0.1):
            judge.fail(world.chance.choice(["401", "garbage", "nan"]))
        tick()
        if number % 40 == 0:  # Left in peace, the job catches up, whatever the judge says.
            world.calm = True
            for _ in range(CAP + 1):
                tick()
            assert world.done == world.sources()
            world.calm = False

    assert reasons.keys() >= {"killed", "owed", "max_skips", "unwritable", "broken_source"}
    assert reasons["judged_idle" if question else "unchanged"] > 150
    assert not reasons.keys() & {"bug", "broken_state", "still_running"}
