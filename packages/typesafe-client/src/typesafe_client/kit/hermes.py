"""Where Hermes Agent keeps its files. skill-router and cron-gate both install into it."""

import os
import sys
from pathlib import Path

__all__ = ["hermes_home"]


def hermes_home() -> Path:
    """The folder that a `hermes` command started here would use, by Hermes's own rule.

    That is HERMES_HOME or the system's default, or the profile inside it that was chosen with
    `hermes profile use`. The folder may not exist.
    """
    default = _default_home()
    home = Path(os.path.abspath(os.path.expanduser(_variable("HERMES_HOME") or default)))
    if home.parent.name == "profiles" or _variable("HERMES_S6_SUPERVISED_CHILD"):
        return home  # A profile is chosen already.
    root = default if home.is_relative_to(default) else home
    try:
        profile = (root / "active_profile").read_text("utf-8").strip().lower()
    except (OSError, ValueError):
        return home
    return home if profile in ("", "default") else root / "profiles" / profile


def _default_home() -> Path:
    if sys.platform == "win32":
        return Path(_variable("LOCALAPPDATA") or os.path.expanduser("~/AppData/Local"), "hermes")
    return Path(os.path.expanduser("~/.hermes"))


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
