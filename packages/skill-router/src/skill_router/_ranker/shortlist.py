"""From a prompt to the few skills that might fit it, with the evidence on each."""

import heapq
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .._models import Skill
from . import postings
from .evidence import Contender, Evidence, Likeness, gather
from .profile import Profile
from .prompt import read_prompt
from .shelf import Shelf

if TYPE_CHECKING:
    from .meaning import Meaning

CONTENDERS = 4


class Shortlist(NamedTuple):
    order: list[int]  # places in the roster; the contenders come first
    rough: list[float]  # the first pass's scores, by place
    evidence: Evidence | None  # None if no skill has anything to do with the prompt


def word_shelf(folder: Path, skills: Sequence[Skill]) -> Shelf:
    return Shelf(folder, skills, lambda skill: tuple(Profile.of(skill)), postings.buckets)


def shortlist(text: str, words: Shelf, meaning: "Meaning | None", limit: int = 0) -> Shortlist:
    prompt, skills = read_prompt(text), len(words.skills)
    scores, spreads = postings.search(words.shares, skills, prompt.terms)
    rough = scores
    if meaning:
        vector = meaning.embed(text)
        pairs = zip(scores, meaning.nearness(vector), strict=True)
        rough = [math.log1p(score) + 4 * max(near, 0) for score, near in pairs]
    order = heapq.nlargest(max(limit, CONTENDERS), range(skills), key=rough.__getitem__)
    # By words alone, a skill with less than half the best score all but never wins.
    least = 0 if meaning else max(scores, default=0) / 2
    places = [place for place in order[:CONTENDERS] if rough[place] > least]
    if not places or not prompt.terms:
        return Shortlist(order, rough, None)
    first, second = heapq.nlargest(2, [*scores, 0])
    likenesses = [Likeness((), [()] * len(prompt.terms))] * len(places)
    if meaning:
        likenesses = meaning.likenesses(vector, [term.form for term in prompt.terms], places)
    contenders = [
        Contender(
            Profile._make(words.record(place)),
            scores[place],
            second if scores[place] == first else first,
            likeness,
        )
        for place, likeness in zip(places, likenesses, strict=True)
    ]
    return Shortlist(order, rough, gather(prompt, spreads, contenders, skills))
