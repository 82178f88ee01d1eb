"""What the router did for one host, from its transcripts and our log. Nothing is sent."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median_low
from typing import Any

from typesafe_client.kit.measures import Rate

from .._discovery import Roster
from .._hosts import Host
from .._hosts.transcript import Event, Kind
from .._log import latest
from .._transcripts import PastTurn
from .twins import near_twins


@dataclass
class _Usage:
    """Counts over turns. All counters but the first are by skill."""

    prompts: Counter[Path] = field(default_factory=Counter)  # by transcript
    hints: int = 0
    hints_followed: int = 0
    hinted: Counter[str] = field(default_factory=Counter)
    followed: Counter[str] = field(default_factory=Counter)
    unhinted: Counter[str] = field(default_factory=Counter)
    used: set[str] = field(default_factory=set)
    listing: list[Event] = field(default_factory=list)  # the latest list, and additions to it

    def add(self, turn: PastTurn) -> None:
        if turn.prompt:
            self.prompts[turn.transcript] += 1
        self.used.update(turn.loaded, turn.invoked)
        self.unhinted.update(turn.unhinted)
        if turn.hinted:
            followed = turn.hinted & turn.loaded
            self.hints += 1
            self.hints_followed += bool(followed)
            self.hinted.update(turn.hinted)
            self.followed.update(followed)
        for event in turn.listings:
            if event.kind is not Kind.ADDITION:
                self.listing = [event]
            elif self.listing:
                self.listing.append(event)


def report_on(host: Host, roster: Roster, turns: Iterable[PastTurn]) -> dict[str, Any]:
    """One host's part of `report --json`, which docs/report.md describes.

    Args:
        host: the agent.
        roster: its skills.
        turns: its past turns, oldest first.
    """
    usage = _Usage()
    for turn in turns:
        usage.add(turn)
    never_used = [skill.name for skill in roster.distinct if skill.name not in usage.used]
    return {
        "host": host.name,
        "skills": len(roster.skills),
        "conversations": len(usage.prompts),
        "prompts": usage.prompts.total(),
        "hints_followed": Rate(usage.hints_followed, usage.hints).to_json(),
        "hinted": [
            {"skill": name, "hints": count, "followed": usage.followed[name]}
            for name, count in _commonest(usage.hinted)
        ],
        "loaded_without_hint": [
            {"skill": name, "loads": count} for name, count in _commonest(usage.unhinted)
        ],
        "never_used": never_used if usage.prompts or usage.used else None,
        "twins": [[first, copy] for copy, first in sorted(roster.twins.items())],
        "near_twins": [
            {"skills": [first, second], "similarity": round(similarity, 2)}
            for similarity, first, second in near_twins(roster.distinct)
        ],
        "listing": _listing(usage.listing, roster),
        "log": _logged([record for record in latest() if record["caller"] == host.name]),
    }


def _listing(events: Sequence[Event], roster: Roster) -> dict[str, Any]:
    """What the host's list of skills costs, and what it has done to save room."""
    if not events:
        whole = "".join(f"- {skill.name}: {skill.description}\n" for skill in roster.skills)
        counts = {"skills": len(roster.skills), "tokens": _tokens(whole)}
        return {"from": "roster", **counts, "dropped": None, "shortened": None}
    listed = {skill.name: skill.description for event in events for skill in event.skills}
    undescribed = {skill.name for skill in roster.skills if not skill.description}
    return {
        "from": "transcript",
        "skills": len(listed),
        "tokens": sum(_tokens(event.text) for event in events),
        "dropped": sorted(n for n, text in listed.items() if not text and n not in undescribed),
        "shortened": sorted(n for n, text in listed.items() if text.endswith(("…", "..."))),
    }


def _tokens(text: str) -> int:
    """Each model counts in its own way, and four bytes a token is near for all."""
    return len(text.encode(errors="replace")) // 4


def _logged(records: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return {
        "since": records[0]["time"] if records else None,
        "decisions": len(records),
        "hints": sum(bool(record["skills"]) for record in records),
        "median_ms": median_low(record["ms"] for record in records) if records else None,
        "reasons": dict(_commonest(Counter(record["reason"] for record in records))),
    }


def _commonest(counts: Counter[str]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))
