"""Finish a roster or an index that was too large for a turn's deadline, in a process of its own."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, Popen

from ._discovery import Scope, load_roster
from ._discovery.store import Store
from ._ranker import Ranker


def start(scope: Scope, cache: Path, model: str | None) -> None:
    # -P: the working folder is some project's, and must not supply modules.
    command = [sys.executable, "-P", "-m", __name__, json.dumps([scope, str(cache), model])]
    with suppress(OSError):
        Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)


def finish(scope: Scope, cache: Path, model: str | None) -> None:
    from filelock import FileLock

    lock = Store(cache / "rosters").path(scope).with_suffix(".lock")
    # Of twenty hooks' processes one does the work, and none where it could not be saved.
    with suppress(OSError), FileLock(lock, blocking=False):
        roster, _ = load_roster(scope, cache, None)
        Ranker(roster.skills, cache=cache, model=model).build()


if __name__ == "__main__":
    fields, folder, name = json.loads(sys.argv[1])
    frozen = [tuple(field) if isinstance(field, list) else field for field in fields]
    finish(Scope._make(frozen), Path(folder), name)
