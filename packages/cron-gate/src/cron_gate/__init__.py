"""Skip scheduled agent runs that would do nothing."""

__version__ = "0.2.0"

from importlib import import_module
from typing import TYPE_CHECKING

from ._decision import Decision, Reason, Run
from ._errors import GateError
from ._gates import Gates

if TYPE_CHECKING:
    from ._define import Defined
    from ._reports.report import Report
    from ._reports.status import Status
    from ._schedulers.base import Installed
    from ._tick.snapshot import Snapshot
else:
    # A tick has no use for these, so they load on first use.
    _LATER = {
        "Defined": "._define",
        "Installed": "._schedulers.base",
        "Report": "._reports.report",
        "Snapshot": "._tick.snapshot",
        "Status": "._reports.status",
    }

    def __getattr__(name):
        if name not in _LATER:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_LATER[name], __name__), name)


__all__ = [
    "Decision",
    "Defined",
    "GateError",
    "Gates",
    "Installed",
    "Reason",
    "Report",
    "Run",
    "Snapshot",
    "Status",
]
