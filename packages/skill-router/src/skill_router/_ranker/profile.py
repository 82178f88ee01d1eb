"""A skill as the ranker sees it: its stems, and where each one stands."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, Self

from .._models import Skill
from .lexicon import look_up
from .text import spellings, stems

BODY_CHARS = 50_000  # What comes later in a body is reference, and says little of its purpose.
OPENING_STEMS = 120
USUAL_STEMS = 1000

HEADING = re.compile(r"^#{1,3} +(.+)", re.MULTILINE)


class Profile(NamedTuple):
    name: list[str]
    description: list[str]
    tags: set[str]
    headings: set[str]
    opening: set[str]
    counts: dict[str, int]  # in the body
    length: int
    weights: dict[str, float]  # how much the skill is about each stem that it uses, from 0 to 1
    aliases: set[str]  # of the three short fields: spelling keys, and neighbours run together
    short_text: str  # the stems in order, for phrases
    body_text: str

    @classmethod
    def of(cls, skill: Skill) -> Self:
        text = skill.body()[:BODY_CHARS]
        name, description, body = stems(skill.name), stems(skill.description), stems(text)
        tags, headings = stems(" ".join(skill.tags)), stems(" ".join(HEADING.findall(text)))
        counts, opening = Counter(body), Counter(body[:OPENING_STEMS])

        a_use = 0.8 / (1 + len(body) / USUAL_STEMS)
        points = {stem: a_use * count + min(opening[stem], 2) / 2 for stem, count in counts.items()}
        for field, worth in (name, 3), (description, 2), (tags, 1.5), (headings, 0.5):
            for stem in set(field):
                points[stem] = points.get(stem, 0) + worth

        short = [*name, *description, *tags]
        aliases = {key for stem in short for key in spellings(stem)}
        aliases.update(map("".join, pairwise(name)), map("".join, pairwise(description)))
        return cls(
            name,
            description,
            set(tags),
            set(headings),
            set(opening),
            dict(counts),
            len(body),
            {stem: earned / (earned + 2) for stem, earned in points.items()},
            aliases,
            f" {' '.join(short)} ",
            f" {' '.join(body)} ",
        )

    def suggests(self) -> Iterator[tuple[str, float]]:
        """What a prompt might say in place of the words in the name and the description."""
        weights = dict.fromkeys(self.aliases, 0.3)
        for stem in {*self.name, *self.description}:
            weight = self.weights[stem]
            for other, likeness in look_up(stem).related.items():
                weights[other] = max(weights.get(other, 0), weight * likeness**2)
        for stem, weight in weights.items():
            if stem not in self.name and stem not in self.description:
                yield stem, weight
