"""Find the few skills that might fit a query, and measure how well each one does.

A feature says how rare a matching word is and where it stands, never which word it is. The weights
file lists the features by name: after a change here, fit the weights again.
"""

import heapq
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from math import log1p
from typing import NamedTuple, Protocol

from .document import Document
from .index import WordIndex
from .lexicon import UNKNOWN
from .phrasing import MEASURES, Phrasing
from .query import Query
from .tokens import FOREIGN_FUNCTION_WORDS, FUNCTION_WORDS
from .vectors import Vector, agreement, cosine, cosine_apart, rough_cosines, signs_of

CONTENDERS = 8
RUNNERS_UP = 24  # that the first pass looks at closely, besides the contenders
MEANING_WEIGHT = 3  # in the first pass, against 1 for the words in common
FEW_SKILLS, MANY_SKILLS = 20, 300  # Beyond 300, our rosters can tell no difference.

_NAMES = """
    skills few_skills query_terms query_weight query_rarest query_agreement query_strength
    query_unusual query_unmatched query_unknown query_salience query_in_english query_in_skills
    query_function_words query_foreign query_is_question query_opens_with_verb query_typical
    words words_cosine words_unusual words_missing best_word name name_covered description
    description_cosine product file_type ruled_out body_length description_length bare_among_many
    typical meaning meaning_apart description_meaning nearest_word near_words farthest_word
    taught examples_count examples examples_cosine examples_unusual examples_best_word
    examples_meaning examples_meaning_apart nearest_example
"""
VIEWS = ("name", "description", "body", "skill", "examples")  # that `[local]` has of a skill
# Each of these is also given as its lead over the third best, so a near twin takes nothing away.
_COMPARED = (
    *("words", "words_cosine", "description_cosine", "description_own_fragments"),
    *("description_meaning", "meaning", "nearest_word"),
    *("examples_cosine", "examples_meaning", "nearest_example", "examples_own_fragments"),
    *("embedded_description", "embedded_skill", "embedded_examples"),
)
_FROM_EXAMPLES = (
    *("examples_cosine", "examples_meaning", "nearest_example"),
    *("examples_own_fragments", "embedded_examples"),
)

Features = dict[str, float]


class Embedded(Protocol):
    """A query as the `[local]` extra's model sees it. The base tier must not import the model."""

    def nearness(self) -> list[float]:
        """To each skill as a whole, from -1 to 1."""

    def features(self, places: Sequence[int]) -> list[Features]:
        """More features for each of these skills."""

    def kind(self) -> list[float]:
        """What kind of message it is, as its nearness to each of the weights file's anchors."""


class Evidence(NamedTuple):
    """All that the model is told about one query."""

    order: list[int]  # places in the roster, the likeliest first
    features: list[Features]  # of the first few: the contenders
    words: set[str]  # the query's, singly and in pairs; "^" stands before the first
    kind: list[float]  # as `Embedded.kind` gives it; empty in the base tier
    nearest_no_skill: float  # how alike the nearest example is that needs no skill


class _Sums(NamedTuple):
    """What the postings alone say of each skill, by its place."""

    words: list[float]
    examples: list[float]
    nearest_example: dict[int | None, float]


def feature_names(tier: str) -> list[str]:
    """The features of "base" or "local", in the order of its weights."""
    names = _NAMES.split()
    names += [f"{field}_{measure}" for field in ("description", "examples") for measure in MEASURES]
    names += [f"embedded_{view}" for view in VIEWS if tier == "local"]
    return names + [f"{name}_lead" for name in _COMPARED if name in names]


