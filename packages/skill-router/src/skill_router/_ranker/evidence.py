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
from .text import is_unspaced

LARGEST_FITTED = 176  # skills; a larger roster is told to the net as this one

Figures = Sequence[float]

_UNUSED = (0,) * 12


class Likeness(NamedTuple):
    """What the embedding model adds, in the local tier."""

    overall: Figures
    by_term: Sequence[Figures]


class Contender(NamedTuple):
    profile: Profile
    score: float  # of the first pass
    best_rival: float
    likeness: Likeness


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
    shared = (size, length, *prompt.kind)
    return Evidence(
        prompt.words,
        [(*_of_term(term, spread), spread.rarity / total, size, length) for term, spread in terms],
        [_of_matches(terms, each) for each in contenders],
        [(*_of_skill(each, said, total), *shared, *each.likeness.overall) for each in contenders],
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


def _of_matches(terms: list[tuple[Term, Spread]], contender: Contender) -> list[Figures]:
    skill = contender.profile
    return [
        (*_of_use(term, spread, skill), *_of_kin(term, skill), *likeness)
        for (term, spread), likeness in zip(terms, contender.likeness.by_term, strict=True)
    ]


def _of_use(term: Term, spread: Spread, skill: Profile) -> Figures:
    """Where the skill has the term itself."""
    stem, name, used = term.stem, skill.name, skill.weights
    if (weight := used.get(stem)) is None:
        return _UNUSED
    before, after = f" {term.before} {stem} ", f" {stem} {term.after} "
    return (
        weight,
        weight / max(weight, spread.best_weight),
        stem in name,
        stem in name and 1 / len(name),
        stem in skill.description,
        stem in skill.description[:5],
        stem in skill.tags,
        stem in skill.headings,
        stem in skill.opening,
        math.log1p(skill.counts.get(stem, 0)) / 3,
        before in skill.short_text or after in skill.short_text,
        (term.before in used and before in skill.body_text)
        or (term.after in used and after in skill.body_text),
    )


def _of_kin(term: Term, skill: Profile) -> Figures:
    """Where it has the term run into a neighbour or spelled otherwise, or a related word."""
    related, aliases = term.word.related, skill.aliases
    in_name = in_description = in_body = 0.0
    for other in related.keys() & skill.weights.keys():
        in_body = max(in_body, related[other] * skill.weights[other])
        if other in skill.name:
            in_name = max(in_name, related[other])
        if other in skill.description:
            in_description = max(in_description, related[other])
    return (
        term.stem in aliases or max([skill.weights.get(each, 0) for each in term.joined]),
        not aliases.isdisjoint(term.spellings),
        in_name,
        in_description,
        in_body,
    )


def _of_skill(contender: Contender, said: set[str], total: float) -> Figures:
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
