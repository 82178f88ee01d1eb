"""Where a program keeps its files: platformdirs' user folders. None is created here.

A variable named after the program, such as CRON_GATE_HOME, moves all three to one folder.
"""

import os
import sys
from pathlib import Path

from .._errors import SettingsError

__all__ = ["cache_folder", "config_folder", "state_folder"]


def config_folder(app: str) -> Path:
    """For what the user of `app` chose: settings, keys and definitions."""
    return _folder(app, "config", ".config")


def state_folder(app: str) -> Path:
    """For what `app` remembers: logs and counters."""
    return _folder(app, "state", ".local/state")


def cache_folder(app: str) -> Path:
    """For what `app` can make again."""
    return _folder(app, "cache", ".cache")


def _folder(app: str, kind: str, under_home: str) -> Path:
    if home := os.environ.get(f"{app.upper().replace('-', '_')}_HOME"):
        return Path(os.path.abspath(os.path.expanduser(home)))
    # Importing platformdirs is a quarter of a hook's time, so Linux's rule is spelled out here.
    # A test holds the two in agreement.
    if sys.platform == "linux":
        base = os.environ.get(f"XDG_{kind.upper()}_HOME", "")
        if not os.path.isabs(base):
            base = os.path.expanduser(f"~/{under_home}")
        folder = Path(base, app)
    else:
        import platformdirs

        folder = getattr(platformdirs.PlatformDirs(app, appauthor=False), f"user_{kind}_path")
    if not folder.is_absolute():
        raise SettingsError("there is no home folder to keep files in: set HOME")
    return folder
