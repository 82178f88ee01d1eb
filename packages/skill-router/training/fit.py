"""Cross-validate the built-in ranker and print its figures. With --save, fit it too.

Usage: python fit.py [--tier base|local] [--save]
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

import network
import numpy as np
from calibration import calibrate, outcomes_of
from cases import FOLDS, all_cases, anchors, ordinary

from skill_router._eval import measure
from skill_router._ranker.features import feature_names
from skill_router._ranker.model import FOLDER, VERSION
from typesafe_client.kit.cli import print_table

COVERED = 0.4  # rows that need a skill, to each one of ordinary work
NEAR_MISS = 4  # the weight of a row that was written to tempt its roster
BLUR = 0.5  # in standard deviations
BY_VECTORS = (
    *("meaning", "description_meaning", "examples_meaning"),
    *("nearest_word", "near_words", "farthest_word"),
)
TEACHING = {"none": "untaught", "all": "taught", "rows": "taught other rows too"}


def weigh(cases):
    """How much each case counts in fitting."""
    # However many rows a roster has, its skills are no more often needed than another's.
    covered = Counter(case.plan for case in cases if case.right)
    ordinary_work = Counter(case.plan for case in cases if case.row.roster is None)

    def weight(case):
        if case.right:
            share = COVERED * ordinary_work[case.plan] / covered[case.plan]
            return 1 if case.form == "small" else min(share, 2)
        if case.row.right:  # Its skill is not there, but another may really do.
            is_stranger = case.row.roster != case.roster
            return (1 if is_stranger else 0.4) * (1 if case.form == "small" else 0.4)
        return NEAR_MISS if case.row.roster and case.form == "whole" else 1

    return np.array([weight(case) * (0.5 if case.form == "bare" else 1) for case in cases])


def blur(table, tier):
    """The table to fit on, with noise in what the lexicon's vectors say.

    One model wrote both our rows and our topics, so the vectors suit these rows better than
    other people's. Without the noise, the fit would trust them too much.
    """
    features, draw = table.features.copy(), np.random.default_rng(0)
    columns = [n for n, name in enumerate(feature_names(tier)) if name.startswith(BY_VECTORS)]
    noise = draw.normal(size=(*features.shape[:2], 1))
    values = features[..., columns]
    spread = values[table.offsets > network.ABSENT].std(0)
    features[..., columns] += BLUR * spread * (noise - noise.mean(1, keepdims=True)) * (values != 0)
    return table._replace(features=features)


def cross_validate(cases, table, blurred, weights):
    """Each case's log odds, by a fit that saw nothing of its fold."""
    folds = np.array([case.row.fold for case in cases])
    log_odds = np.zeros_like(table.offsets)
    for fold in range(FOLDS):
        fitted = network.fit(blurred.rows(folds != fold), weights[folds != fold])
        log_odds[folds == fold] = fitted.forward(table.rows(folds == fold))[1]
    return log_odds


def report(cases, log_odds):
    """A line for each slice of the cases, with a cell for each way of teaching."""
    slices = defaultdict(lambda: defaultdict(list))
    for case, outcome in zip(cases, outcomes_of(cases, log_odds), strict=True):
        for title in slices_of(case):
            slices[title][case.taught].append(outcome)
    for title, outcomes in sorted(slices.items()):
        yield title, *(figures(outcomes[taught]) for taught in TEACHING)


def slices_of(case):
    if case.row.roster not in (None, case.roster):
        return [] if case.right else [f"(other rosters' requests, {case.form} rosters)"]
    if case.row.right and not case.right:
        return ["(the right skill taken away)"]
    if case.row.roster is None:
        return [f"(ordinary work, {case.form} rosters)"]
    if case.form != "whole":
        return [f"({case.form} rosters)"]
    return ["(all rosters)", *{case.roster, case.row.file}]


def figures(outcomes):
    *rates, names = measure(outcomes)
    shares = [*(rate.share for rate in rates), names]
    return " / ".join("-" if share is None else f"{share:.2f}" for share in shares)


def save(tier, fitted, words):
    fields = {"version": VERSION, "features": feature_names(tier), **fitted.fields(words)}
    fields["ordinary"] = {stem: count for stem, count in sorted(ordinary().items()) if count > 3}
    fields["anchors"] = anchors() if tier == "local" else []
    lines = ",\n".join(f'"{name}": {json.dumps(value)}' for name, value in fields.items())
    Path(FOLDER, f"{tier}.json").write_text(f"{{\n{lines}\n}}\n", newline="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tier", choices=["base", "local"], action="append")
    parser.add_argument("--save", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()
    for tier in arguments.tier or ["base", "local"]:
        cases = all_cases(tier)
        words = network.common_words(cases)
        table, weights = network.Table.of(cases, words), weigh(cases)
        blurred = blur(table, tier)
        log_odds = cross_validate(cases, table, blurred, weights)
        log_odds, shift = calibrate(cases, table, log_odds, tier)
        print("\nEach cell is top-1 / hit / wrong / needless / names.")
        print_table([f"{tier}, cross-validated", *TEACHING.values()], report(cases, log_odds))
        if arguments.save:
            fitted = network.fit(blurred, weights)
            save(tier, fitted._replace(direct=fitted.direct + shift), words)


if __name__ == "__main__":
    main()
