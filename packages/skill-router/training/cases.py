"""Put each labelled row to its roster in several forms, and collect what the ranker would see.

Run as a script, it fetches the Hermes roster and the embedding model, and prints their folders.
"""

import heapq
import json
import math
import random
import zlib
from collections import ChainMap, Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import sources
from sklearn.cluster import KMeans

from skill_router._cache import Cache
from skill_router._discovery import Scope, load_roster
from skill_router._models import Example, Request
from skill_router._ranker.document import rarity
from skill_router._ranker.download import fetch_model
from skill_router._ranker.embeddings import EmbeddingIndex, Encoder
from skill_router._ranker.features import feature_names, gather
from skill_router._ranker.index import WordIndex
from skill_router._ranker.model import taught_pull
from skill_router._ranker.query import read_query
from skill_router._ranker.tokens import stems
from skill_router._request import read_request

HERE = Path(__file__).parent
FOLDS = 5
ANCHORS = 128
# It has the most rows, and the everyday figure is defined by skill, so it is split by skill.
SPLIT_BY_SKILL = "hermes"
STORES = ("bazaar", "depot", "market")  # many skills of one line each, on every subject
# These have skills for pets, sleep and recipes, which the small talk in `general` does call for.
FOR_DAILY_LIFE = (*STORES, "pm-skills")


class Row(NamedTuple):
    file: str
    roster: str | None  # None for ordinary work, which needs no skill on any roster
    text: str
    right: tuple[str, ...]  # none if no skill fits
    kind: str
    fold: int


class Case(NamedTuple):
    """A row, put to one form of a roster."""

    row: Row
    roster: str
    form: str  # "whole"; "bare" of bodies; "small", a few skills; or small and "tempted" by chores
    taught: str  # "none", "half" or "all" of its skills; or all, and other "rows" too
    right: set[str]  # those of the row's skills that are there
    contenders: list[str]
    features: np.ndarray  # by contender
    pulls: list[float]
    words: set[str]
    kind: np.ndarray

    @property
    def plan(self):
        return self.roster, self.form, self.taught


class Memory(Cache):
    """A cache that keeps values as they are, since fitting reads each one thousands of times."""

    def __init__(self):
        self.folder, self.values = sources.DOWNLOADS, {}

    def get_many(self, keys):
        return {key: self.values[key] for key in keys if key in self.values}

    def put_many(self, values):
        self.values |= values


class Lessons(list):
    """Examples, as an index takes them."""

    @property
    def stamp(self):
        return str(zlib.crc32(repr(self).encode()))


MEMORY = Memory()


def json_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@cache
def all_rows():
    """Each file is named for its roster. All rows of a roster are in one fold."""
    rows = []
    for number, path in enumerate(sorted((HERE / "rows").glob("*.jsonl"))):
        name = {"everyday": "hermes", "general": None}.get(path.stem.partition("-")[0], path.stem)
        for row in json_lines(path):
            right = tuple(filter(None, [row["gold"], *row.get("also", ()), *row.get("needs", ())]))
            by_row = zlib.crc32((row["gold"] or row["text"]).encode())
            fold = (by_row if name in (None, SPLIT_BY_SKILL) else number) % FOLDS
            rows.append(Row(path.stem, name, row["text"], right, row.get("kind", ""), fold))
    return rows


@cache
def ordinary():
    """How often each stem occurs in ordinary work."""
    texts = [row.text for row in all_rows() if row.roster is None]
    return Counter(stem for text in texts for stem in set(stems(read_request(text).words)))


def all_cases(tier):
    names = sorted({row.roster for row in all_rows()} - {None})
    names.sort(key=lambda name: -len(roster(name)))  # The slowest go first, and all are fetched.
    if tier == "local":
        anchors()  # Once, and not in each worker.
    with ProcessPoolExecutor() as pool:
        return list(chain.from_iterable(pool.map(partial(_roster_cases, tier), names)))


def _roster_cases(tier, name):
    draw = random.Random(name)
    own = [row for row in all_rows() if row.roster == name]
    general = [row for row in all_rows() if row.roster is None]
    general = [row for row in general if row.file != "general" or name not in FOR_DAILY_LIFE]
    plans = *_whole_plans(name, own, general, draw), *_small_plans(name, own, general, draw)
    return [case for plan in plans for case in _cases(tier, name, *plan)]


def _whole_plans(name, own, general, draw):
    """Each is a form, what is taught, and the rows, skills and examples for it."""
    skills, taught, folds = roster(name), examples(name), {row.fold for row in own}
    general = _some(draw, [row for row in general if row.fold in folds], 1000 + 400 * len(folds))
    bare = [skill._replace(path="", stamp="") for skill in skills]
    every_other = {skill.name for skill in skills[::2]}
    half = [each for each in taught if each.skill in every_other]

    def few():
        return _some(draw, own, 100) + _some(draw, general, 60) + _strangers(name, 40, draw)

    yield "whole", "none", own + general + _strangers(name, 60, draw), skills, []
    if has_bodies := any(skill.body() for skill in skills):
        yield "bare", "none", few(), bare, []
    if taught:
        yield "whole", "all", own + general + _strangers(name, 60, draw), skills, taught
        yield "whole", "half", few(), skills, half
    if taught and has_bodies:
        yield "bare", "all", few(), bare, taught

    # As `teach --from` and `--history` do: the user's own prompts, some of which need no skill.
    kept = {row for row in own if row.file == "everyday"} or set(own[::2])
    others = [Example(row.text, next(iter(row.right), None)) for row in own if row not in kept]
    yield "whole", "rows", sorted(kept) + _some(draw, general, 100), skills, taught + others


