"""Edits, kills and resumes, in any order, against one batch.

A kill is played by copying the batch's files at that instant, as `kill -9` would leave them, and
going on from the copy.
"""

import csv
import json
import random
import shutil
import threading
from pathlib import Path

import pytest

from typesafe_client._batch.output import OutputFile
from typesafe_client._batch.progress import Progress

FORMATS = ["csv", "jsonl", "json"]


def probability(state):
    return int(state.split()[1]) / 1000


class Desk:
    """A person with an input, an output, and a batch that they keep disturbing."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.out = Path("work", f"out.{FORMATS[seed % len(FORMATS)]}")
        self.out.parent.mkdir()
        self.rows = [(str(n), f"ticket {n % 25}") for n in range(30)]
        self.made = 30
        self.notes = []
        self.save()

    def save(self):
        text = "id,body\n" + "".join(f"{id},{body}\n" for id, body in self.rows)
        draft = Path(self.chance.choice(["in.csv", "draft.csv"]))  # in place, or by a rename
        draft.write_text(text)
        draft.replace("in.csv")

    def edit_input(self):
        self.made += 1
        self.chance.shuffle(self.rows)
        body = self.chance.choice([f"ticket {self.made}", self.rows[0][1], ""])
        self.rows = [*self.rows[self.chance.randrange(2) :], (str(self.made), body)]
        self.save()

    def edit_output(self):
        if self.out.exists():
            self.notes.append(f"<note {len(self.notes)}>")
            draft = self.chance.choice([self.out, Path("draft")])
            draft.write_bytes(self.notes[-1].encode() + self.out.read_bytes())
            draft.replace(self.out)

    def read_output(self):
        lines = self.out.read_text().splitlines()
        if self.out.suffix == ".csv":
            rows = csv.DictReader(lines)
            return [(row["id"], row["body"], float(row["answer"] or -1)) for row in rows]
        rows = json.loads("".join(lines)) if self.out.suffix == ".json" else map(json.loads, lines)
        return [
            (row["id"], row["body"], row["answers"]["answer"]["bool"] if row["body"] else -1)
            for row in rows
        ]


class Saboteur:
    """Acts at chosen moments of a run: just before or after any step of writing the output."""

    def __init__(self, monkeypatch):
        self.plan = {}
        self.moment = 0
        self.saves = 0
        self.saves_at_kill = None
        self.saving = threading.Lock()  # A copy is not made in an instant, as a kill is.
        save, expect, write = Progress.save, Progress.expect_output, OutputFile.write

        def counted_save(*args):
            with self.saving:
                save(*args)
                self.saves += 1

        monkeypatch.setattr(Progress, "save", counted_save)
        monkeypatch.setattr(Progress, "expect_output", lambda *args: (expect(*args), self.act()))
        monkeypatch.setattr(OutputFile, "write", lambda *args: (write(*args), self.act()))

    def act(self):
        self.moment += 1
        if self.moment in self.plan:
            self.plan[self.moment]()

    def kill(self):
        self.plan = {}
        with self.saving:
            shutil.copytree("work", "killed")
            self.saves_at_kill = self.saves
        raise KeyboardInterrupt

    def interrupt(self):
        self.plan = {}
        raise KeyboardInterrupt

    def clear_up(self):
        if Path("killed").exists():
            shutil.rmtree("work")
            Path("killed").rename("work")
            self.saves = self.saves_at_kill


@pytest.mark.parametrize("seed", range(9))
def test_no_answer_leaves_its_row_and_no_edit_is_lost(seed, typesafe, served, monkeypatch):
    desk, saboteur = Desk(seed), Saboteur(monkeypatch)
    chance, states = desk.chance, set()
    served.answer_with(lambda state, *_: probability(state))

    def run(plan):
        saboteur.plan, saboteur.moment, rows = plan, 0, list(desk.rows)
        states.update(body for _, body in rows if body)
        flags = ["--column", "body", "--ask", "So?", "--concurrency", 3]
        result = typesafe("batch", "in.csv", *flags, "--out", desk.out)
        saboteur.clear_up()
        assert result.exit_code in (0, 130), result.stderr
        if result.exit_code == 0 and desk.edit_output not in plan.values():
            expected = [(id, body, probability(body) if body else -1) for id, body in rows]
            assert desk.read_output() == expected

    events = [desk.edit_input, desk.edit_output, saboteur.kill, saboteur.interrupt]
    for _ in range(10):
        run({chance.randint(1, 8): chance.choice(events) for _ in range(chance.randrange(4))})
        for edit in chance.sample([desk.edit_input, desk.edit_output], chance.randrange(3)):
            edit()
    run({})

    copies = [path.read_text() for path in Path("work").glob("out.edited-*")]
    assert [note for note in desk.notes if not any(note in copy for copy in copies)] == []
    assert all("<note" in copy for copy in copies)
    assert saboteur.saves <= len(states)  # No saved answer was paid for again.
