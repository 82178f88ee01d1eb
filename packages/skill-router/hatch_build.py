"""Puts the JSON Schemas that this package uses, from the repository's one copy, into its builds."""

import shutil
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Schemas(BuildHookInterface):
    def initialize(self, version, build_data):
        root = Path(self.root)
        if (root / "PKG-INFO").exists():  # An sdist already holds them.
            return
        shared, inside = root.parents[1] / "schemas", Path(self.config["into"])
        # An editable install needs a copy in the source tree, which later builds then pick up.
        in_place = version == "editable" or (root / inside).exists()
        shutil.rmtree(root / inside, ignore_errors=True)
        for name in (f"{name}.schema.json" for name in self.config["schemas"]):
            if in_place:
                (root / inside / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(shared / name, root / inside / name)
            else:
                build_data["force_include"][str(shared / name)] = (inside / name).as_posix()
