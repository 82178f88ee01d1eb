"""Spell a `typesafe` command so that it works in this install."""

import os
import shlex
import sys

__all__ = ["typesafe_command"]


def typesafe_command(*arguments: str) -> str:
    """The line that a user can type to run `typesafe` with `arguments`.

    `uv tool` and pipx put only a tool's own commands on PATH, not those of its dependencies.
    """
    on_windows = sys.platform == "win32"
    program = "typesafe.exe" if on_windows else "typesafe"
    # Not `shutil.which`: a hook with no judge spells this on every prompt, and shutil loads slowly.
    if any(os.path.isfile(os.path.join(folder, program)) for folder in os.get_exec_path()):
        words = ["typesafe", *arguments]
    else:
        words = [sys.executable, "-m", "typesafe_client", *arguments]
    if on_windows:
        return " ".join(f'"{word}"' if " " in word else word for word in words)
    return shlex.join(words)
