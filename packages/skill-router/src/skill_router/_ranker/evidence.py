"""All that the net is told about a prompt and the few skills that might fit it.

It is told how rare a word is and where it stands, never which word it is. After a change here, fit
the weights again.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from .lexicon import UNKNOWN
from .postings import Spread
from .profile import USUAL_STEMS, Profile
from .prompt import Prompt, Term
from .text import is_unspaced, spellings

LARGEST_FITTED = 176  # skills; a larger roster is told to the net as this one

Figures = Sequence[float]


class Contender(NamedTuple):
    profile: Profile
    score: float  # of the first pass
    best_rival: float
    likeness: Figures = ()  # by the embedding model


class Evidence(NamedTuple):
    words: set[str]
    terms: list[Figures]
    matches: list[list[Figures]]  # by contender, then by term
    overall: list[Figures]  # by contender


def gather(
    prompt: Prompt, spreads: list[Spread], contenders: list[Contender], skills: int
) -> Evidence:
    size = math.log(min(skills, LARGEST_FITTED)) / math.log(LARGEST_FITTED)
    length = math.log(len(prompt.terms)) / 3
    total = sum(spread.rarity for spread in spreads) + 0.1
    terms = list(zip(prompt.terms, spreads, strict=True))
    said = {term.stem for term in prompt.terms}
    return Evidence(
        prompt.words,
        [(*_of_term(term, spread), spread.rarity / total, size, length) for term, spread in terms],
        [[_of_match(term, spread, each.profile) for term, spread in terms] for each in contenders],
        [
            (*_of_contender(each, said, total), size, length, *prompt.kind, *each.likeness)
            for each in contenders
        ],
    )


def _of_term(term: Term, spread: Spread) -> Figures:
    stem, word = term.stem, term.word
    is_ours = stem.isascii()
    return (
        spread.rarity,
        spread.users == 0,
        spread.users == 1,
        word is UNKNOWN and is_ours,
        not is_ours,
        is_unspaced(stem),
        word.in_english,
        math.log1p(100 * word.in_skills) / 4,
        word.verb,
        word.noun,
        word.proper,
        not stem.isalpha(),
        min(len(stem), 10) / 10,
        *term.usage,
    )


def _of_match(term: Term, spread: Spread, skill: Profile) -> Figures:
    stem, related = term.stem, term.word.related
    weight, count = skill.weight(stem), skill.body.get(stem, 0)
    phrases = (f" {term.before} {stem} ", f" {stem} {term.after} ") if weight else ()
    joined = [stem + term.after] * bool(term.after) + [term.before + stem] * bool(term.before)
    in_body = [skill.weight(other) * related[other] for other in related.keys() & skill.body.keys()]
    is_short = stem in skill.name or stem in skill.description
    return (
        weight,
        weight and weight / max(weight, spread.best_weight),
        stem in skill.name,
        (stem in skill.name) / (len(skill.name) or 1),
        stem in skill.description,
        stem in skill.description[:5],
        stem in skill.tags,
        stem in skill.headings,
        stem in skill.opening,
        math.log1p(count) / 3,
        any(phrase in skill.short_text for phrase in phrases),
        count > 0 and any(phrase in skill.body_text for phrase in phrases),
        max(1.0 * (stem in skill.aliases), 0, *map(skill.weight, joined)),
        not is_short and not skill.aliases.isdisjoint(spellings(stem)),
        max(map(related.__getitem__, related.keys() & skill.name), default=0),
        max(map(related.__getitem__, related.keys() & skill.description), default=0),
        max(in_body, default=0),
    )


def _of_contender(contender: Contender, said: set[str], total: float) -> Figures:
    skill, score, rival, _ = contender
    return (
        math.log1p(score),
        score / total,
        (score - rival) / (score + rival + 0.3),
        math.log1p(rival),
        len(said.intersection(skill.name)) / (len(set(skill.name)) or 1),
        len(said.intersection(skill.description)) / (len(set(skill.description)) + 2),
        bool(skill.tags),
        math.log1p(min(len(skill.description), 80)) / 4,
        math.log1p(min(skill.length / USUAL_STEMS, 3) * 10) / 3,
    )
