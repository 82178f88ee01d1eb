"""From scores to a decision."""

import pytest

from skill_router import Candidate, Failure, Reason, Verdict
from skill_router._models import Request
from skill_router._policy import decide, without_repeats
from skill_router._settings import Settings

ASKED = Request("words")
DOWN = Failure(Reason.JUDGE_TIMEOUT, "no answer")


def ranked(*scores):
    return tuple(map(Candidate, "abcd", scores))


@pytest.mark.parametrize(
    ("scores", "settings", "skills", "skill"),
    [
        ((), {}, "", None),
        ((0.9, 0.04), {}, "a", "a"),
        ((0.9, 0.05), {}, "ab", None),
        ((0.5,), {}, "a", "a"),
        ((0.49, 0.04), {}, "", None),
        ((0.3, 0.3), {}, "ab", None),
        ((0.6, 0.3, 0.07), {}, "ab", None),
        ((0.6, 0.3), {"max_skills": 1}, "a", "a"),
        ((0.9, 0.8, 0.2), {}, "ab", None),
        ((0.2, 0.2, 0.2, 0.01), {}, "abc", None),
        ((0.2, 0.2, 0.2, 0.2), {}, "", None),
        ((0.25, 0.25, 0.25, 0.24), {}, "abc", None),
        ((0.2, 0.2, 0.2), {"max_skills": 2}, "", None),
        ((0.9, 0.8), {"max_skills": 1}, "a", "a"),
        ((0.0, 0.0), {"confidence": 0}, "", None),
    ],
)
def test_the_ranker_names_one_a_few_or_none(scores, settings, skills, skill):
    decision = decide(ASKED, ranked(*scores), None, Settings(**settings))
    assert (decision.skills, decision.skill) == (tuple(skills), skill)
    assert decision.reason is (Reason.FITS if skills else Reason.NOTHING_FITS)


@pytest.mark.parametrize(
    ("scores", "judged", "mode", "skills", "reason", "source"),
    [
        ((0.9,), Verdict(1, 0, (), Candidate("b", 0.9)), "auto", "b", "fits", "judge"),
        ((0.9,), Verdict(1, 0, (), Candidate("b", 0.1)), "auto", "", "nothing_fits", "judge"),
        ((0.9,), Verdict(0, 0, ()), "auto", "", "no_skill_needed", "judge"),
        ((0.3, 0.3), DOWN, "auto", "ab", "fits", "local"),
        ((0.1,), DOWN, "auto", "", "judge_timeout", "local"),
        ((0.9,), DOWN, "on", "", "judge_timeout", "judge"),
    ],
)
def test_the_judge_decides_and_the_ranker_stands_in(scores, judged, mode, skills, reason, source):
    decision = decide(ASKED, ranked(*scores), judged, Settings(mode=mode))
    assert (decision.skills, decision.reason, decision.source) == (tuple(skills), reason, source)


def test_an_index_that_is_not_ready_is_no_finding():
    assert decide(ASKED, None, None, Settings()).reason is Reason.INDEXING


def test_the_person_outranks_the_scores():
    def skills(**wishes):
        return decide(Request("words", **wishes), ranked(0.9, 0.6), None, Settings()).skills

    assert skills(named=("d",)) == ("d",)
    assert skills(refused={"a"}) == ("b",)
    assert skills(refused={"a", "b"}) == ()


@pytest.mark.parametrize(
    ("scores", "loaded", "hinted", "skills", "skill", "reason"),
    [
        ((0.9,), "a", "", "", None, "already_loaded"),
        ((0.9,), "", "a", "", None, "recently_hinted"),
        ((0.9,), "b", "c", "a", "a", "fits"),
        ((0.4, 0.3), "a", "", "", None, "already_loaded"),
        ((0.4, 0.3), "", "b", "a", None, "fits"),
        ((0.9, 0.8), "a", "", "b", "b", "fits"),
    ],
)
def test_a_conversation_is_not_told_twice(scores, loaded, hinted, skills, skill, reason):
    first = decide(ASKED, ranked(*scores), None, Settings())
    decision = without_repeats(first, loaded=set(loaded), hinted=set(hinted), confidence=0.5)
    assert (decision.skills, decision.skill, decision.reason) == (tuple(skills), skill, reason)
