"""Name the one agent skill that fits a prompt, before the model call."""

from ._discovery import LeftOut, Roster
from ._models import Candidate, Decision, Failure, Reason, Skill, Verdict
from ._router import Router
from ._version import __version__

__all__ = [
    "Candidate",
    "Decision",
    "Failure",
    "LeftOut",
    "Reason",
    "Roster",
    "Router",
    "Skill",
    "Verdict",
    "__version__",
]
