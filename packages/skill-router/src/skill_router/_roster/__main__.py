"""Finish reading a roster that was too large for a hook's deadline."""

import json
import sys
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from .load import Scope, load_roster
from .store import Store


def finish(scope: Scope, cache: Path) -> None:
    lock = Store(cache / "rosters").path(scope).with_suffix(".lock")
    # Of twenty hooks' processes one does the work, and none where it could not be saved.
    with suppress(OSError), FileLock(lock, blocking=False):
        load_roster(scope, cache, None)


if __name__ == "__main__":
    fields = [tuple(item) if isinstance(item, list) else item for item in json.loads(sys.argv[2])]
    finish(Scope._make(fields), Path(sys.argv[1]))
