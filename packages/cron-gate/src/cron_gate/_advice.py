"""What `define` can already tell will not work as the user expects."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from typesafe_client import TypeSafeError

from ._definition import FIXED, KINDS, QUEUES, READ_AT_DEFINE, Definition
from ._errors import SourceError
from ._sources import Observation, git, observe
from ._storage import Store
from ._storage.state import Baseline, State


def advice(gate: Definition, content: Mapping[str, Any], store: Store) -> Iterator[str]:
    """Warnings about a gate, whose file holds `content`. It runs no command, and asks no server."""
    if not gate.question and all(s.kind in FIXED and not s.due for s in gate.sources):
        yield "text never changes: with no question, only the caps wake this gate"
    taken = {setting for source in gate.sources for setting in KINDS[source.kind]}
    for setting in content:
        if setting not in taken and (kinds := [k for k in KINDS if setting in KINDS[k]]):
            yield f"{setting} does nothing here: it is for {', '.join(kinds)} sources"
    yield from _on_trees(gate, content)
    at_hand = [source for source in gate.sources if source.kind in READ_AT_DEFINE]
    seen = observe(gate, store, at_hand, dry_run=True)
    yield from _on_filters(gate, seen)
    if gate.question:
        yield from _on_the_judge(gate, seen, store)


def _on_trees(gate: Definition, content: Mapping[str, Any]) -> Iterator[str]:
    for source in gate.sources:
        if source.kind != "changed" or not os.path.isdir(path := gate.locate(source)):
            continue
        if git.repository_of(path) is None:
            if source.gitignore:
                yield f"{path} is in no git repository, so gitignore does nothing: use ignore"
        elif not source.gitignore and "gitignore" not in content:
            yield f"{path} is in a git repository: set gitignore, or build output wakes the gate"


def _on_filters(gate: Definition, seen: Observation) -> Iterator[str]:
    for source, error in seen.errors.items():
        if source.select and os.path.exists(gate.locate(source)):
            yield f"{source.label} wakes every tick for now: {error}"
    for source, reading in seen.readings.items():
        if source.select or source.match:
            excerpt = reading.excerpt(reading.mark)
            if source.select and excerpt.raw == ["null"]:
                yield f"select finds nothing in {source.label} now: check the expression"
            elif excerpt.raw and not excerpt.lines and len(gate.sources) > 1:
                yield f"match applies to {source.label} too, and keeps none of its lines now"


def _on_the_judge(gate: Definition, seen: Observation, store: Store) -> Iterator[str]:
    from ._tick import judge, snapshot

    try:
        judge.client_for(gate, store.home.settings, store.home.project)
    except TypeSafeError as error:
        yield f"the question has no judge, so every tick will wake: {error}"
    now = time.time()
    with suppress(SourceError):
        # A queue that is not empty wakes the gate before the judge is asked.
        seen = Observation({s: r for s, r in seen.readings.items() if s.kind not in QUEUES}, {})
        unchanged = State(Baseline(gate.digest, now, seen.marks()))
        for problem in snapshot.build(gate, seen, unchanged, now).problems:
            yield f"every tick will wake, since {problem}"
