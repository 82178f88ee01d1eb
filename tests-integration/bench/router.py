"""How often skill-router is right, beside lockkeeper and BM25. Linux only.

Usage: python router.py ROSTER MODEL LOCKKEEPER [OUTSIDE]

OUTSIDE is a folder of sets that others wrote: packages/skill-router/docs/benchmarks.md gives its
layout. This runs a rival, so it belongs in the sandbox. `nox -s bench` sees to that.
"""

import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import timing
from rank_bm25 import BM25Okapi

from skill_router import Router
from skill_router._eval import Outcome, measure
from skill_router._examples import Row, examples_path, save_examples
from skill_router._labels import Labelled
from skill_router._ranker.tokens import stems

TRAINING = Path(__file__).parents[2] / "packages/skill-router/training"
HOME = Path.home()
NO_SKILL_FOR_TYPED = ("agentready", "metatool")  # The other rosters do cover some typed prompts.
TYPED_LIMIT = 0.04
RIVAL_ROWS = 100  # lockkeeper is a process for each row, so it gets a sample of this many


class Set(NamedTuple):
    title: str
    skills: Path
    rows: list[dict]
    examples: list[dict]
    typed: list[dict]


def json_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def outside_sets(folder):
    typed = json_lines(folder / "typed.jsonl")
    for path in sorted(folder.glob("*/skills.jsonl")):
        name, skills = path.parent.name, HOME / "rosters" / path.parent.name
        for skill in json_lines(path):
            (skills / skill["name"]).mkdir(parents=True)
            (skills / skill["name"] / "SKILL.md").write_text(skill["skill_md"], encoding="utf-8")
        rows, examples = (json_lines(path.with_stem(stem)) for stem in ("rows", "examples"))
        yield Set(name, skills, rows, examples, typed if name in NO_SKILL_FOR_TYPED else [])


def by_router(subject, *, model=None, taught=False):
    """Like each method, a function from a prompt to the skill ranked first and the names given."""
    examples_path().unlink(missing_ok=True)
    if taught:
        save_examples(Row(row["gold"], row["text"]) for row in subject.examples)
    router = Router(subject.skills, embedding_model=model and str(model), timeout=60)
    assert router.ranker().build() == ("local" if model else "base")

    def route(text):
        decision = router.route(text)
        return next((name for name, _ in decision.candidates), None), decision.skills

    return route


def by_bm25(subject, typed):
    """Over whole skills, with our stems. It names its best if few typed prompts score as high."""
    skills = Router(subject.skills).roster().skills
    index = BM25Okapi([stems(f"{s.name} {s.description} {s.body()}") for s in skills])

    def best(text):
        # By the square root of the length, or else only long prompts would reach the threshold.
        scores = index.get_scores(terms := set(stems(text))) / (len(terms) or 1) ** 0.5
        return scores.max(), skills[scores.argmax()].name

    least = sorted(best(row["text"])[0] for row in typed)[int(len(typed) * (1 - TYPED_LIMIT))]

    def route(text):
        score, name = best(text)
        return name, [name] if score > least else []

    return route


def by_lockkeeper(subject, program):
    home = HOME / "lockkeeper" / subject.title
    for skill in Router(subject.skills).roster().skills:
        shutil.copytree(Path(skill.path).parent, home / ".claude/skills" / skill.name)

    def run(command, prompt=""):
        event = json.dumps({"prompt": prompt, "hook_event_name": "UserPromptSubmit"})
        options = {"env": os.environ | {"HOME": str(home)}, "cwd": home, "text": True}
        return subprocess.check_output([program, command], input=event, **options)

    def route(text):
        names = re.findall(r"- skill (\S+) ", run("route-hook", text))
        return next(iter(names), None), names

    run("init")
    run("rebuild")
    return route


def report(subject, method, route, most=None):
    """Print a line of the table, and return the hit rate."""

    def measured(rows):
        rows = random.Random(0).sample(rows, min(len(rows), most or len(rows)))
        return measure([Outcome(labelled(row), *route(row["text"])) for row in rows])

    top1, hit, wrong, needless, names = measured(subject.rows)
    typed = measured(subject.typed).needless
    timing.row(
        *(subject.title, method),
        *(f"{rate.share:.3f}" for rate in (top1, hit, wrong)),
        f"{needless.rows} of {needless.of}" if needless.of else "",
        f"{typed.share:.3f}" if typed.of else "",
        f"{names:.2f}" if names else "",
    )
    return hit.share


def labelled(row):
    return Labelled(0, row["text"], tuple(filter(None, [row.get("gold"), *row.get("also", ())])))


def main(roster, model, lockkeeper, outside=None):
    everyday, others = (json_lines(TRAINING / f"rows/{n}.jsonl") for n in ("everyday", "hermes"))
    sets = [*(outside_sets(outside) if outside else ())]
    sets.append(Set("everyday, fitted on", roster, everyday, others, []))
    typed = json_lines(outside / "typed.jsonl" if outside else TRAINING / "rows/general-apps.jsonl")
    gains = {False: [], True: []}
    timing.table("set", "method", "top-1", "hit", "wrong", "needless", "typed", "names")
    for subject in sets:
        for taught, title in (False, "untaught"), (True, "taught"):
            base = report(subject, title, by_router(subject, taught=taught))
            local = by_router(subject, model=model, taught=taught)
            gains[taught].append(report(subject, f"{title}, `[local]`", local) - base)
        report(subject, "BM25", by_bm25(subject, typed))
        report(subject, "lockkeeper", by_lockkeeper(subject, lockkeeper), RIVAL_ROWS)
    untaught, taught = (f"{statistics.mean(each):.3f}" for each in gains.values())
    print(f"\n`[local]` adds {untaught} to the mean hit untaught, and {taught} taught.")


if __name__ == "__main__":
    main(*(Path(word).absolute() for word in sys.argv[1:]))
