"""Set the point at which the fitted ranker speaks, by how often ordinary work gets a hint."""

from itertools import compress

import network
import numpy as np
from cases import STORES

from skill_router._eval import Outcome, measure
from skill_router._labels import Labelled
from skill_router._models import Candidate
from skill_router._policy import short_list
from skill_router._ranker.features import feature_names
from skill_router._settings import Settings

SESSIONS = "general-sessions"  # the rows that are most like what people type all day
# The share of those that may get a hint, on each kind of roster.
AIM = 0.020
AIM_TAUGHT = 0.026  # A taught hint is more often right.
AIM_STORE = 0.017  # Among many skills of one line each, a hint is more often wrong.
AIM_SMALL = 0.006  # A few skills should draw fewer hints than a hundred do.
FILE_PULL = 1.8  # towards a skill for the type of file named, which too few of our rows teach
DEFAULTS = Settings()


def outcomes_of(cases, log_odds):
    """What the router would do with each case."""
    for case, scores in zip(cases, network.scores(log_odds).tolist(), strict=True):
        ranked = sorted(map(Candidate, case.contenders, scores), key=lambda each: -each.score)
        names = short_list(ranked, confidence=DEFAULTS.confidence, max_skills=DEFAULTS.max_skills)
        row = Labelled(0, case.row.text, tuple(case.right))
        yield Outcome(row, ranked[0].name if ranked else None, tuple(names))


def shift_to_aim(cases, log_odds, feature, aim):
    """How much of a feature to add to the log odds, so that `aim` of the cases get a hint."""
    low, high = -4, 4
    while high - low > 0.01:
        shift = (low + high) / 2
        share = measure(list(outcomes_of(cases, log_odds + shift * feature))).needless.share
        low, high = (low, shift) if share > aim else (shift, high)
    return (low + high) / 2


def calibrate(cases, table, log_odds, tier):
    """Meet the aim on each kind of roster in turn. Gives the log odds, and the shift by feature."""
    columns = {name: column for column, name in enumerate([*feature_names(tier), "always"])}
    in_sessions = np.array([case.row.file == SESSIONS for case in cases])
    roster, form, taught = np.array([case.plan for case in cases]).T
    is_store = (form == "whole") & np.isin(roster, STORES)
    is_usual = (form == "whole") & ~is_store
    kinds = [
        ("always", is_usual & (taught == "none"), AIM),
        ("taught", is_usual & (taught == "all"), AIM_TAUGHT),
        ("bare_among_many", is_store, AIM_STORE),
        ("few_skills", form == "small", AIM_SMALL),
    ]
    shift = np.zeros(len(columns))
    shift[columns["file_type"]] = FILE_PULL
    for name, kind, aim in kinds * 3:  # Each shift moves the other kinds a little.
        which, column = in_sessions & kind, columns[name]
        features = table.features[which]
        so_far = log_odds[which] + features @ shift
        turns = list(compress(cases, which))
        shift[column] += shift_to_aim(turns, so_far, features[..., column], aim)
    return log_odds + table.features @ shift, shift
