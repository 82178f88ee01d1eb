"""Puts the repository's one copy of the JSON Schemas into this package's wheel and sdist."""

import shutil
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Schemas(BuildHookInterface):
    def initialize(self, version, build_data):
        root = Path(self.root)
        if (root / "PKG-INFO").exists():  # An sdist already holds them.
            return
        shared, inside = root.parents[1] / "schemas", self.config["into"]
        # An editable install needs a copy in the source tree, which later builds then pick up.
        if version == "editable" or (root / inside).exists():
            shutil.rmtree(root / inside, ignore_errors=True)
            shutil.copytree(shared, root / inside)
        else:
            build_data["force_include"][str(shared)] = inside