def _small_plans(name, own, general, draw):
    """Few skills seldom share a word with a chore by chance, so such chores are sought out."""
    chores = {row: set(stems(row.text)) for row in own + general if not row.right}
    rest = _some(draw, roster(name), 60)
    while rest:
        size = draw.choice([1, 1, 3, 5, 8, 12])
        skills, rest = rest[:size], rest[size:]
        names = {skill.name for skill in skills}
        taught = [each for each in examples(name) if each.skill in names and draw.random() < 0.5]
        taught = taught if draw.random() < 0.4 else []
        described = set(stems(" ".join(f"{s.name} {s.description}" for s in skills)))
        overlap = {row: math.fsum(map(rarity, described & said)) for row, said in chores.items()}
        rows = _some(draw, [row for row in own if names.intersection(row.right)], 4 * size)
        rows += _some(draw, own, size + 2) + _strangers(name, size + 8, draw)
        rows += _some(draw, general, 40)
        tempting = heapq.nlargest(
            size + 10, chores, key=lambda r: overlap[r] / (len(chores[r]) + 3)
        )
        yield "small", "all" if taught else "none", rows, skills, taught
        yield "tempted", "all" if taught else "none", tempting, skills, taught


def _strangers(name, count, draw):
    """Requests for other rosters' skills. Without them, any task would seem to call for a skill."""
    return draw.sample([row for row in all_rows() if row.right and row.roster != name], count)


def _some(draw, items, most):
    return draw.sample(items, min(most, len(items)))


def _cases(tier, name, form, taught, rows, skills, lessons):
    names, columns = [skill.name for skill in skills], feature_names(tier)
    index = WordIndex(skills, Lessons(lessons), MEMORY)
    index.prepare()
    embeddings = None
    if tier == "local":
        embeddings = EmbeddingIndex(skills, Lessons(lessons), MEMORY, encoder())
        embeddings.prepare()
    for row in rows:
        request = read_request(row.text, names)
        request = Request("") if request.skip else request
        # A new prompt adds nothing to the counts, so neither does this one.
        counted = stems(request.words) if row.roster is None else ()
        counts = ChainMap({stem: max(ordinary()[stem] - 1, 0) for stem in counted}, ordinary())
        query = read_query(request, index, counts)
        evidence = gather(query, index, embeddings and embeddings.embed(query.text))
        yield Case(
            *(row, name, form, taught),
            right=set(row.right).intersection(names),
            contenders=[names[place] for place in evidence.order[: len(evidence.features)]],
            features=np.array([[each[c] for c in columns] for each in evidence.features], "f"),
            pulls=[taught_pull(each, evidence) for each in evidence.features],
            words=evidence.words,
            kind=np.array(evidence.kind, "f"),
        )


@cache
def anchors():
    """Short prompts that between them are like all the rest."""
    plain = Encoder(fetch_model(None, sources.DOWNLOADS), ["hello"], MEMORY)
    texts = sorted({row.text for row in all_rows() if row.text.isascii() and len(row.text) < 100})
    vectors = np.array([plain.uncentred(text) for text in texts])
    centres = KMeans(ANCHORS, n_init=1, random_state=0).fit(vectors).cluster_centers_
    return sorted({texts[place] for place in (vectors @ centres.T).argmax(0)})


@cache
def encoder():
    made = Encoder(fetch_model(None, sources.DOWNLOADS), anchors(), MEMORY)
    made.uncentred = cache(made.uncentred)
    return made


@cache
def examples(name):
    path = HERE / "examples" / f"{name}.jsonl"
    return [Example(row["text"], row["gold"]) for row in json_lines(path)] if path.exists() else []


@cache
def roster(name):
    """The skills, as the router reads them."""
    return load_roster(Scope((str(roster_folder(name)),), ()), [], MEMORY, None)[0].distinct


def roster_folder(name):
    ours = HERE / "rosters" / f"{name}.jsonl"
    files = {} if ours.exists() else sources.skill_files(name)
    if not files:
        skills = json_lines(ours) if ours.exists() else sources.skills(name)
        files = {f"{n}/SKILL.md": _skill_file(**skill) for n, skill in enumerate(skills)}
    folder = sources.DOWNLOADS / "rosters" / name
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        if not (folder / path).exists() or (folder / path).read_bytes() != text.encode():
            (folder / path).write_bytes(text.encode())
    return folder


def _skill_file(name, description, body=""):
    quoted = (json.dumps(text, ensure_ascii=False) for text in (name, description))
    return "---\nname: {}\ndescription: {}\n---\n{}\n".format(*quoted, body)


if __name__ == "__main__":
    print(roster_folder("hermes"), fetch_model(None, sources.DOWNLOADS).tokenizer.parent, sep="\n")
