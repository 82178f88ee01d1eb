"""What is known of a word before any roster is seen. `training/make_lexicon.py` makes the file.

The file has a line for each stem, in order, so that a word is found without reading the rest.
"""

import mmap
import os
from binascii import a2b_base64
from functools import cache, lru_cache
from typing import NamedTuple

PATH = os.path.join(os.path.dirname(__file__), "data", "lexicon.tsv")
DIMENSIONS, LEVELS = 192, 16  # of a word's vector


class Word(NamedTuple):
    """One stem. Each figure is from 0 to 1."""

    salience: float  # how much it says of the skill that is needed: "make" little, "pdf" much
    in_english: float  # how common it is; 0 for a word that no dictionary has
    in_skills: float  # the share of published skills that use it
    verb: float  # the share of its senses that are verbs
    vector: str  # a hex digit for each dimension


UNKNOWN = Word(0.6, 0, 0, 0, "")


@lru_cache(maxsize=1 << 16)
def look_up(stem: str) -> Word:
    """The lexicon's entry for a stem, or UNKNOWN."""
    line = _line(stem.encode()) if stem.isascii() else None
    if line is None:
        return UNKNOWN
    _, *figures, packed = line.split(b"\t")
    salience, in_english, root_of_share, verb = [int(figure) / 99 for figure in figures]
    return Word(salience, in_english, root_of_share**2, verb, a2b_base64(packed).hex())


def _line(stem: bytes) -> bytes | None:
    text, key = _text(), stem + b"\t"
    low, high = 0, len(text)
    while low < high:
        start = text.rfind(b"\n", 0, (low + high) // 2) + 1
        end = text.find(b"\n", start)
        line = text[start:end]
        if line.startswith(key):
            return line
        low, high = (end + 1, high) if line < key else (low, start)
    return None


@cache
def _text() -> mmap.mmap:
    with open(PATH, "rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
