"""Finish a roster or an index that was too large for a turn's deadline, in a process of its own."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, Popen

from ._cache import Cache
from ._discovery import Scope, load_roster
from ._hosts import HOSTS
from ._ranker import Ranker


def start(scope: Scope, hosts: list[str], cache: Path, model: str | None) -> None:
    # -P: the working folder is some project's, and must not supply modules.
    command = [sys.executable, "-P", "-m", __name__, json.dumps([scope, hosts, str(cache), model])]
    with suppress(OSError):
        Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)


def finish(scope: Scope, hosts: list[str], cache: Path, model: str | None) -> None:
    from filelock import FileLock

    lock = cache / "index.lock"
    # Of twenty hooks' processes one does the work, and none where it could not be saved.
    with suppress(OSError), FileLock(lock, blocking=False):
        roster, _ = load_roster(scope, [HOSTS[name] for name in hosts], Cache(cache), None)
        Ranker(roster.distinct, cache=cache, model=model).build()


if __name__ == "__main__":
    fields, names, folder, name = json.loads(sys.argv[1])
    frozen = [tuple(field) if isinstance(field, list) else field for field in fields]
    finish(Scope._make(frozen), names, Path(folder), name)
