"""Find the skills to route over, and find them again only when something has changed.

It knows no host: `load_roster` is handed their rules, which look around through a `Scan`.
"""

from .load import Scope, load_roster
from .roster import Found, LeftOut, ListedSkill, Roster
from .scan import Layout, OutOfTime, Scan, is_within
from .skill_file import SkillFile
from .watch import Watch

__all__ = [
    "Found",
    "Layout",
    "LeftOut",
    "ListedSkill",
    "OutOfTime",
    "Roster",
    "Scan",
    "Scope",
    "SkillFile",
    "Watch",
    "is_within",
    "load_roster",
]
