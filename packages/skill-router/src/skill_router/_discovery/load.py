"""Get a roster: from the cache while nothing has changed, else from the disk.

The cache holds a roster in parts, one for each folder that was read, each under a hash of its
content. So the projects that a user visits share the parts that their rosters have in common.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from typesafe_client import InputError
from typesafe_client.kit.deadline import Deadline

from .._cache import Cache
from .._models import Skill
from .roster import Found, LeftOut, ListedSkill, Roster, choose, held_to
from .scan import Layout, Scan
from .watch import Watch

_NOTHING = Roster([], [], [], {})


class Rules(Protocol):
    """What discovery needs of a host."""

    name: str
    title: str
    home_variable: str

    def home(self) -> str:
        """The folder of its settings."""

    def find_skills(self, scan: Scan) -> Iterator[Found]:
        """Every file that looks like one of its skills. Raises InputError for unusable settings."""


class Scope(NamedTuple):
    """Where to look for skills, besides the hosts' own folders.

    Attributes:
        folders: searched after the hosts' own, at any depth and with no host's rules.
        exclude: the names or globs of skills to leave out.
        cwd: where the hosts look for a project's skills.
        platform: the host's own word for where the turn came from, if it has one.
        within: a folder out of which no link in `folders` is followed.
    """

    folders: tuple[str, ...]
    exclude: tuple[str, ...]
    cwd: str = ""
    platform: str = ""
    within: str | None = None


def load_roster(
    scope: Scope,
    hosts: Sequence[Rules],
    cache: Cache,
    deadline: Deadline | None,
    listing: Iterable[ListedSkill] | None = None,
) -> tuple[Roster, Watch]:
    """The skills of `hosts` and `scope`, and a watch that says when they may have changed.

    Args:
        scope: where to look.
        hosts: whose skills count.
        cache: where earlier results are.
        deadline: after it, this raises OutOfTime.
        listing: the host's own list of its skills, which overrules what its files say.
    """
    key = f"roster {[(host.name, host.home()) for host in hosts]} {tuple(scope)}"
    roster, watch = _saved(cache, key) or _scanned(scope, hosts, cache, deadline, key)
    return (roster if listing is None else held_to(roster, listing, scope.exclude)), watch


def _saved(cache: Cache, key: str) -> tuple[Roster, Watch] | None:
    if not (saved := cache.get(key)):
        return None
    *facts, part_keys = saved
    found = cache.get_many(part_keys)
    if len(found) < len(part_keys):
        return None
    parts = [found[part_key] for part_key in part_keys]
    watch = Watch._make([*facts, {folder: stamps for folder, stamps, _ in parts if stamps}])
    return (_joined(part for _, _, part in parts), watch) if watch.holds() else None


def _scanned(
    scope: Scope, hosts: Sequence[Rules], cache: Cache, deadline: Deadline | None, key: str
) -> tuple[Roster, Watch]:
    from hashlib import blake2b

    scan = Scan(scope.cwd, scope.platform, cache, deadline)
    parts = choose(_found(scope, hosts, scan), scope.exclude)
    # First, as these explain the most.
    parts = {"": _NOTHING._replace(left_out=[*map(LeftOut._make, scan.ignored.items())]), **parts}
    *facts, stamps = scan.watch
    plain = {}
    for folder in {**parts, **stamps}:
        skills, left_out, by_path, twins = parts.get(folder, _NOTHING)
        content = [*map(tuple, skills)], [*map(tuple, left_out)], by_path, twins
        part = folder, stamps.get(folder), content
        plain[f"roster part {blake2b(ascii(part).encode(), digest_size=10).hexdigest()}"] = part
    cache.put_many({**plain, key: (*facts, list(plain))})
    return _joined(parts.values()), scan.watch


def _found(scope: Scope, hosts: Sequence[Rules], scan: Scan) -> Iterator[Found]:
    for host in hosts:
        scan.variable(host.home_variable)
        try:
            everything = list(host.find_skills(scan))
        except InputError as error:
            # To guess would bring back the skills that the user has switched off.
            scan.ignored[host.home()] = f"{error}. Until it is mended, {host.title} has no skills"
            continue
        if len(hosts) > 1:  # One host's switch does not hide another host's skill.
            everything = [found._replace(shadows=False) for found in everything]
        yield from everything
    for folder in scope.folders:
        if not scan.exists(folder):
            scan.ignored[folder] = "there is no such folder"
        for file in scan.skill_files(folder, Layout.DEEP, within=scope.within):
            why = file.problem or file.first_quirk(["unclosed"])
            yield Found(file, file.name, why, shadows=not why, by_path=True)


def _joined(parts: Iterable[Any]) -> Roster:
    skills: list[Skill] = []
    left_out: list[LeftOut] = []
    by_path: set[str] = set()
    twins: dict[str, str] = {}
    for more_skills, more_left_out, more_by_path, more_twins in parts:
        skills += map(Skill._make, more_skills)
        left_out += map(LeftOut._make, more_left_out)
        by_path.update(more_by_path)
        twins |= more_twins
    return Roster(sorted(skills), left_out, by_path, twins)
