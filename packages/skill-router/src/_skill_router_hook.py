"""Start `skill-router-hook`.

This lies outside the package so that the garbage collector is off before anything is imported.
Collecting takes a tenth of the hook's time, and the process ends before it could gain by it.
"""

import gc
import os


def main() -> None:
    """Answer one turn, and exit."""
    gc.disable()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or `[local]`'s numpy starts one a core
    from skill_router import _hook

    _hook.main()