def gather(query: Query, index: WordIndex, embedded: Embedded | None, limit: int = 0) -> Evidence:
    """The evidence on the likeliest skills, with at least `limit` in order. Raises Evicted."""
    sums = _add_postings(query, index)
    order = _first_pass(query, index, embedded, sums, max(limit, CONTENDERS))
    means_something = embedded or query.vector or any(sums.words) or any(sums.examples)
    places = order[:CONTENDERS] if query.terms and means_something else []
    shared = _of_query(query, index) if places else {}
    skills, phrasing = index.documents(places), Phrasing.of(query.words)
    described = phrasing.found_in("description", [skill.text for skill in skills])
    taught = phrasing.found_in("examples", [skill.examples_text for skill in skills])
    features = [
        _of_words(query, place, skill, sums)
        | _of_meaning(query, skill, index.centre)
        | _of_examples(query, place, skill, sums)
        | _of_skill(skill, len(index.skills))
        | in_description
        | in_examples
        | shared
        for place, skill, in_description, in_examples in zip(
            places, skills, described, taught, strict=True
        )
    ]
    if embedded:
        features = [a | b for a, b in zip(features, embedded.features(places), strict=True)]
    _add_leads(features)
    return Evidence(
        order,
        features,
        {*query.words, *map(" ".join, pairwise(["^", *query.words]))},
        embedded.kind() if embedded else [],
        sums.nearest_example.get(None, 0),
    )


def _add_postings(query: Query, index: WordIndex) -> _Sums:
    sums = _Sums(
        [0.0] * len(index.skills), [0.0] * len(index.skills), index.nearest_examples(query.text)
    )
    for term in query.terms:
        for place, weight in term.postings.skills.items():
            sums.words[place] += term.weight * weight
        for place, weight in term.postings.taught.items():
            sums.examples[place] += term.taught_weight * weight
    return sums


def _first_pass(
    query: Query, index: WordIndex, embedded: Embedded | None, sums: _Sums, limit: int
) -> list[int]:
    length = math.hypot(*[term.weight for term in query.terms]) or 1
    rough = [max(own, 0.7 * (own + taught)) / length for own, taught in zip(*sums[:2], strict=True)]
    for place, likeness in sums.nearest_example.items():
        if place is not None:
            rough[place] += likeness**3
    if embedded:
        rough = [own + 2 * alike for own, alike in zip(rough, embedded.nearness(), strict=True)]

    def best(count: int, places: Iterable[int], nearness: Callable[[int], float]) -> list[int]:
        return heapq.nlargest(count, places, key=lambda p: rough[p] + MEANING_WEIGHT * nearness(p))

    vectors, near = index.vectors, rough_cosines(signs_of(query.vector), index.signs)
    likely = best(limit + RUNNERS_UP, range(len(rough)), near.__getitem__)
    return best(limit, likely, lambda place: cosine(query.vector, vectors[place]))


def _of_query(query: Query, index: WordIndex) -> Features:
    said, terms = query.words or [""], query.terms
    total = sum(term.weight for term in terms)
    return {
        "few_skills": 3 / (len(index.skills) + 2),
        "skills": math.log(min(len(index.skills), MANY_SKILLS)),
        "query_agreement": agreement(query.vector),
        "query_strength": log1p(agreement(query.vector) * sum(t.word.salience for t in terms)),
        "query_typical": cosine(query.vector, index.centre),
        "query_terms": log1p(len(terms)),
        "query_weight": log1p(total),
        "query_rarest": max(term.weight for term in terms),
        "query_unusual": sum(term.weight * term.unusual for term in terms) / total,
        "query_unmatched": sum(term.weight for term in terms if not term.postings.skills) / total,
        "query_unknown": _mean(term.word is UNKNOWN for term in terms),
        "query_salience": _mean(term.word.salience for term in terms),
        "query_in_english": _mean(term.word.in_english for term in terms),
        "query_in_skills": _mean(term.word.in_skills for term in terms),
        "query_function_words": _mean(word in FUNCTION_WORDS for word in said),
        "query_foreign": _mean(w in FOREIGN_FUNCTION_WORDS or not w.isascii() for w in said),
        "query_is_question": "?" in query.text,
        "query_opens_with_verb": 0 if said[0] in FUNCTION_WORDS else terms[0].word.verb,
    }


