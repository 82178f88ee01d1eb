"""Cross-validate the built-in ranker and print its figures. With --save, fit it too.

Usage: python fit.py [--tier base|local] [--save]
"""

import argparse
import json
from collections import defaultdict
from itertools import compress
from pathlib import Path

import network
import numpy as np
from cases import FOLDS, all_cases, anchors, ordinary

from skill_router._eval import Outcome, measure
from skill_router._labels import Labelled
from skill_router._models import Candidate
from skill_router._policy import short_list
from skill_router._ranker.features import feature_names
from skill_router._ranker.model import FOLDER, VERSION
from skill_router._settings import Settings
from typesafe_client.kit.cli import print_table

AIM = 0.01  # the share of ordinary work that may get a hint
DEFAULTS = Settings()
TEACHING = {"none": "untaught", "all": "taught", "rows": "taught other rows too"}


def weigh(case):
    """How much a case counts in fitting."""
    weight = 0.5 if case.form == "bare" else 1
    if case.row.right and not case.right:  # Its skill is not there, but another may really do.
        is_stranger = case.row.roster != case.roster
        return weight * (1 if is_stranger else 0.4) * (1 if case.form == "small" else 0.4)
    return weight


def cross_validate(cases, table, weights):
    """Each case's log odds, by a fit that saw nothing of its fold."""
    folds = np.array([case.row.fold for case in cases])
    log_odds = np.zeros_like(table.offsets)
    for fold in range(FOLDS):
        fitted = network.fit(table.rows(folds != fold), weights[folds != fold])
        log_odds[folds == fold] = fitted.forward(table.rows(folds == fold))[1]
    return log_odds


def outcomes_of(cases, log_odds):
    """What the router would do with each case."""
    for case, scores in zip(cases, network.scores(log_odds).tolist(), strict=True):
        ranked = sorted(map(Candidate, case.contenders, scores), key=lambda each: -each.score)
        names = short_list(ranked, confidence=DEFAULTS.confidence, max_skills=DEFAULTS.max_skills)
        row = Labelled(0, case.row.text, tuple(case.right))
        yield Outcome(row, ranked[0].name if ranked else None, tuple(names))


def shift_to_aim(cases, log_odds, taught):
    """What to add to the log odds, so that AIM of ordinary work gets a hint on a whole roster."""
    wanted = [(c.row.roster, c.form, c.taught) == (None, "whole", taught) for c in cases]
    cases, log_odds = list(compress(cases, wanted)), log_odds[wanted]
    low, high = -4, 4
    while high - low > 0.01:
        shift = (low + high) / 2
        share = measure(list(outcomes_of(cases, log_odds + shift))).needless.share
        low, high = (low, shift) if share > AIM else (shift, high)
    return low


def calibrate(cases, table, log_odds, tier):
    """Shift all skills, and the taught ones again. Gives the log odds, and the shift by feature."""
    untaught, taught = (shift_to_aim(cases, log_odds, share) for share in ("none", "all"))
    shift = np.zeros(table.features.shape[-1])
    shift[-1], shift[feature_names(tier).index("taught")] = untaught, taught - untaught
    return log_odds + table.features @ shift, shift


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
    fields["ordinary"] = {stem: count for stem, count in sorted(ordinary().items()) if count > 1}
    fields["anchors"] = anchors() if tier == "local" else []
    lines = ",\n".join(f'"{name}": {json.dumps(value)}' for name, value in fields.items())
    Path(FOLDER, f"{tier}.json").write_text(f"{{\n{lines}\n}}\n", newline="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tier", choices=["base", "local"], action="append")
    parser.add_argument("--save", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()
    for tier in arguments.tier or ["base", "local"]:
        cases = list(all_cases(tier))
        words = network.common_words(cases)
        table, weights = network.Table.of(cases, words), np.array([weigh(case) for case in cases])
        log_odds, shift = calibrate(cases, table, cross_validate(cases, table, weights), tier)
        print("\nEach cell is top-1 / hit / wrong / needless / names.")
        print_table([f"{tier}, cross-validated", *TEACHING.values()], report(cases, log_odds))
        if arguments.save:
            fitted = network.fit(table, weights)
            save(tier, fitted._replace(direct=fitted.direct + shift), words)


if __name__ == "__main__":
    main()
