"""What is known of a word before any roster is seen. `training/make_lexicon.py` makes the file.

It has a line for each stem, in order, so that a word is found without reading the rest.
"""

import mmap
import os
from functools import cache, lru_cache
from typing import NamedTuple

PATH = os.path.join(os.path.dirname(__file__), "data", "lexicon.tsv")


class Word(NamedTuple):
    """Each figure is from 0 to 1."""

    in_english: float
    in_skills: float  # the share of published skills that use it
    verb: float  # the share of its senses that are verbs
    noun: float
    proper: float
    related: dict[str, float]  # stems, and how alike each is


UNKNOWN = Word(0, 0, 0, 0, 0, {})


@lru_cache(maxsize=4096)
def look_up(stem: str) -> Word:
    line = _line(stem.encode()) if stem.isascii() else None
    if line is None:
        return UNKNOWN
    _, figures, pairs = (cell.split() for cell in line.decode().split("\t"))
    in_english, root_of_share, verb, noun, proper = (int(figure) / 99 for figure in figures)
    related = {other: int(alike) / 99 for other, alike in zip(pairs[::2], pairs[1::2], strict=True)}
    return Word(in_english, root_of_share**2, verb, noun, proper, related)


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
