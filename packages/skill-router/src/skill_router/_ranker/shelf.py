"""A folder of segments, which all rosters share, so that no skill is worked on twice.

A roster takes each skill from the newest segment that has it, and the skills that none has go into
a new one. Nothing is ever changed in place, so readers need no lock.
"""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from typesafe_client.kit.deadline import Deadline
from typesafe_client.kit.files import write_whole

from .._discovery.store import KEEP_SECONDS, edition
from .._models import Skill
from .segment import Damaged, Segment, pack

SEGMENT_SKILLS = 500
SMALL, MOST_SMALL = 50, 8  # A roster that is spread over more small segments has them merged.
MOST_SPARE = 48  # segments kept for other rosters
KEPT_RECORDS = 200  # in memory, by a router that lives on
ABSENT = -1

_LOCK = ".lock"

Progress = Callable[[int, int], None]  # the skills that are done, of how many


class Share(NamedTuple):
    """A segment, and the place in the roster of each of its skills, or ABSENT."""

    segment: Segment
    places: list[int]

    def held(self) -> list[tuple[int, int]]:
        """The number in the segment and the place in the roster of each skill that counts."""
        return [(number, place) for number, place in enumerate(self.places) if place != ABSENT]


class Shelf:
    """The segments that hold `skills`.

    `record` works on one skill, and `parts` puts a segment's records together for searching.
    `maker` names whatever else the records depend on. Any method may raise Damaged.
    """

    def __init__(
        self,
        folder: Path,
        skills: Sequence[Skill],
        record: Callable[[Skill], Any],
        parts: Callable[[list[Any]], Sequence[Any]],
        maker: str = "",
    ) -> None:
        self.skills = skills
        self._folder, self._record, self._parts = folder, record, parts
        self._missing = {_key(skill): place for place, skill in enumerate(skills)}
        self._suffix = f"-{edition()}-{maker}"
        self._damaged: set[str] = set()  # A read-only folder keeps them.
        self.shares: list[Share] = []
        self.record = lru_cache(KEPT_RECORDS)(self._read_record)

    def fill(self, deadline: Deadline | None, progress: Progress | None = None) -> bool:
        """Find or make every skill's record, and say whether there was time."""
        if self._missing:
            self._take_saved()
        if self._missing:
            with self._turn(deadline) as ours:
                self._take_saved()
                while ours and self._missing and self._add(deadline, progress):
                    pass
                self._drop_spare()
        return not self._missing

    def forget(self, path: str) -> None:
        """Do without a damaged segment. Its skills are missing until the next `fill`."""
        self._damaged.add(path)
        self._release([share for share in self.shares if share.segment.path == path])
        _discard(path)

    def _read_record(self, place: int) -> Any:
        segment, places = next(share for share in self.shares if place in share.places)
        return segment.record(places.index(place))

    def _take_saved(self) -> None:
        for path in self._saved():
            if self._missing and path.endswith(self._suffix) and path not in self._damaged:
                try:
                    self._take(Segment(path))
                except Damaged:
                    self.forget(path)

    def _take(self, segment: Segment) -> None:
        places = [self._missing.pop(key, ABSENT) for key in segment.keys]
        if places.count(ABSENT) < len(places):
            self.shares.append(Share(segment, places))

    def _release(self, shares: list[Share]) -> None:
        for share in shares:
            self.shares.remove(share)
            self._missing |= {_key(self.skills[place]): place for _, place in share.held()}

    def _saved(self) -> list[str]:
        """Newest first."""
        try:
            names = [name for name in os.listdir(self._folder) if not name.startswith(".")]
        except OSError:
            return []
        return [os.path.join(self._folder, name) for name in sorted(names, reverse=True)]

    @contextmanager
    def _turn(self, deadline: Deadline | None) -> Iterator[bool]:
        """Of twenty hooks, one does the work while the rest wait for it, if they have the time."""
        from filelock import FileLock, Timeout

        lock = FileLock(self._folder / _LOCK, timeout=deadline.remaining if deadline else -1)
        with ExitStack() as stack:
            ours = True
            try:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                stack.enter_context(lock)
            except OSError as error:  # Where nothing can be saved, each must do its own.
                ours = not isinstance(error, Timeout)
            yield ours

    def _add(self, deadline: Deadline | None, progress: Progress | None) -> bool:
        """Make one more segment. False if there was no time for it."""
        # The other half of the time is for putting the records together.
        reading = deadline and Deadline(deadline.remaining / 2)
        records = {}
        for place in list(self._missing.values())[:SEGMENT_SKILLS]:
            if reading and reading.expired:
                break
            records[place] = self._record(self.skills[place])
            if progress:
                progress(len(self.skills) - len(self._missing) + len(records), len(self.skills))
        if not records:
            return False
        small = [share for share in self.shares if len(share.held()) < SMALL]
        if len(small) > MOST_SMALL:
            for share in small:
                records |= {place: share.segment.record(number) for number, place in share.held()}
            self._release(small)
        keys = [_key(self.skills[place]) for place in records]
        data = pack(keys, list(records.values()), self._parts(list(records.values())))
        path = self._folder / f"{time.time_ns():020}-{os.getpid()}{self._suffix}"
        try:
            write_whole(path, data, durable=False)
            self._take(Segment(str(path)))
        except (OSError, Damaged):
            self._take(Segment(str(path), data))
        return True

    def _drop_spare(self) -> None:
        in_use = {share.segment.path for share in self.shares}
        spare = [path for path in self._saved() if path not in in_use]
        drafts = [str(path) for path in self._folder.glob(".*.tmp")]  # of a killed process
        for path in spare[MOST_SPARE:]:
            _discard(path)
        for path in spare[:MOST_SPARE] + drafts:
            with suppress(OSError):
                if time.time() - os.stat(path).st_mtime > KEEP_SECONDS:
                    _discard(path)


def _discard(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)


def _key(skill: Skill) -> str:
    return f"{skill.stamp} {skill.name}"
