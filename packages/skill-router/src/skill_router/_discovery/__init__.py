"""Find the skills to route over, and find them again only when something has changed."""

from .load import Scope, load_roster
from .roster import LeftOut, Roster
from .scan import OutOfTime

__all__ = ["LeftOut", "OutOfTime", "Roster", "Scope", "load_roster"]
