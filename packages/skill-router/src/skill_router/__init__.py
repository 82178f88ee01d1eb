"""Tell an agent which of its skills fits a prompt, before the model call.

Example:
    from skill_router import Router

    decision = Router(host="claude").route("merge these two PDF files")
    print(decision.skills, decision.hint)
"""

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
