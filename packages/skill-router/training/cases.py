"""Put each labelled row to rosters of several sizes, and collect what the ranker would see.

Run as a script, it fetches the benchmark's roster and the model, and prints their folders.
"""

import json
import random
import zlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import sources

from skill_router._cache import Cache
from skill_router._discovery import Scope, load_roster
from skill_router._ranker.meaning import Meaning, load_encoder
from skill_router._ranker.model import fetch_model
from skill_router._ranker.shortlist import shortlist, word_shelf

HERE = Path(__file__).parent
CACHE = sources.DOWNLOADS / "cache"
SIZES = (1, 5, 12, 40)
FORMS = ("whole", "untagged", "bare")  # A bare skill is only a name and a description.
FOLDS = 5
BENCHMARK = "hermes"
ANY_ROSTER = "general"  # Its rows call for no skill at all.
BY_NAME = ("use the {} skill", "run {} on this", "can you do this with {}?", "{}")


class Row(NamedTuple):
    file: str
    roster: str
    text: str
    right: tuple[str, ...]  # none if no skill fits
    kind: str

    @property
    def fold(self):
        """All of a skill's rows are left out together."""
        return zlib.crc32((self.right[0] if self.right else self.text).encode()) % FOLDS


class Case(NamedTuple):
    row: Row
    size: int | None  # None for the whole roster
    form: str  # one of FORMS
    twist: str  # if any, the "nearest" wrong skill is there for certain, "without" the right one
    contenders: list[str]
    evidence: object

    @property
    def right(self):
        return () if self.twist == "without" else self.row.right


def read_rows(path):
    """Each of our files is named for its roster. Any other file is the cookbook's."""
    file = path.stem if path.parent == HERE / "rows" else "cookbook"
    roster = BENCHMARK if file in ("cookbook", "everyday") else file
    for row in json_lines(path):
        right = (row["gold"], *row.get("also", ())) if row["gold"] else ()
        yield Row(file, roster, row["text"], right, row["kind"])


def made_rows(rows):
    """Prompts that name a skill or repeat its description, and pastes longer than any row."""
    draw = random.Random(0)
    for name in sorted({row.roster for row in rows} - {ANY_ROSTER}):
        for skill in draw.sample(roster(name, "whole"), 12):
            named = draw.choice(BY_NAME[: None if "-" in skill.name else 1]).format(skill.name)
            yield Row("made", name, named, (skill.name,), "named")
            yield Row("made", name, skill.description[:200], (skill.name,), "described")
    long = [row for row in rows if row.kind == "long-none"]
    for row in long[::3]:
        alike = [other.text for other in long if other.fold == row.fold]
        text = " ".join(draw.sample(alike, 3))
        while Row("", "", text, (), "").fold != row.fold:
            text += " "
        yield Row("made", BENCHMARK, text, (), "paste")


def cases(rows, tier):
    rosters = sorted({row.roster for row in rows} - {ANY_ROSTER})
    for row in rows:
        draw = random.Random(row.text)
        name = BENCHMARK if row.roster == ANY_ROSTER else row.roster
        whole = _case(row, tier, roster(name, "whole"), None, "whole", "")
        yield whole
        for form in FORMS[1:]:
            yield _case(row, tier, roster(name, form), None, form, "")
        # Few skills seldom share a word with a prompt by chance, but the net must see it happen.
        twist = "without" if row.right else "nearest"
        plans = [(size, kind) for size in SIZES for kind in ("", twist)]
        for size, twist in [*plans, *[(None, "without")] * bool(row.right)]:
            form = "whole" if (size, twist) == (12, "") else draw.choice(FORMS)
            if row.roster == ANY_ROSTER and not twist:
                name = draw.choice(rosters)
            skills = roster(BENCHMARK if twist and row.roster == ANY_ROSTER else name, form)
            nearest = [name for name in whole.contenders if name not in row.right]
            kept = (nearest if twist else row.right)[:1]
            others = [skill for skill in skills if skill.name not in (*row.right, *kept)]
            chosen = [skill for skill in skills if skill.name in kept]
            chosen += draw.sample(others, min(len(others), (size or len(skills)) - len(chosen)))
            yield _case(row, tier, sorted(chosen), size, form, twist)


def _case(row, tier, skills, size, form, twist):
    words, meaning = word_shelf(CACHE / "words", skills), None
    words.fill(None)
    if tier == "local":
        meaning = Meaning(_encoder(), CACHE / "vectors", skills)
        meaning.shelf.fill(None)
    order, _, evidence = shortlist(row.text, words, meaning)
    names = [skills[place].name for place in order[: len(evidence.overall) if evidence else 0]]
    return Case(row, size, form, twist, names, evidence)


@cache
def _encoder():
    model = fetch_model(None, CACHE)
    encoder = load_encoder(model, model.identity(), CACHE)
    encoder.uncentred = cache(encoder.uncentred)
    return encoder


@cache
def roster(name, form):
    """The skills, as the router reads them."""
    scope = Scope((str(roster_folder(name, form)),), ())
    skills = load_roster(scope, [], Cache(CACHE), None)[0].skills
    word_shelf(CACHE / "words", skills).fill(None)
    return skills


def roster_folder(name, form):
    ours = HERE / "rosters" / f"{name}.jsonl"
    if form != "whole":
        files = {
            f"{n}/SKILL.md": _skill_file(s.name, s.description, "" if form == "bare" else s.body())
            for n, s in enumerate(roster(name, "whole"))
        }
    elif ours.exists():
        files = {f"{n}/SKILL.md": _skill_file(**skill) for n, skill in enumerate(json_lines(ours))}
    else:
        files = sources.skill_files(name)
    folder = sources.DOWNLOADS / "rosters" / f"{name}-{form}"
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        if not (folder / path).exists() or (folder / path).read_bytes() != text.encode():
            (folder / path).write_bytes(text.encode())
    return folder


def _skill_file(name, description, body=""):
    quoted = (json.dumps(text, ensure_ascii=False) for text in (name, description))
    return "---\nname: {}\ndescription: {}\n---\n{}\n".format(*quoted, body)


def json_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


if __name__ == "__main__":
    print(roster_folder(BENCHMARK, "whole"), fetch_model(None, CACHE).tokenizer.parent, sep="\n")
