"""Cross-validate the built-in ranker by skill and print its figures. With --save, fit it too.

Usage: python fit.py [COOKBOOK.jsonl] [--tier base|local] [--save]
"""

import argparse
import json
import math
from collections import Counter
from pathlib import Path

import torch
from cases import ANY_ROSTER, BENCHMARK, FOLDS, HERE, SIZES, cases, made_rows, read_rows
from network import fit

from skill_router._eval.labels import Labelled
from skill_router._eval.measures import Outcome, measure
from skill_router._ranker.net import FOLDER, Net
from typesafe_client.kit.cli import print_table

# For needless hints. The margin between them is for the luck of any hundred rows.
AIM, LIMIT = 0.03, 0.05
# How much a case counts in fitting. Bare skills give less evidence, so silence is worth more there.
BY_TWIST = {"without": 0.04, "nearest": 0.4}
BY_FORM = {"whole": 0.7, "untagged": 0.5, "bare": 0.8}
SMALL_ROSTER = 0.25
BARE_AND_FOUND = {"base": 0.35, "local": 0.15}
VOTERS = {"base": 2, "local": 3}
# Their uncovered rows are few and unlike the rest, and would else get too many hints.
SCARCE = {"base": ["world"], "local": ["world", "cookbook"]}


def fit_tier(some_cases, tier):
    def weigh(case):
        weight = BY_TWIST.get(case.twist) or (SMALL_ROSTER if case.size else BY_FORM[case.form])
        if case.row.file in SCARCE[tier] and not case.right:
            return weight * 3
        is_found = case.contenders[0] in case.right
        return weight * (BARE_AND_FOUND[tier] if case.form == "bare" and is_found else 1)

    return fit(some_cases, weigh, VOTERS[tier])


def best(net, case):
    """The case, and its first skill's score and name."""
    scores = net.scores(case.evidence) if case.evidence else []
    return case, *max(zip(scores, case.contenders, strict=True), default=(0, None))


def cross_validate(all_cases, tier):
    for fold in range(FOLDS):
        net = Net(fit_tier([case for case in all_cases if case.row.fold != fold], tier))
        yield from (best(net, case) for case in all_cases if case.row.fold == fold)


def threshold(results):
    """The lowest score that keeps to the limit on each benchmark file, and to AIM overall.

    Overall is all our uncovered rows for that roster, each kind weighted as in the everyday file.
    """
    uncovered = [
        (score, case.row)
        for case, score, _ in results
        if case.row.roster in (BENCHMARK, ANY_ROSTER) and not case.row.right and is_plain(case)
    ]
    kinds = Counter(row.kind for _, row in uncovered)
    mix = Counter(row.kind for _, row in uncovered if row.file == "everyday")
    files = Counter(row.file for _, row in uncovered)
    overall, by_file = 0, Counter()
    for score, row in sorted(uncovered, reverse=True):  # noqa: B007
        overall += mix[row.kind] / mix.total() / kinds[row.kind]
        by_file[row.file] += 1 / files[row.file]
        if overall > AIM or max(by_file["cookbook"], by_file["everyday"]) > LIMIT:
            break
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
    for file in every[:2]:
        yield f"{file}, rosters of 12", of([file], size=12)
    yield "four other rosters", of(["clawdbot", "adclaw", "workbench", "studio"])
    yield "a roster in other languages", of(["world"])
    yield "a few skills, the nearest among them", lambda case: case.twist == "nearest"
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
            shift = round(math.log(least / (1 - least)), 4)
            weights = fit_tier(all_cases, tier)._replace(shift=shift)
            text = json.dumps(weights._asdict(), separators=(",", ":"))
            Path(FOLDER, f"{tier}.json").write_text(f"{text}\n")


if __name__ == "__main__":
    main()
