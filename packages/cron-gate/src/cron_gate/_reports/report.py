"""Replay a gate's log, to see what another threshold or cap would save and miss."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from .. import _definition
from .._decision import Reason
from .._definition import Definition
from .._storage import Store
from .._storage.state import State
from .status import seconds_saved

THRESHOLDS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
CAPS = (4, 11, 23, 95)  # With hourly ticks, a run every 5, 12, 24 or 96 hours.
ENOUGH = 10  # idle runs, and useful ones

_QUIET = (Reason.UNCHANGED, Reason.JUDGED_IDLE, Reason.SHADOW, Reason.MAX_SKIPS)


@dataclass(frozen=True)
class Point:
    """One tick of the timeline."""

    time: str
    reason: str
    wake: bool
    probability: float | None = None
    shadow: bool = False  # Only these are a fair sample: live, the unlikely ticks never run.
    outcome: str | None = None  # "idle", "useful" or "failed", where it is known

    def would_skip(self, threshold: float | None) -> bool:
        """Whether this tick of shadow mode would skip. A gate with no question has no threshold."""
        if threshold is None:
            return self.probability is None and self.reason in (Reason.SHADOW, Reason.MAX_SKIPS)
        return self.probability is not None and self.probability < threshold


@dataclass(frozen=True)
class Threshold:
    """What one `skip_below` would have made of the runs in shadow mode."""

    threshold: float | None  # None for a gate with no question
    saved: int  # idle runs that would have been skipped
    missed: int  # useful ones


@dataclass(frozen=True)
class Cap:
    """What one `max_skips` would have made of the ticks that found no work."""

    max_skips: int
    runs: int  # that it would have forced
    saved: int  # how many fewer that is than under the gate's own
    seconds_saved: float | None
    delayed: int  # forced runs that proved useful, and that it would have put off


@dataclass(frozen=True)
class Report:
    """What `cron-gate report` shows.

    Attributes:
        gate: its name.
        timeline: the ticks that are still in the log.
        idle: the runs in shadow mode that had nothing to do.
        useful: those that had.
        thresholds: what each `skip_below` would have done with them.
        recommended: the best of those, if there is enough data and any is safe.
        advice: the same in words.
        seconds_saved: by all skips so far; None until an idle run has been timed.
        caps: what each `max_skips` would have done.
    """

    gate: str
    timeline: tuple[Point, ...]
    idle: int
    useful: int
    thresholds: tuple[Threshold, ...]
    recommended: float | None
    advice: str
    seconds_saved: float | None
    caps: tuple[Cap, ...]

    def to_json(self) -> dict[str, Any]:
        """What `report --json` prints."""
        timeline = [dict(vars(point)) for point in self.timeline]  # asdict is slow for thousands.
        return asdict(replace(self, timeline=())) | {"timeline": timeline}


def report(store: Store) -> Report:
    """Raises GateError."""
    state = store.load()
    gate = _definition.load(store.definition, state.last_load)
    timeline = _timeline(reversed(list(store.entries())), gate.trial)
    sample = [point for point in timeline if point.shadow]
    decided = [p for p in sample if p.probability is not None] if gate.question else sample
    idle, useful = (sum(p.outcome == kind for p in decided) for kind in ("idle", "useful"))
    thresholds = sorted({*THRESHOLDS, gate.skip_below}) if gate.question else [None]
    rows = [_replay(sample, threshold, gate.max_skips) for threshold in thresholds]
    recommended = None
    if not (gate.idle_pattern or gate.idle_status) or not sample:
        advice = (
            "The data is too thin. Define the gate with --shadow and with --idle-pattern or "
            "--idle-status, and start the job with `cron-gate run`."
        )
    elif min(idle, useful) < ENOUGH:
        advice = (
            f"The data is too thin: {idle} idle and {useful} useful runs, and it takes "
            f"{ENOUGH} of each. Leave shadow mode on."
        )
    else:
        recommended, advice = _recommend(rows, sample, useful)
    return Report(
        gate=gate.name,
        timeline=tuple(timeline),
        idle=idle,
        useful=useful,
        thresholds=tuple(rows),
        recommended=recommended,
        advice=advice,
        seconds_saved=seconds_saved(state),
        caps=tuple(_caps(gate, state, timeline)),
    )


def _timeline(log: Iterable[Mapping[str, Any]], trial: str) -> list[Point]:
    points: list[Point] = []
    places: dict[object, int] = {}
    for entry in log:
        event, place = entry.get("event"), places.get(entry.get("tick"))
        if event == "decided":
            places[entry["tick"]] = len(points)
            facts = {key: entry[key] for key in ("time", "reason", "wake", "probability")}
            points.append(Point(**facts, shadow=entry.get("trial") == trial and entry["wake"]))
        elif place is not None:
            known = {True: "idle", False: "useful", None: None}[entry.get("idle")]
            points[place] = replace(points[place], outcome="failed" if event == "failed" else known)
    return points


def _replay(sample: Sequence[Point], threshold: float | None, max_skips: int) -> Threshold:
    skipped, streak = [], 0
    for point in sample:
        streak = streak + 1 if point.would_skip(threshold) and streak < max_skips else 0
        if streak:
            skipped.append(point.outcome)
    return Threshold(threshold, skipped.count("idle"), skipped.count("useful"))


def _caps(gate: Definition, state: State, timeline: Sequence[Point]) -> Iterator[Cap]:
    own = _forced(timeline, gate.max_skips)
    useful = {n for n in own if timeline[n].outcome == "useful"}
    for cap in sorted({*CAPS, gate.max_skips}):
        forced = _forced(timeline, cap)
        saved = len(own) - len(forced)
        yield Cap(cap, len(forced), saved, seconds_saved(state, saved), len(useful - forced))


def _forced(timeline: Sequence[Point], max_skips: int) -> set[int]:
    """The ticks that only the cap would wake."""
    forced, streak = set(), 0
    for number, point in enumerate(timeline):
        if point.reason != Reason.STILL_RUNNING:
            streak = streak + 1 if point.reason in _QUIET else 0
        if streak > max_skips:
            forced.add(number)
            streak = 0
    return forced


def _recommend(
    rows: Sequence[Threshold], sample: Sequence[Point], useful: int
) -> tuple[float | None, str]:
    # A useful run that only `max_skips` rescued was luck, and counts against a threshold.
    safe = [
        row
        for row in rows
        if row.saved
        and not any(p.would_skip(row.threshold) for p in sample if p.outcome == "useful")
    ]
    if not safe:
        return None, "Nothing here saves runs without missing useful ones: add or change a source."
    best = max(safe, key=lambda row: row.saved)  # Of equals, the lowest.
    setting = "--no-shadow" + (
        "" if best.threshold is None else f" --skip-below {best.threshold:g}"
    )
    # With no miss in n trials, the rate is under 3/n at 95% confidence.
    return best.threshold, (
        f"Recommended: {setting}. It saves {best.saved} runs and misses none of {useful} useful "
        f"ones; from so many, the true rate of misses could still be up to {3 / useful:.0%}."
    )
