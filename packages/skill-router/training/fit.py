"""Cross-validate the built-in ranker by skill and print its figures. With --save, fit it too.

Usage: python fit.py [COOKBOOK.jsonl] [--tier base|local] [--save]
"""

import argparse
import json
import math
from functools import partial
from pathlib import Path

import torch
from cases import ANY_ROSTER, BENCHMARK, FOLDS, HERE, SIZES, cases, made_rows, read_rows
from network import fit

from skill_router._eval.labels import Labelled
from skill_router._eval.measures import Outcome, measure
from skill_router._ranker.net import FOLDER
from typesafe_client.kit.cli import print_table

# The limit is 0.05. The margin is for the luck of any hundred rows.
NEEDLESS = 0.03
# How much a case counts in fitting. Bare skills give less evidence, so silence is worth more there.
BY_TWIST = {"without": 0.08, "nearest": 0.5}
BY_FORM = {"whole": 0.7, "untagged": 0.5, "bare": 0.8}
SMALL_ROSTER, BARE_AND_COVERED = 0.35, {"base": 0.4, "local": 0.25}


def weigh(tier, case):
    weight = BY_TWIST.get(case.twist) or (SMALL_ROSTER if case.size else BY_FORM[case.form])
    return weight * (BARE_AND_COVERED[tier] if case.form == "bare" and case.right else 1)


def best(net, case):
    """The case, and its first skill's score and name."""
    scores = net.scores(case.evidence) if case.evidence else []
    return case, *max(zip(scores, case.contenders, strict=True), default=(0, None))


def cross_validate(all_cases, tier):
    for fold in range(FOLDS):
        net = fit([case for case in all_cases if case.row.fold != fold], partial(weigh, tier))
        yield from (best(net, case) for case in all_cases if case.row.fold == fold)


def threshold(results):
    """The lowest score that keeps to NEEDLESS, over all uncovered rows in everyday's mix."""
    uncovered = [
        (case.row, score)
        for case, score, _ in results
        if case.row.roster in (BENCHMARK, ANY_ROSTER) and not case.row.right and is_plain(case)
    ]
    mix = [row.kind for row, _ in uncovered if row.file == "everyday"]
    kinds = [row.kind for row, _ in uncovered]
    share = 0
    for row, score in sorted(uncovered, key=lambda pair: -pair[1]):
        share += mix.count(row.kind) / len(mix) / kinds.count(row.kind)
        if share > NEEDLESS:
            return score + 1e-6


def is_plain(case, size=None, form="whole"):
    return (case.size, case.form, case.twist) == (size, form, "")


def slices():
    def of(files, **shape):
        return lambda case: case.row.file in files and is_plain(case, **shape)

    def sized(size):
        return lambda case: case.row.file in every and case.size == size and not case.twist

    every = ("cookbook", "everyday", BENCHMARK)
    yield "cookbook", of(["cookbook"])
    yield "everyday", of(["everyday"])
    yield "our other rows for that roster", of([BENCHMARK, ANY_ROSTER])
    yield "cookbook, descriptions only", of(["cookbook"], form="bare")
    yield "everyday, descriptions only", of(["everyday"], form="bare")
    yield "ours, descriptions only", of([BENCHMARK, ANY_ROSTER], form="bare")
    for size in SIZES:
        yield f"rosters of {size}", sized(size)
    yield "three other rosters", of(["clawdbot", "adclaw", "workbench"])
    yield "a roster in other languages", of(["world"])
    yield "the right skill taken away", lambda case: case.twist == "without" and not case.size


def report(results, least):
    for title, wanted in slices():
        outcomes = [
            Outcome(Labelled(0, case.row.text, case.right), name, name if score >= least else None)
            for case, score, name in results
            if wanted(case)
        ]
        if outcomes:
            shares = ("-" if not rate.of else f"{rate.share:.3f}" for rate in measure(outcomes))
            yield title, len(outcomes), *shares


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cookbook", type=Path, nargs="?")
    parser.add_argument("--tier", choices=["base", "local"], action="append")
    parser.add_argument("--save", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    files = [*sorted((HERE / "rows").glob("*.jsonl")), *filter(None, [arguments.cookbook])]
    rows = [row for path in files for row in read_rows(path)]
    rows += made_rows(rows.copy())
    for tier in arguments.tier or ["base", "local"]:
        all_cases = list(cases(rows, tier))
        results = list(cross_validate(all_cases, tier))
        least = threshold(results)
        headers = [f"{tier}, cross-validated", "rows", "top-1", "right", "wrong", "needless"]
        print_table(headers, report(results, least))
        if arguments.save:
            net = fit(all_cases, partial(weigh, tier))
            net = net._replace(shift=round(math.log(least / (1 - least)), 4))
            text = json.dumps(net._asdict(), separators=(",", ":"))
            Path(FOLDER, f"{tier}.json").write_text(f"{text}\n")


if __name__ == "__main__":
    main()
