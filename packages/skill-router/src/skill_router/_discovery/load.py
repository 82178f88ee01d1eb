"""Get a scope's roster: from the cache while nothing has changed, else from the disk."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from typesafe_client.kit.deadline import Deadline

from .._models import Skill
from .roster import LeftOut, Offer, Roster, settle, skipped
from .scan import Layout, Survey
from .skill_file import unusable
from .store import Store
from .watch import Watch


class Scope(NamedTuple):
    """All that a roster depends on, but for the disk and the environment."""

    hosts: tuple[str, ...]
    folders: tuple[str, ...]  # searched after the hosts' own, with no host's rules
    exclude: tuple[str, ...]
    homes: tuple[str, ...] = ()  # the hosts', so that each of a user's profiles has its own cache
    cwd: str = ""
    platform: str = ""
    within: str | None = None  # no link is followed out of this folder from `folders`


def load_roster(scope: Scope, cache: Path, deadline: Deadline | None) -> tuple[Roster, Watch]:
    """Raises OutOfTime."""
    store = Store(cache / "rosters")
    if saved := store.load(scope):
        watch, (skills, left_out, unlisted) = Watch(*saved[0]), saved[1]
        if watch.holds():
            # As `Skill._make`, at half the cost.
            as_skill = partial(tuple.__new__, Skill)
            return Roster(
                [*map(as_skill, skills)], [*map(LeftOut._make, left_out)], unlisted
            ), watch

    survey = Survey(scope.cwd, scope.platform, store, deadline)
    roster = settle(_offers(scope, survey), scope.exclude)
    plain = [*map(tuple, roster.skills)], [*map(tuple, roster.left_out)], roster.unlisted
    store.save(scope, (tuple(survey.watch), plain))
    return roster, survey.watch


def _offers(scope: Scope, survey: Survey) -> Iterator[Offer]:
    from .._hosts import HOSTS

    for name in scope.hosts:
        for offer in HOSTS[name].offers(survey):
            # One host's switch does not hide another host's skill.
            yield offer._replace(host=name, claims_name=offer.claims_name and len(scope.hosts) == 1)
    for folder in scope.folders:
        if not survey.exists(folder):
            yield Offer(unusable(folder, ""), "", "there is no such folder")
        for entry in survey.entries(folder, Layout.DEEP, within=scope.within):
            yield skipped(entry, ["no-front-matter"]) or Offer(entry, entry.name)
