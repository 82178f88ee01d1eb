"""A skill as the ranker sees it: its stems, and where each one stands."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, Self

from .._skill import Skill
from .lexicon import look_up
from .text import spellings, stems

BODY_CHARS = 50_000  # What comes later in a body is reference, and says little of its purpose.
OPENING_STEMS = 120
USUAL_STEMS = 1000

_HEADING = re.compile(r"^#{1,3} +(.+)", re.MULTILINE)


class Profile(NamedTuple):
    name: list[str]
    description: list[str]
    tags: set[str]
    headings: set[str]
    opening: dict[str, int]
    body: dict[str, int]
    length: int
    aliases: set[str]  # of the three short fields: spelling keys, and neighbours run together
    short_text: str  # the stems in order, for phrases
    body_text: str

    @classmethod
    def of(cls, skill: Skill) -> Self:
        name, description = stems(skill.name), stems(skill.description)
        tags = stems(" ".join(skill.tags))
        text = skill.body()[:BODY_CHARS]
        body = stems(text)
        short = [*name, *description, *tags]
        aliases = {key for stem in short for key in spellings(stem)}
        aliases.update(map("".join, pairwise(name)), map("".join, pairwise(description)))
        return cls(
            name,
            description,
            set(tags),
            set(stems(" ".join(_HEADING.findall(text)))),
            dict(Counter(body[:OPENING_STEMS])),
            dict(Counter(body)),
            len(body),
            aliases,
            f" {' '.join(short)} ",
            f" {' '.join(body)} ",
        )

    def weight(self, stem: str) -> float:
        """How much the skill is about a stem, from 0 to 1."""
        evidence = (
            3 * (stem in self.name)
            + 2 * (stem in self.description)
            + 1.5 * (stem in self.tags)
            + 0.5 * (stem in self.headings)
            + 0.5 * min(self.opening.get(stem, 0), 2)
            + 0.4 * self.body.get(stem, 0) / (0.5 + 0.5 * self.length / USUAL_STEMS)
        )
        return evidence / (evidence + 2)

    def uses(self) -> Iterator[tuple[str, float]]:
        """Each stem that the skill uses, with its weight."""
        for stem in {*self.name, *self.description, *self.tags, *self.body}:
            yield stem, self.weight(stem)

    def suggests(self) -> Iterator[tuple[str, float]]:
        """What a prompt might say in place of the words in the name and the description."""
        weights = dict.fromkeys(self.aliases, 0.3)
        for stem in {*self.name, *self.description}:
            weight = self.weight(stem)
            for other, likeness in look_up(stem).related.items():
                weights[other] = max(weights.get(other, 0), weight * likeness**2)
        for stem, weight in weights.items():
            if stem not in self.name and stem not in self.description:
                yield stem, weight
