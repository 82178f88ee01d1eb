"""Skip scheduled agent runs that would do nothing. Start with `Gates`."""

__version__ = "0.2.0"

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._decision import Decision, Reason, Run
    from ._define import Defined
    from ._errors import GateError
    from ._gates import Gates
    from ._reports.report import Report
    from ._reports.status import Status
    from ._schedulers.base import Installed
    from ._tick.snapshot import Snapshot
else:
    # A tick is mostly start-up, so each name loads on first use.
    _MODULES = {
        "Decision": "_decision",
        "Defined": "_define",
        "GateError": "_errors",
        "Gates": "_gates",
        "Installed": "_schedulers.base",
        "Reason": "_decision",
        "Report": "_reports.report",
        "Run": "_decision",
        "Snapshot": "_tick.snapshot",
        "Status": "_reports.status",
    }

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__():
        return __all__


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
