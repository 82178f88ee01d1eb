"""Replay the runs of shadow mode at each threshold, to see what it would save and miss."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from .._decision import Reason
from .._definition import Definition

THRESHOLDS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
ENOUGH = 10  # idle runs, and useful ones


@dataclass(frozen=True)
class Point:
    time: str
    reason: str
    wake: bool
    probability: float | None = None
    shadow: bool = False  # Only these are a fair sample: live, the unlikely ticks never run.
    outcome: str | None = None  # "idle", "useful" or "failed", where it is known

    def would_skip(self, threshold: float | None) -> bool:
        if threshold is None:
            return self.probability is None and self.reason in (Reason.SHADOW, Reason.MAX_SKIPS)
        return self.probability is not None and self.probability < threshold


@dataclass(frozen=True)
class Row:
    threshold: float | None  # None for a gate with no question
    saved: int  # idle runs that would have been skipped
    missed: int  # useful ones


@dataclass(frozen=True)
class Report:
    gate: str
    timeline: tuple[Point, ...]
    idle: int
    useful: int
    thresholds: tuple[Row, ...]
    recommended: float | None
    advice: str

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def report(name: str, gate: Definition, log: Iterable[Mapping[str, Any]]) -> Report:
    timeline = _timeline(log, gate.trial)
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
    return Report(name, tuple(timeline), idle, useful, tuple(rows), recommended, advice)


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


def _replay(sample: Sequence[Point], threshold: float | None, max_skips: int) -> Row:
    skipped, streak = [], 0
    for point in sample:
        streak = streak + 1 if point.would_skip(threshold) and streak < max_skips else 0
        if streak:
            skipped.append(point.outcome)
    return Row(threshold, skipped.count("idle"), skipped.count("useful"))


def _recommend(
    rows: Sequence[Row], sample: Sequence[Point], useful: int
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
