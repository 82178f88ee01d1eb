"""Settle which of the files that were found become skills."""

from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from .._hint import breaks_hint
from .._models import Skill
from .skill_file import QUIRKS, Entry


class Offer(NamedTuple):
    """A file, as a host sees it."""

    entry: Entry
    name: str
    refusal: str | None = None  # why the host's model can't invoke it
    claims_name: bool = True  # whether it hides a weaker skill of this name even then
    host: str | None = None  # None for a skill that only we know of, which is loaded by its path


class LeftOut(NamedTuple):
    path: str
    why: str


class Roster(NamedTuple):
    skills: Sequence[Skill]
    left_out: Sequence[LeftOut]
    unlisted: Collection[str]  # the names that no host knows

    def to_json(self) -> dict[str, Any]:
        return {
            "skills": [
                {"name": skill.name, "description": skill.description, "path": skill.path}
                for skill in self.skills
            ],
            "left_out": [file._asdict() for file in self.left_out],
        }


def skipped(entry: Entry, quirks: Iterable[str], by: str | None = None) -> Offer | None:
    """The refusal of a file that is broken, or has one of the `quirks` that a host won't take."""
    why = entry.problem or next((QUIRKS[q] for q in quirks if q in entry.quirks), None)
    if why is None:
        return None
    refusal = f"{why}, so {by} skips it" if by and not entry.problem else why
    return Offer(entry, entry.name, refusal, claims_name=False)


def settle(offers: Iterable[Offer], exclude: Sequence[str]) -> Roster:
    """The first offer of a name is the strongest. `exclude` holds names or globs."""
    skills: list[Skill] = []
    left_out: dict[str, str] = {}
    holders: dict[str, str] = {}
    unlisted: set[str] = set()
    taken: set[str] = set()
    for entry, name, refusal, claims_name, host in offers:
        if entry.path in taken:
            continue
        why = refusal or breaks_hint(name, entry.path)
        if not why and any(fnmatchcase(name.lower(), glob.lower()) for glob in exclude):
            why = "the exclude setting names it"
        if not why and name in holders:
            why = f"{holders[name]} has the same name and comes first"
        if claims_name:
            holders.setdefault(name, entry.path)
        if why:
            left_out.setdefault(entry.path, why)
            continue
        holders[name] = entry.path
        taken.add(entry.path)
        skills.append(Skill(name, entry.description, entry.tags, entry.path, entry.stamp))
        if host is None:
            unlisted.add(name)
    files = [LeftOut(path, why) for path, why in left_out.items() if path not in taken]
    return Roster(sorted(skills), files, unlisted)
