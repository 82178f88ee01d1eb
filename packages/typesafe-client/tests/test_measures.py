import random

import pytest
from scipy.stats import binomtest

from typesafe_client.kit.measures import Finding, Rate, Scored, at_threshold, recommend


def calibrated(count, chance):
    """Claims that are right exactly as often as their probability says."""
    return [Scored(p := chance.random(), chance.random() < p) for _ in range(count)]


@pytest.mark.parametrize("rate", [Rate(0, 20), Rate(7, 9), Rate(300, 300)])
def test_an_interval_is_wilsons(rate):
    assert rate.interval == pytest.approx(tuple(binomtest(*rate).proportion_ci(method="wilson")))


def test_a_recommended_threshold_holds_on_new_rows():
    chance, found = random.Random(1), []
    for _ in range(40):
        finding, cut = recommend(calibrated(1000, chance), calibrated(1000, chance), 0.85)
        if finding is Finding.CONFIRMED:
            found.append((1 + cut.threshold) / 2)  # its true precision
    assert len(found) >= 35
    assert sum(precision < 0.85 for precision in found) <= 2
    assert max(found) < 0.95


def test_a_threshold_accepts_the_claim_that_set_it():
    claims = [Scored(0.8996, True)] * 100 + [Scored(0.2, False)] * 100
    assert recommend(claims, claims, 0.9).held_out == at_threshold(claims, 0.899)


@pytest.mark.parametrize(
    ("tuning", "held_out", "finding"),
    [
        ([True] * 10, [True] * 10, Finding.TOO_THIN),
        ([True] * 92 + [False] * 8, [True] * 100, Finding.TOO_THIN),
        ([True] * 100, [], Finding.TOO_THIN),
        ([True] * 100, [True, False] * 50, Finding.NOT_CONFIRMED),
        ([True, False] * 50, [True] * 100, Finding.OUT_OF_REACH),
    ],
)
def test_no_threshold_is_recommended_on_weak_evidence(tuning, held_out, finding):
    halves = ([Scored(0.9, correct) for correct in half] for half in (tuning, held_out))
    assert recommend(*halves, 0.9).finding is finding
