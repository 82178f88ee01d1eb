"""Work on a roster's skills once, and keep the results in the cache.

An index has a record for each skill, which all rosters with that skill share, and some parts that
sum the records up for one roster. So an edit costs one record, and a new summing up.
"""

import os
import zlib
from abc import ABC, abstractmethod
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

from typesafe_client.kit.deadline import Deadline

from .._cache import Cache
from .._examples import Examples
from .._models import Skill
from . import lexicon
from .document import FULL, Document, wording
from .tokens import spellings
from .vectors import Vector, centre_of, signs_of

BATCH = 200  # records that are read or saved together
STEMS_A_PART = 16

Progress = Callable[[int, int], None]  # is told how many skills are done, and of how many


class Evicted(Exception):
    """The cache has lost some of an index, which the next `prepare` builds again."""


class OutOfTime(Exception):
    """A build missed its deadline. What it did is saved."""


class Index(ABC):
    """What the word index and the embedding index share.

    Args:
        skills: the roster. A skill's place in it stands for the skill.
        examples: the taught prompts. Those for other skills are passed over.
        cache: where the index is kept.
        kind: tells this index from others of the same roster.
    """

    def __init__(
        self, skills: Sequence[Skill], examples: Examples, cache: Cache, kind: str
    ) -> None:
        self.skills, self._examples, self._cache = skills, examples, cache
        self._kind = f"{kind} {code_version()}"
        roster = "\0".join([skill.name + skill.stamp for skill in skills])
        self._key = f"{self._kind} {digest(roster)} {examples.stamp}"
        self._summary: Any = None
        self._lessons: dict[str | None, str] = {}  # stands for each taught skill's examples

    def prepare(self, deadline: Deadline | None = None, progress: Progress | None = None) -> bool:
        """Load the index, or build what it lacks. False if the deadline came first."""
        if self._summary is None:
            self._summary, self._lessons = self._cache.get(self._key) or (None, {})
        if self._summary is None:
            self._lessons = {name: digest(repr(texts)) for name, texts in self._taught.items()}
            try:
                self._summary, parts = self._sum_up(self._all_records(deadline, progress))
            except OutOfTime:
                return False
            keyed = {f"{self._key} {number}": part for number, part in enumerate(parts)}
            self._cache.put_many({self._key: (self._summary, self._lessons)} | keyed)
        return True

    def records(self, places: Iterable[int]) -> list[Any]:
        """What is kept of these skills. Raises Evicted."""
        return self._fetch([self._record_key(self.skills[place]) for place in places])

    @abstractmethod
    def _record(self, skill: Skill, examples: Sequence[str]) -> Any:
        """What is kept of one skill."""

    @abstractmethod
    def _sum_up(self, records: Iterable[Any]) -> tuple[Any, Sequence[Any]]:
        """What every prompt needs, and the numbered parts that only some do."""

    def _parts(self, numbers: Iterable[int]) -> list[Any]:
        return self._fetch([f"{self._key} {number}" for number in numbers])

    def _fetch(self, keys: list[str]) -> list[Any]:
        found = self._cache.get_many(keys)
        if not all(key in found for key in keys):
            self._summary = None
            self._cache.put(self._key, ())  # so that any process will build it again
            raise Evicted
        return [found[key] for key in keys]

    def _record_key(self, skill: Skill) -> str:
        return f"{self._kind} {skill.name} {skill.stamp} {self._lessons.get(skill.name, '')}"

    @cached_property
    def _taught(self) -> dict[str | None, list[str]]:
        """The examples by skill. Only a build needs them parsed."""
        taught: dict[str | None, list[str]] = {}
        for text, name in self._examples:
            taught.setdefault(name, []).append(text)
        return taught

    def _all_records(self, deadline: Deadline | None, progress: Progress | None) -> Iterator[Any]:
        for start in range(0, len(self.skills), BATCH):
            batch = {self._record_key(skill): skill for skill in self.skills[start : start + BATCH]}
            saved, made = self._cache.get_many(batch), {}
            try:
                for done, (key, skill) in enumerate(batch.items(), start + 1):
                    if deadline and deadline.expired:
                        raise OutOfTime
                    if key not in saved:
                        made[key] = self._record(skill, self._taught.get(skill.name, ()))
                    if progress:
                        progress(done, len(self.skills))
                    yield saved.get(key) or made[key]
            finally:
                if made:
                    self._cache.put_many(made)


class Postings(NamedTuple):
    """Where one stem is used. Each weight is from 0 to 1."""

    skills: dict[int, float]  # by the skill's place
    taught: dict[int, float]  # likewise, in the skill's examples as a whole


