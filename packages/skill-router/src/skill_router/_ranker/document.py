"""A skill as the ranker sees it: its stems, how much it is about each, and its meaning."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, Self

from .._models import Skill
from .lexicon import look_up
from .phrasing import spelt_out
from .tokens import stems, stems_of, words
from .vectors import Vector, mean_of_words

BODY_CHARS = 6000  # What comes later in a body is reference, and says little of its purpose.
OPENING_CHARS = 1000
USUAL_STEMS = 1000  # in a body
MOST_STEMS, MOST_KEYWORDS = 250, 50
MOST_WORDS = 100  # of an example
MOST_EXAMPLES = 30  # of one skill, the latest, wherever each one costs time
FULL = 255  # the weight of a stem that a skill is all about

# From "Do not use for" or the like to the end of the sentence, and "For X, use Y instead".
_EXCLUSION = r"""(?isx)
    (?: (?: ^ | (?<=[.;:,(—–*\n-]) | \bbut\b ) \s{0,3} (?: it\ | this\ skill\ )? (?:
            (?: do\ not | don['’]t | never | (?:should|must)\ not | not\ to )
            \ (?:be\ )? (?: use | trigger | invoke | activate | load | apply ) e?d?
          | (?:is\ )? not\ (?: (?:intended|meant|suitable)\ )? (?: for | when )
          | does(?:\ not|n['’]t)\ (?: cover | handle | apply | do )
          | skip\ (?: for | when | if ) | excludes | out\ of\ scope
        )\b
      | (?-i: \b(?: Do | DO )\ (?: not | NOT ) )\ (?: use | trigger )\b  # with no full stop before
      | (?<=\.\ ) for\ (?=[^.]{1,200},\ (?: use | see )\ )
    )
    (.*?) (?= [.!?](?:\s|$) | \buse\ for: | $ )"""


class Document(NamedTuple):
    """All that is kept of one skill. It holds only what `marshal` can store."""

    name: dict[str, float]  # as `unit_weights` gives it, like the next two
    description: dict[str, float]  # with the name and the tags, and less what it rules out
    exclusions: list[dict[str, float]]  # what it says not to use the skill for
    text: str  # the name and what it is for, as `spelt_out` gives them
    stems: str  # the main ones of the whole skill, between spaces: a dict is slow to load
    weights: bytes  # how much it is about each of those, up to FULL
    length: int  # of the body, in stems
    description_vector: Vector
    vector: Vector  # of the description and the body's main stems
    examples: int  # how many it was taught
    examples_text: str
    examples_vector: Vector
    overall_vector: Vector  # of the skill and its examples together

    @classmethod
    def of(cls, skill: Skill, examples: Sequence[str]) -> Self:
        """Analyse a skill, and the prompts that were taught for it."""
        purpose, excluded = split_description(skill.description)
        name = list(dict.fromkeys(stems(f"{spoken(skill.name)} {skill.name}")))
        description = stems(f"{purpose} {' '.join(skill.tags)}")
        body = skill.body()[:BODY_CHARS]
        opening, text = stems(" ".join([body[:OPENING_CHARS], *headings(body)])), stems(body)

        # As in BM25, a stem's weight grows ever more slowly with its uses, and is a half at `half`.
        uses: dict[str, float] = dict(Counter(text))
        half = 2.5 * (1 + len(text) / USUAL_STEMS)
        for field, worth in (name, 1.5 * half), (description, half), (opening, 0.3 * half):
            uses |= {stem: uses.get(stem, 0) + worth for stem in field}
        main = sorted(uses, key=uses.__getitem__, reverse=True)[:MOST_STEMS]
        gist = (2 * name + description) * 3 + main[:MOST_KEYWORDS]

        summary = unit_weights(name + description)
        in_examples = [stem for example in examples for stem in dict.fromkeys(stems(example))]
        vector = _vector(gist)
        return cls(
            name=unit_weights(name),
            description=summary,
            exclusions=[
                {stem: weight for stem, weight in phrase.items() if stem not in summary}
                for phrase in _phrases(excluded)
            ],
            text=spelt_out(f"{spoken(skill.name)} {purpose}"),
            stems=" ".join(main),
            weights=bytes([int(FULL * n / (n + half)) for n in map(uses.__getitem__, main)]),
            length=len(text),
            description_vector=_vector(name + name + description),
            vector=vector,
            examples=len(examples),
            examples_text="".join(map(spelt_out, examples[-MOST_EXAMPLES:])),
            examples_vector=_vector(in_examples),
            overall_vector=_vector(gist + 2 * in_examples) if examples else vector,
        )


def split_description(description: str) -> tuple[str, str]:
    """What a description says that the skill is for, and what it says that it is not for."""
    pieces = re.split(_EXCLUSION, description)
    return " ".join(pieces[::2]), ". ".join(pieces[1::2])


def spoken(name: str) -> str:
    """A skill's name as words: "PDFExporter" and "pdf-exporter" both have two."""
    return re.sub(r"[-_:]|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)


def headings(markdown: str) -> list[str]:
    """The text of each heading of the first three levels."""
    return re.findall(r"\n#{1,3} +(.+)", f"\n{markdown}")


@lru_cache(maxsize=1 << 16)
def rarity(stem: str) -> float:
    """From 0 to 1, among published skills."""
    return math.log(look_up(stem).in_skills + 0.002) / math.log(0.002)


def unit_weights(text: Iterable[str]) -> dict[str, float]:
    """A text's stems as a unit vector, the same on every roster."""
    return _unit({stem: look_up(stem).salience * (0.3 + rarity(stem)) for stem in text})


def wording(text: str) -> dict[str, float]:
    """All of a prompt's words as a unit vector, in which no one word can outweigh the rest.

    So two prompts are alike only if they say much the same, not if they share a subject.
    """
    said = words(text)[:MOST_WORDS]
    weights = {stem: 0.5 + look_up(stem).salience for word in said for stem in stems_of(word)}
    return _unit({word: 0.5 for word in said if not stems_of(word)} | weights)


def _phrases(text: str) -> list[dict[str, float]]:
    found = map(stems, re.split(r"[.,;:](?:\s|$)|[\"“”()—\n]", text))
    return [unit_weights(phrase) for phrase in found if phrase]


def _unit(weights: dict[str, float]) -> dict[str, float]:
    length = math.hypot(*weights.values()) or 1
    return {stem: weight / length for stem, weight in weights.items()}


def _vector(text: Iterable[str]) -> Vector:
    return mean_of_words({stem: math.sqrt(count) for stem, count in Counter(text).items()})
