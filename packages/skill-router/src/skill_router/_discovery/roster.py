"""Choose which of the files that were found become skills."""

import os
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from .._hint import breaks_hint
from .._models import Skill
from .skill_file import MAX_DESCRIPTION_CHARS, SkillFile


class Found(NamedTuple):
    """A file, as a host sees it."""

    file: SkillFile
    name: str  # what the host calls it
    why_left_out: str | None = None
    shadows: bool = True  # whether it hides a later skill of this name even when it is left out
    by_path: bool = False  # True if no host knows of it, so that its file must be read


class ListedSkill(NamedTuple):
    """A skill as a host lists it for its model. The list may lack all but the name."""

    name: str
    description: str = ""
    path: str = ""


class LeftOut(NamedTuple):
    """A file that gave no skill, or settings that could not be used.

    Attributes:
        path: the file or folder.
        why: the cause, in words.
    """

    path: str
    why: str


class Roster(NamedTuple):
    """The skills that can be named in a hint.

    Attributes:
        skills: in order of name.
        left_out: each file that gave no skill, with why.
        by_path: the names of the skills that no host knows, and whose files must be read.
        twins: for each further copy of a skill that is installed twice, the first copy's name.
    """

    skills: Sequence[Skill]
    left_out: Sequence[LeftOut]
    by_path: Collection[str]
    twins: Mapping[str, str]

    @property
    def distinct(self) -> Sequence[Skill]:
        """The skills, with one copy of each. Twins would share one skill's score."""
        return [s for s in self.skills if s.name not in self.twins] if self.twins else self.skills

    def names_of(self, references: Collection[str]) -> frozenset[str]:
        """The names, in `distinct`, of the skills that `references` give by name or by path."""
        if not references:
            return frozenset()
        # A path may be relative, or start with `~`, or have been cut at a space.
        paths = (path.replace("\\", "/").lstrip("~.") for path in references)
        endings = tuple(path for path in paths if path.endswith(".md") and "/" in path[1:])
        return frozenset(
            self.twins.get(skill.name, skill.name)
            for skill in self.skills
            if skill.name in references or skill.path.replace("\\", "/").endswith(endings)
        )

    def to_json(self) -> dict[str, Any]:
        """The roster as `skills --json` prints it."""
        return {
            "skills": [
                {"name": skill.name, "description": skill.description, "path": skill.path}
                for skill in self.skills
            ],
            "left_out": [file._asdict() for file in self.left_out],
        }


def choose(everything: Iterable[Found], exclude: Sequence[str]) -> dict[str, Roster]:
    """What each searched folder adds to the roster. Of two skills with one name, the first wins."""
    parts: dict[str, Any] = defaultdict(lambda: Roster([], [], [], {}))
    refused: dict[str, tuple[str, str]] = {}
    holders: dict[str, str] = {}  # the path that has each name
    originals: dict[object, str] = {}
    taken: set[str] = set()
    for file, name, why, shadows, by_path in everything:
        if file.path in taken:
            continue
        why = why or _unnameable(name, file.path, exclude)
        if not why and name in holders:
            why = f"{holders[name]} has the same name and comes first"
        if shadows:
            holders.setdefault(name, file.path)
        if why:
            refused.setdefault(file.path, (file.root, why))
            continue
        holders[name] = file.path
        taken.add(file.path)
        part = parts[file.root]
        part.skills.append(Skill(name, file.description, file.tags, file.path, file.stamp))
        if by_path:
            part.by_path.append(name)
        if (first := originals.setdefault(_identity(file), name)) != name:
            part.twins[name] = first
    for path, (root, why) in refused.items():
        if path not in taken:
            parts[root].left_out.append(LeftOut(path, why))
    return parts


def held_to(roster: Roster, listing: Iterable[ListedSkill], exclude: Sequence[str]) -> Roster:
    """`roster` with just the host's skills that the host itself lists, built-in ones included."""
    listed = {entry.name: entry for entry in listing if entry.name}
    kept = {s.name: s for s in roster.skills if s.name in listed or s.name in roster.by_path}
    unlisted = [
        LeftOut(s.path, "the host does not list it") for s in roster.skills if s.name not in kept
    ]
    for name, description, path in listed.values():
        if name not in kept and not _unnameable(name, path, exclude):
            about = " ".join(description[:MAX_DESCRIPTION_CHARS].split())
            edited = os.path.exists(path) and os.path.getmtime(path)
            stamp = f"listed-{zlib.crc32(ascii((about, edited)).encode()):08x}"
            kept[name] = Skill(name, about, (), path, stamp)
    twins = {copy: first for copy, first in roster.twins.items() if first in kept}
    return Roster(sorted(kept.values()), [*roster.left_out, *unlisted], roster.by_path, twins)


def _identity(file: SkillFile) -> object:
    """What two copies of a skill share, even across its versions if its front matter is whole."""
    is_whole = not file.first_quirk(["no-name", "no-description"])
    return (file.name, file.description) if is_whole else file.stamp


def _unnameable(name: str, path: str, exclude: Sequence[str]) -> str | None:
    """Why no hint may name a skill, if none may. `exclude` holds names or globs."""
    is_excluded = exclude and any(fnmatchcase(name.lower(), glob.lower()) for glob in exclude)
    return "the exclude setting names it" if is_excluded else breaks_hint(name, path)
