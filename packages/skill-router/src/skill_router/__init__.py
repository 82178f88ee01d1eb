"""Name the one agent skill that fits a prompt, before the model call."""

from ._decision import Candidate, Decision, Failure, Reason
from ._roster import LeftOut, Roster
from ._router import Router
from ._skill import Skill
from ._verdict import Verdict

__version__ = "0.2.0"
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
]
