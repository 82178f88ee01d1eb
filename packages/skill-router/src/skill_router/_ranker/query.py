"""A request as the ranker sees it: its terms, and how much each one says."""

import heapq
import math
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from .._models import Request
from .document import rarity, unit_weights
from .index import Postings, WordIndex
from .lexicon import UNKNOWN, Word, look_up
from .tokens import stems, words
from .vectors import Vector, mean_of_words

# Of a long request, this many stems from each end: people ask at the start, or at the end.
FIRST_STEMS, LAST_STEMS = 40, 16
JOINED_STEMS = 12  # Among this many, neighbours are tried as one word: "power point".
USUAL_COUNT = 20  # of a stem in our rows of ordinary work, at which it is half as unusual
PASTE_STEMS, PASTE_WEIGHT = 6, 0.4

# What a skill is likely to call a file of each type. A source file says too little to be here.
_FILE_TYPES = {
    ending: kind
    for kind, endings in {
        "pdf": "pdf",
        "excel spreadsheet": "xlsx xls xlsm ods",
        "csv spreadsheet": "csv tsv",
        "word document": "docx doc odt rtf",
        "powerpoint slides": "pptx ppt odp",
        "jupyter notebook": "ipynb",
        "image photo": "png jpg jpeg webp heic tiff",
        "video": "mp4 mov mkv webm avi",
        "audio": "mp3 wav m4a flac ogg",
        "subtitles": "srt vtt",
        "ebook": "epub mobi",
        "latex": "tex bib",
        "terraform": "tf tfvars",
    }.items()
    for ending in endings.split()
}
_ALSO_WORDS = {"doc", "mov", "tex", "bib", "tf"}


class Term(NamedTuple):
    """One stem of a request."""

    stem: str
    word: Word
    vector: Vector
    postings: Postings
    weight: float  # more for a salient word, and for one that few skills use
    taught_weight: float  # likewise, by how few skills have it in their examples
    unusual: float  # from 0 to 1: less for a word that ordinary work is full of


class Query(NamedTuple):
    """A request, read against one roster."""

    text: str
    words: list[str]
    terms: list[Term]
    weights: dict[str, float]  # as `unit_weights` gives them
    file_types: set[str]  # stems
    vector: Vector


def read_query(request: Request, index: WordIndex, ordinary: Mapping[str, int]) -> Query:
    """Find a request's terms. Raises Evicted.

    Args:
        request: what the person asked.
        index: the roster's.
        ordinary: how often each stem was seen in prompts that need no skill.
    """
    said = stems(request.words)
    # "The PDF" says as much as "dec.pdf".
    endings = [*request.file_types, *(stem for stem in said if stem not in _ALSO_WORDS)]
    file_types = stems(" ".join(f"{e} {_FILE_TYPES[e]}" for e in endings if e in _FILE_TYPES))
    counts = Counter(said)
    kept = list(counts)
    del kept[FIRST_STEMS:-LAST_STEMS]
    stress = dict.fromkeys(file_types, 0.5) | {s: 1 + 0.3 * math.log(counts[s]) for s in kept}
    stress |= {stem: PASTE_WEIGHT for stem in _keywords(request.paste) if stem not in stress}

    joined = [first + second for first, second in pairwise(said[:JOINED_STEMS])]
    found = index.postings([*stress, *joined])
    for stem in joined:
        if len(stem) > 5 and max(found[stem].skills.values(), default=0) > 0.5:
            stress.setdefault(stem, 1)
    for stem in [stem for stem in kept if not any(found[stem]) and look_up(stem) is UNKNOWN]:
        if (meant := index.respell(stem)) != stem:
            stress.setdefault(meant, stress.pop(stem))
            found |= index.postings([meant])

    terms = [_term(stem, stress[stem], found[stem], index, ordinary) for stem in stress]
    weights = unit_weights(stem for stem in stress if stress[stem] > PASTE_WEIGHT)
    text, vector = request.words, mean_of_words(stress)
    return Query(text, words(text), terms, weights, set(file_types), vector)


def _term(
    stem: str, stress: float, postings: Postings, index: WordIndex, ordinary: Mapping[str, int]
) -> Term:
    word = look_up(stem)

    def weight(users: int, skills: int, typical: int, rarest: float) -> float:
        # A roster of ten says little of which words are rare, so `typical` skills are added to it.
        share = max((users + typical * word.in_skills) / (skills + typical), rarest)
        return stress * (word.salience + 0.3) * (math.log(share) / math.log(rarest) + 0.08)

    return Term(
        stem,
        word,
        mean_of_words({stem: 1}),
        postings,
        weight=weight(len(postings.skills), len(index.skills), typical=20, rarest=0.002),
        taught_weight=weight(len(postings.taught), index.taught, typical=5, rarest=0.01),
        unusual=1 / (1 + ordinary.get(stem, 0) / USUAL_COUNT),
    )


def _keywords(paste: str) -> list[str]:
    """The stems that say most about a paste."""
    worth = {
        stem: look_up(stem).salience * rarity(stem) * math.log1p(min(count, 5))
        for stem, count in Counter(stems(paste)).items()
        if look_up(stem) is not UNKNOWN
    }
    return heapq.nlargest(PASTE_STEMS, worth, key=worth.__getitem__)