def _of_words(query: Query, place: int, skill: Document, sums: _Sums) -> Features:
    weights = [term.weight for term in query.terms]
    matched = [
        (term, term.weight * term.postings.skills[place])
        for term in query.terms
        if place in term.postings.skills
    ]
    described = [term for term in query.terms if term.stem in skill.description]
    return {
        "words": log1p(sums.words[place]),
        "words_cosine": sums.words[place] / math.hypot(*weights),
        "words_unusual": log1p(sum(score * term.unusual for term, score in matched)),
        "words_missing": 1 - sum(term.weight for term, _ in matched) / sum(weights),
        "best_word": max([score for _, score in matched], default=0),
        "name": sum(term.weight for term in described if term.stem in skill.name),
        "name_covered": sum(w**2 for stem, w in skill.name.items() if stem in query.weights),
        "description": log1p(sum(term.weight for term in described)),
        "description_cosine": _dot(query.weights, skill.description),
        "product": max([t.weight for t in described if not t.word.in_english], default=0),
        "file_type": not query.file_types.isdisjoint(skill.description),
        "ruled_out": max([_dot(each, query.weights) for each in skill.exclusions], default=0),
    }


def _of_skill(skill: Document, skills: int) -> Features:
    many = math.log(min(max(skills, FEW_SKILLS), MANY_SKILLS) / FEW_SKILLS)
    return {
        "body_length": log1p(skill.length),
        "description_length": log1p(len(skill.description)),
        "bare_among_many": 0 if skill.length else many,  # as in a store of one-line plugins
    }


def _of_meaning(query: Query, skill: Document, centre: Vector) -> Features:
    each_word = [(term.word.salience, cosine(term.vector, skill.vector)) for term in query.terms]
    return {
        "typical": cosine(skill.vector, centre),
        "meaning": cosine(query.vector, skill.vector),
        "meaning_apart": cosine_apart(query.vector, skill.vector, centre),
        "examples_meaning": cosine(query.vector, skill.examples_vector),
        "examples_meaning_apart": cosine_apart(query.vector, skill.examples_vector, centre),
        "description_meaning": cosine(query.vector, skill.description_vector),
        "nearest_word": max(salience * near for salience, near in each_word),
        "near_words": log1p(sum(salience * max(near - 0.15, 0) for salience, near in each_word)),
        "farthest_word": max(salience * (1 - near) for salience, near in each_word),
    }


def _of_examples(query: Query, place: int, skill: Document, sums: _Sums) -> Features:
    """All are 0 for an untaught skill, which so scores the same whatever others were taught."""
    weights = [term.taught_weight for term in query.terms]
    scores = [term.taught_weight * term.postings.taught.get(place, 0) for term in query.terms]
    unusual = sum(score * term.unusual for score, term in zip(scores, query.terms, strict=True))
    return {
        "taught": bool(skill.examples),
        "examples_count": log1p(min(skill.examples, 10)),
        "examples": log1p(sums.examples[place]),
        "examples_cosine": sums.examples[place] / math.hypot(*weights),
        "examples_unusual": log1p(unusual),
        "examples_best_word": max(scores),
        "nearest_example": sums.nearest_example.get(place, 0),
    }


def _add_leads(contenders: list[Features]) -> None:
    for name in _COMPARED:
        if contenders and name in contenders[0]:
            third = sorted([0, 0, 0, *(features[name] for features in contenders)])[-3]
            for features in contenders:
                applies = features["taught"] or name not in _FROM_EXAMPLES
                features[f"{name}_lead"] = features[name] - third if applies else 0


def _dot(one: Mapping[str, float], other: Mapping[str, float]) -> float:
    return sum([weight * other[stem] for stem, weight in one.items() if stem in other])


def _mean(values: Iterable[float]) -> float:
    listed = list(values)
    return sum(listed) / len(listed)
