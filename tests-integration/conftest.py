import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from typesafe_client.testing import MockServer


@dataclass
class User:
    """Someone with the three packages installed, a fresh home folder, and no key."""

    home: Path
    folder: Path  # the working one
    env: dict[str, str]

    @classmethod
    def create(cls, place):
        home, folder = place / "home", place / "work"
        home.mkdir(parents=True)
        folder.mkdir()
        path = os.pathsep.join([os.path.dirname(sys.executable), os.defpath])
        return cls(home, folder, {"HOME": str(home), "PATH": path, "LANG": "C.UTF-8"})

    def attempt(self, *command, env=None, stdin="", **options):
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120}
        return subprocess.run(
            command,
            env=self.env | (env or {}),
            cwd=self.folder,
            input=stdin,
            encoding="utf-8",
            errors="replace",
            **defaults | options,
        )

    def run(self, *command, **options):
        """What a command that must succeed prints; parsed, if it was given `--json`."""
        done = self.attempt(*command, **options)
        assert done.returncode == 0, f"{command}\n{done.stderr or done.stdout}"
        return json.loads(done.stdout) if "--json" in command else done.stdout

    def configure(self, app, text):
        file = self.home / ".config" / app / "config.toml"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)


@pytest.fixture
def new_user(tmp_path):
    return lambda name: User.create(tmp_path / name)


@pytest.fixture
def user(new_user):
    return new_user("user")


@pytest.fixture
def judge():
    with MockServer() as server:
        yield server
