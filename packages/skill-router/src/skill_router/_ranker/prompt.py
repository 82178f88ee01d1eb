"""A prompt as the ranker sees it: its stems, how each is used, and what kind of message it is."""

import re
from typing import NamedTuple

from .lexicon import UNKNOWN, Word, look_up
from .text import (
    FOREIGN_FUNCTION_WORDS,
    FUNCTION_WORDS,
    is_unspaced,
    spellings,
    stems,
    stems_of,
    words,
)

# Of a long prompt, these many stems from each end: the request is seldom in the middle of a paste.
FIRST_STEMS, LAST_STEMS = 32, 16

_BEFORE_A_TOOL = frozenset(["in", "into", "on", "to", "from", "via", "with", "using", "use"])
_BEFORE_A_THING = frozenset(["my", "our", "this", "these", "the"])
_CAPITALISED = re.compile(r"[^.!?\s] +([A-Z]\w+)")
_CUES = [
    frozenset(cue.split())
    for cue in (
        "explain why mean means meaning difference understand",
        "was were had did been said told used",
        "thanks thank ok okay yes no sorry hi hello lol great nice good actually anyway",
        "is are am was were be",
        "i im ive id me",
        "my our",
        "this these that it",
        "you your",
        "please can could need want help",
        "not dont no never without isnt doesnt wont cant",
    )
]
_OPENERS = [
    frozenset(opener.split())
    for opener in (
        "what whats why who whos when where which",
        "how",
        "is are does do did should would was",
        "i im ive my we our the",
    )
]


class Term(NamedTuple):
    stem: str
    form: str  # as it was written
    word: Word
    before: str  # the stem before it, if any
    after: str
    joined: tuple[str, str]  # with the one before, and the one after: "power point"
    spellings: list[str]
    usage: tuple[float, ...]


class Prompt(NamedTuple):
    terms: list[Term]
    words: set[str]
    kind: tuple[float, ...]


def read_prompt(text: str) -> Prompt:
    said = words(text)
    capitalised = set(stems(" ".join(_CAPITALISED.findall(text))))
    placed = [(stem, place) for place, word in enumerate(said) for stem in stems_of(word)]
    in_order = ["", *(stem for stem, _ in placed), ""]
    firsts: dict[str, int] = {}
    for turn, (stem, _) in enumerate(placed):
        firsts.setdefault(stem, turn)
    turns = list(firsts.values())
    del turns[FIRST_STEMS:-LAST_STEMS]

    terms = []
    for turn in turns:
        stem, place = placed[turn]
        previous = said[place - 1] if place else ""
        usage = (
            stem in capitalised,
            turn == 0,
            turn / len(placed),
            previous in _BEFORE_A_TOOL,
            previous in _BEFORE_A_THING,
        )
        before, after = in_order[turn], in_order[turn + 2]
        joined = before and before + stem, after and stem + after
        form = stem if is_unspaced(stem) else said[place]
        terms.append(Term(stem, form, look_up(stem), before, after, joined, spellings(stem), usage))
    return Prompt(terms, set(said), _kind(text, said, terms))


def _kind(text: str, said: list[str], terms: list[Term]) -> tuple[float, ...]:
    first, count = next(iter(said), ""), len(said) or 1
    opens_with_content = bool(terms) and first not in FUNCTION_WORDS
    return (
        "?" in text or "？" in text,
        terms[0].word.verb if opens_with_content else 0,
        sum(word in FUNCTION_WORDS for word in said) / count,
        sum(word in FOREIGN_FUNCTION_WORDS or not word.isascii() for word in said) / count,
        sum(term.word is UNKNOWN for term in terms) / (len(terms) or 1),
        *(first in opener for opener in _OPENERS),
        *(not cue.isdisjoint(said) for cue in _CUES),
    )
