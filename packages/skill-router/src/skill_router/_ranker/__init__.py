"""The built-in ranker: which skill fits a prompt, with no key and nothing sent anywhere."""

from __future__ import annotations

import math
import re
from collections import Counter, namedtuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from collections.abc import Sequence

    from typesafe_client.kit.deadline import Deadline

    from skill_router._skill import Skill

Candidate = namedtuple("Candidate", "name score")
Ranking = namedtuple("Ranking", "candidates confident tier complete")


def _words(text: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"\w{3,}", text.casefold())]


class Ranker:
    def __init__(
        self,
        skills: Sequence[Skill],
        *,
        cache: str | os.PathLike[str] | None,
        model: str | None = None,
    ) -> None:
        self._skills = skills

    def rank(self, text: str, *, limit: int = 5, deadline: Deadline | None = None) -> Ranking:
        words = set(_words(text))
        found = []
        for skill in self._skills:
            head = set(_words(" ".join([skill.name, skill.description, *skill.tags])))
            body = Counter(_words(skill.body()))
            weight = sum((word in head) + 0.2 * body[word] / (body[word] + 2) for word in words)
            found.append(Candidate(skill.name, 1 - math.exp(-weight / 2)))
        best = tuple(sorted(found, key=lambda candidate: -candidate.score)[:limit])
        return Ranking(best, bool(best) and best[0].score > 0.6, "base", True)
