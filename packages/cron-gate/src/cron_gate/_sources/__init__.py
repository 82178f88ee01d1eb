"""Read a gate's sources side by side, within a time limit.

A kind of source is a module here that fits `base.Kind`, and a row in `_definition.KINDS`.
"""

import threading
from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple, cast

from typesafe_client.kit.deadline import Deadline

from .._definition import Definition, Source
from .._errors import SourceError
from .._storage import Store
from .._storage.state import Baseline, Mark, Marks
from .base import Context, Kind, Line, Reading

# Parts of the gate's timeout. A source stops itself at the first, and is given up on at the second.
_LIMIT, _GIVE_UP = 0.8, 0.95


class Observation(NamedTuple):
    """The sources that could be read, and why the others could not."""

    readings: dict[Source, Reading]
    errors: dict[Source, Exception]

    def marks(self) -> dict[str, Mark]:
        """Each reading's mark, by source id."""
        return {source.id: reading.mark for source, reading in self.readings.items()}

    def changes(self, marks: Marks) -> dict[Source, Sequence[str]]:
        """The sources that differ from `marks`, each with the names of what changed in it."""
        return {
            source: names
            for source, reading in self.readings.items()
            if (names := reading.changes(marks.get(source.id)))
        }

    def due(self, baseline: Baseline | None, now: float) -> dict[Source, list[Line]]:
        """For each source with `due`, the lines whose time has come since `baseline`, if any."""
        found = {}
        for source, reading in self.readings.items():
            if source.due and baseline:
                from .due import due_lines

                mark = baseline.marks.get(source.id, {})
                since = mark.get("written", baseline.time)
                if lines := due_lines(reading.excerpt(reading.mark).lines, since, now):
                    found[source] = lines
        return found


def kind(name: str) -> Kind:
    """The module for a kind of source. A tick loads only those that its gate uses."""
    return cast(Kind, import_module(f"{__name__}.{name}"))


def observe(
    gate: Definition,
    store: Store,
    sources: Sequence[Source],
    *,
    against: Sequence[Marks] = (),
    dry_run: bool = False,
) -> Observation:
    """Read `sources`. Never raises, and never outlasts the gate's timeout.

    Args:
        against: the marks that they will be compared with. A log or a repository has more to read
            for each, and does that now, within the limit.
        dry_run: store nothing.
    """
    context = Context(gate, store, Deadline(gate.timeout * _LIMIT), dry_run)
    give_up = Deadline(gate.timeout * _GIVE_UP)
    results: dict[Source, Reading | Exception] = {}

    def read(source: Source) -> None:
        try:
            reading = kind(source.kind).read(source, context)
            for marks in against:
                reading.changes(marks.get(source.id))
            results[source] = reading
        except (OSError, UnicodeError) as error:
            results[source] = SourceError(getattr(error, "strerror", None) or str(error))
        except Exception as error:
            results[source] = error

    threads = [threading.Thread(target=read, args=[source], daemon=True) for source in sources]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(give_up.remaining)

    seen = Observation({}, {})
    for source in sources:
        result = results.get(source, SourceError(f"no answer within {give_up.seconds:.3g} s"))
        if isinstance(result, Exception):
            seen.errors[source] = result
        else:
            seen.readings[source] = result
    return seen