class WordIndex(Index):
    """An inverted index: the skills and the examples that use each stem."""

    def __init__(self, skills: Sequence[Skill], examples: Examples, cache: Cache) -> None:
        super().__init__(skills, examples, cache, "words")

    @property
    def vectors(self) -> list[Vector]:
        """Each skill's meaning, with that of its examples."""
        return list(self._summary["vectors"])

    @property
    def signs(self) -> list[int]:
        """The same, as `signs_of` gives it."""
        return list(self._summary["signs"])

    @property
    def centre(self) -> Vector:
        """What the roster as a whole is about, whatever it was taught."""
        return bytes(self._summary["centre"])

    @property
    def taught(self) -> int:
        """How many skills have examples."""
        return int(self._summary["taught"])

    def documents(self, places: Iterable[int]) -> list[Document]:
        """These skills in full. Raises Evicted."""
        return [Document._make(record) for record in self.records(places)]

    def postings(self, some_stems: Iterable[str]) -> dict[str, Postings]:
        """Where each stem is used. Raises Evicted."""
        return {
            stem: Postings(*map(_unpack, packed[:2] if packed else (b"", b"")))
            for stem, packed in self._look_up(some_stems)
        }

    def nearest_examples(self, text: str) -> dict[int | None, float]:
        """How alike each skill's nearest example is to a prompt, from 0 to 1. Raises Evicted.

        It is by the skill's place, and None stands for the examples that need no skill.
        """
        owners, likeness = self._summary["owners"], defaultdict[int, float](float)
        weights = wording(text) if owners else {}
        for word, packed in self._look_up(weights):
            weight = weights[word] / FULL
            for posting in array("I", packed[2] if packed else b""):
                likeness[posting >> 8] += weight * (posting & 0xFF)
        nearest: dict[int | None, float] = {}
        for number, alike in likeness.items():
            if alike > nearest.get(owners[number], 0):
                nearest[owners[number]] = alike
        return nearest

    def respell(self, stem: str) -> str:
        """The stem of a name or description that this may be a misspelling of. Raises Evicted."""
        return next((found for _, found in self._look_up(spellings(stem)) if found), stem)

    def _look_up(self, keys: Iterable[str]) -> list[tuple[str, Any]]:
        numbers = {key: _part_of(key, self._summary["parts"]) for key in keys}
        parts = self._parts(numbers.values())
        return [(key, part.get(key)) for key, part in zip(numbers, parts, strict=True)]

    def _record(self, skill: Skill, examples: Sequence[str]) -> Any:
        return tuple(Document.of(skill, examples))

    def _sum_up(self, records: Iterable[Any]) -> tuple[Any, Sequence[Any]]:
        # A posting is a number and a weight in one integer: `number << 8 | weight`.
        lists: list[dict[str, array[int]]] = [defaultdict(lambda: array("I")) for _ in range(3)]
        in_skills, in_taught, in_examples = lists
        vectors: list[Vector] = []
        untaught: list[Vector] = []
        described: dict[str, float] = {}
        examples: list[tuple[int | None, dict[str, float]]] = [
            (None, wording(text)) for text in self._taught.get(None, ())
        ]
        for place, document in enumerate(map(Document._make, records)):
            vectors.append(document.overall_vector)
            untaught.append(document.vector)
            described |= document.description
            for stem, weight in zip(document.stems.split(), document.weights, strict=True):
                in_skills[stem].append(place << 8 | weight)
            own = [wording(text) for text in self._taught.get(self.skills[place].name, ())]
            examples += [(place, example) for example in own]
            half = 0.3 + 0.12 * len(own)  # the count that earns half the weight
            for stem, count in Counter(stem for example in own for stem in example).items():
                in_taught[stem].append(place << 8 | int(FULL * count / (count + half)))
        for number, (_, example) in enumerate(examples):
            for stem, share in example.items():
                in_examples[stem].append(number << 8 | round(FULL * share))

        entries: dict[str, Any] = {key: stem for stem in described for key in spellings(stem)}
        for stem in in_skills.keys() | in_examples.keys():
            entries[stem] = [bytes(each.get(stem, b"")) for each in lists]
        parts: list[dict[str, Any]] = [{} for _ in range(len(entries) // STEMS_A_PART + 1)]
        for key, entry in entries.items():
            parts[_part_of(key, len(parts))][key] = entry
        owners = [owner for owner, _ in examples]
        summary = {"parts": len(parts), "owners": owners, "taught": len(set(owners) - {None})}
        summary |= {"vectors": vectors, "signs": [*map(signs_of, vectors)]}
        return summary | {"centre": centre_of(untaught)}, parts


@cache
def code_version() -> str:
    """Changes with the ranker's code or lexicon, so that no index outlives what made it."""
    sources = [file.path for file in os.scandir(os.path.dirname(__file__)) if file.is_file()]
    stats = map(os.stat, [*sorted(sources), lexicon.PATH])
    return digest(repr([(stat.st_size, stat.st_mtime_ns) for stat in stats]))


def _unpack(postings: bytes) -> dict[int, float]:
    return {posting >> 8: (posting & 0xFF) / FULL for posting in array("I", postings)}


def _part_of(key: str, parts: int) -> int:
    return zlib.crc32(key.encode()) % parts


def digest(text: str) -> str:
    """A short stand-in for a text in a key. Not by hashlib, which a hook would have to import."""
    data = text.encode(errors="surrogatepass")
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"
