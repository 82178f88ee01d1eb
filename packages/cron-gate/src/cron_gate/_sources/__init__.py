"""Read a gate's sources side by side, within a time limit."""

import threading
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from typesafe_client.kit.deadline import Deadline

from .._definition import Definition, Source
from .._errors import SourceError
from .._storage import Store
from .._storage.state import Mark, State
from .base import Context, Reading

# Parts of the deadline. A source stops itself at the first, and is given up on at the second.
_LIMIT, _GIVE_UP = 0.8, 0.95


class Observation(NamedTuple):
    readings: dict[Source, Reading]
    errors: dict[Source, Exception]

    def marks(self, *, only_written_by_job: bool = False) -> dict[str, Mark]:
        return {
            source.id: reading.mark
            for source, reading in self.readings.items()
            if source.written_by_job or not only_written_by_job
        }

    def changed(self, state: State) -> list[Source]:
        return [
            source
            for source, reading in self.readings.items()
            if (old := state.mark(source.id)) is None
            or old["digest"] != reading.mark["digest"]
            or old.get("outdated")
        ]


def module_of(kind: str) -> ModuleType:
    return import_module(f"{__name__}.{kind}")


def observe(
    gate: Definition, store: Store, sources: Sequence[Source], *, dry_run: bool = False
) -> Observation:
    context = Context(gate, store, Deadline(gate.timeout * _LIMIT), dry_run)
    give_up = Deadline(gate.timeout * _GIVE_UP)
    results: dict[Source, Reading | Exception] = {}

    def read(source: Source) -> None:
        try:
            results[source] = module_of(source.kind).read(source, context)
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
