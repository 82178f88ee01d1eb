"""Finish a roster or an index that was too large for a turn's deadline.

The router starts this as a process of its own, with its own arguments as JSON on stdin.
"""

import json
import sys
from contextlib import suppress

from typesafe_client.kit.files import locked

from ._router import Router


def finish(arguments: bytes) -> None:
    """Read the roster and build the index of the Router that `arguments` describe."""
    router = Router(**json.loads(arguments))
    # Of twenty hooks' processes one does the work, and none where it could not be saved.
    with suppress(OSError), locked(router.cache / "index.lock", patience=0):
        router.ranker().build()


if __name__ == "__main__":
    finish(sys.stdin.buffer.read())
