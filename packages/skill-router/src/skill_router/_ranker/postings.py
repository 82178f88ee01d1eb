"""Find the skills that use a prompt's words: the first, rough pass over the whole roster."""

import math
import zlib
from array import array
from collections import defaultdict
from typing import Any, NamedTuple

from .lexicon import UNKNOWN
from .profile import Profile
from .prompt import Term
from .shelf import ABSENT, Share

STEMS_A_BUCKET = 8
# A roster of ten says little of which words are rare, so this many typical skills are added to it.
TYPICAL_SKILLS = 20
RAREST = 1 / 500
FEW_TERMS = 8  # With more, a skill is found without running neighbours together.

_FULL = 255  # A weight takes one byte.
_SUGGESTED = "+"


class Spread(NamedTuple):
    """How a stem is spread over the roster."""

    rarity: float  # 0 to 1
    users: int
    best_weight: float


def buckets(records: list[Any]) -> list[dict[str, bytes]]:
    """For each stem, its skills' numbers and weights in turn, filed by the stem's checksum."""
    postings: dict[str, array[int]] = defaultdict(lambda: array("H"))
    for number, profile in enumerate(map(Profile._make, records)):
        for stem, weight in profile.weights.items():
            postings[stem].extend((number, round(weight * _FULL)))
        for stem, weight in profile.suggests():
            postings[_SUGGESTED + stem].extend((number, round(weight * _FULL)))
    filed: list[dict[str, bytes]] = [{} for _ in range(len(postings) // STEMS_A_BUCKET + 1)]
    for stem, found in postings.items():
        filed[_checksum(stem.removeprefix(_SUGGESTED)) % len(filed)][stem] = found.tobytes()
    return filed


def search(shares: list[Share], skills: int, terms: list[Term]) -> tuple[list[float], list[Spread]]:
    """A score for each skill in the roster, and the spread of each term."""
    scores, spreads = [0.0] * skills, []
    for term in terms:
        used, suggested = _postings(shares, term.stem)
        if term.word is UNKNOWN:
            for key in term.spellings:
                suggested |= _postings(shares, key)[1]
        if term.after and len(terms) <= FEW_TERMS:
            suggested |= _postings(shares, term.joined[1])[0]
        share = (len(used) + TYPICAL_SKILLS * term.word.in_skills) / (skills + TYPICAL_SKILLS)
        rarity = math.log(max(share, RAREST)) / math.log(RAREST)
        spreads.append(Spread(rarity, len(used), max(used.values(), default=0) / _FULL))
        for place, weight in suggested.items():
            used[place] = max(weight, used.get(place, 0))
        for place, weight in used.items():
            scores[place] += weight * rarity / _FULL
    return scores, spreads


def _postings(shares: list[Share], stem: str) -> tuple[dict[int, int], dict[int, int]]:
    """The weight by place, of the skills that use a stem and of those that only suggest it."""
    found: tuple[dict[int, int], dict[int, int]] = {}, {}
    checksum = _checksum(stem)
    for segment, places in shares:
        bucket = segment.part(checksum % segment.parts)
        for weights, key in zip(found, (stem, _SUGGESTED + stem), strict=True):
            if key in bucket:
                pairs = array("H", bucket[key])
                weights.update(zip(map(places.__getitem__, pairs[::2]), pairs[1::2], strict=True))
                weights.pop(ABSENT, None)
    return found


def _checksum(stem: str) -> int:
    return zlib.crc32(stem.encode())
