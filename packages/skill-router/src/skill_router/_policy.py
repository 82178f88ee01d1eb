"""From scores to a Decision. Nothing here reads, writes or asks anything."""

import re
from collections.abc import Collection, Sequence

from ._models import Candidate, Decision, Failure, Reason, Request, Verdict
from ._settings import Settings

LEAST_SCORES = (0, 0.04, 0.08)  # for each place in a list: a long one is slower to choose from
CROWD_COST = 4
CERTAIN = 0.98  # Skills that share this much are near twins, and no crowd.

# "..., and use pdf-tools" only says how to do the task before it.
_FURTHER_TASK = r"(?i)\b(?:and|then|also) (?!(?:please )?(?:use|load|with)\b)"
_YES_OR_NO = "the judge gave no real probabilities, so its answers count as a plain yes or no"


def decide(
    request: Request,
    ranked: Sequence[Candidate] | None,
    judged: Verdict | Failure | None,
    settings: Settings,
) -> Decision:
    """Which skills to name, and why. The hint is yet to be written.

    Args:
        request: what the person asked.
        ranked: the built-in ranker's best, in order; None if its index is not ready.
        judged: what came of asking the judge; None if it was not asked.
        settings: the mode and the thresholds.
    """
    if request.named:
        return _as_named(request, ranked or (), settings)
    if isinstance(judged, Verdict):
        return _by_judge(judged, settings)
    if judged and settings.mode == "on":
        return Decision(judged.reason, "judge", judge_failure=judged)
    decision = _by_ranker(ranked, request.refused, settings)
    if judged:  # The ranker stood in. Its silence must not hide that the judge is down.
        reason = decision.reason if decision.skills else judged.reason
        return decision._replace(reason=reason, judge_failure=judged)
    return decision


def short_list(ranked: Sequence[Candidate], *, confidence: float, max_skills: int) -> list[str]:
    """The best skill and its real rivals, if between them they are likely enough to be right."""
    scores = [each.score for each in ranked[:5]]
    places = zip(ranked[:max_skills], LEAST_SCORES, strict=False)
    best = [each for each, least in places if each.score > least]
    # A request for two tasks has two skills that are each likely enough, and needs no third.
    if len(sure := [each.name for each in best if each.score >= confidence]) > 1:
        return sure
    # Where a fourth and a fifth skill are close behind, the right one is often none of the five.
    crowd = 0 if sure or sum(scores) >= CERTAIN else CROWD_COST * sum(scores[3:])
    is_likely = sum(each.score for each in best) - crowd >= confidence
    return [each.name for each in best] if is_likely else []


def without_repeats(
    decision: Decision, *, loaded: Collection[str], hinted: Collection[str], confidence: float
) -> Decision:
    """Leave out the skills that a conversation has loaded, or was told of a few turns ago.

    Where the best of a short list goes, the others were only its alternatives. They go with it,
    but for one that is likely enough by itself.
    """
    new = [name for name in decision.skills if name not in loaded and name not in hinted]
    if len(new) == len(decision.skills):
        return decision
    best, scores = decision.skills[0], dict(decision.candidates)
    if best not in new:
        new = [name for name in new if scores[name] >= confidence]
    if not new:
        reason = Reason.ALREADY_LOADED if best in loaded else Reason.RECENTLY_HINTED
        return decision._replace(reason=reason, skill=None, skills=())
    is_sure = len(new) == 1 and scores[new[0]] >= confidence
    return decision._replace(skill=new[0] if is_sure else None, skills=tuple(new))


def _as_named(request: Request, ranked: Sequence[Candidate], settings: Settings) -> Decision:
    """The skills that the person asked for, and a sure one for any further task of theirs."""
    chosen = [Candidate(name, 1.0) for name in request.named]
    if settings.mode != "on" and re.search(_FURTHER_TASK, request.words):
        settled = {*request.named, *request.refused}
        chosen += [c for c in ranked if c.score >= settings.confidence and c.name not in settled]
    candidates = tuple(chosen[: settings.max_skills])
    return _naming(Decision(Reason.FITS, candidates=candidates), [name for name, _ in candidates])


def _by_judge(verdict: Verdict, settings: Settings) -> Decision:
    skill, reason = verdict.decide(gate=settings.gate, fits=settings.fits)
    detail = None if verdict.real_probabilities else _YES_OR_NO
    decision = Decision(reason, "judge", verdict.candidates, detail=detail)
    return _naming(decision, [skill] if skill else [])


def _by_ranker(
    ranked: Sequence[Candidate] | None, refused: Collection[str], settings: Settings
) -> Decision:
    if ranked is None:
        return Decision(Reason.INDEXING)
    allowed = tuple(each for each in ranked if each.name not in refused)
    names = short_list(allowed, confidence=settings.confidence, max_skills=settings.max_skills)
    if names:
        return _naming(Decision(Reason.FITS, candidates=allowed), names)
    return Decision(Reason.RULED_OUT if refused else Reason.NOTHING_FITS, candidates=allowed)


def _naming(decision: Decision, names: Sequence[str]) -> Decision:
    return decision._replace(skill=names[0] if len(names) == 1 else None, skills=tuple(names))
