"""Skip scheduled agent runs that would do nothing."""

__version__ = "0.1.0"

from ._decision import Decision, Reason, Run
from ._errors import GateError
from ._gates import Gates

__all__ = ["Decision", "GateError", "Gates", "Reason", "Run"]
