"""Qwen Code."""

import re
from collections.abc import Iterator
from os.path import join
from typing import Any

from typesafe_client.kit.nested import dig

from .._discovery import Found, Layout, Scan
from .._documents import listed, merged, text_of, texts
from .._settings import whole_path
from .base import Host, Turn
from .gemini import extensions, is_distrusted, lower_union
from .transcript import Event, Kind


class Qwen(Host):
    name = "qwen"
    title = "Qwen Code"
    home_variable = "QWEN_HOME"
    home_folder = "~/.qwen"
    loading = 'call the skill tool with "{name}"'
    skips = (
        *("misnamed", "nested", "folderless", "preamble", "unclosed"),
        *("no-front-matter", "no-name", "no-description"),
    )
    hides = ("manual", "paths")
    dialect = "JSONC"
    names_shell = True
    approval = "Start a new session. With -p, pass --allowed-tools skill."
    skill_marks = (b'"skill"',)
    compaction_mark = b'"chat_compression"'

    def find_skills(self, scan: Scan) -> Iterator[Found]:
        layers = [self.settings(scan, self.home(), "settings.json")]
        asks = dig(layers[0], "security", "folderTrust", "enabled") is True
        trust = self.settings(scan, self.home(), "trustedFolders.json") if asks else {}
        project = [] if is_distrusted(scan.cwd, trust) else [scan.cwd]
        layers += [self.settings(scan, folder, ".qwen", "settings.json") for folder in project]
        levels_off, enabled, disabled, off_by_default = (
            lower_union(layers, "skills", key)
            for key in ("disabledLevels", "enabled", "disabled", "defaultDisabled")
        )
        disabled |= off_by_default - enabled
        for level, prefix, folder in self._folders(scan, project, merged(layers)):
            for file in scan.skill_files(folder, Layout.FLAT):
                name, why = prefix + file.name, None
                if not re.fullmatch(r"[\w:.-]+", name):
                    why = "its name holds a space or a sign, so Qwen Code skips it"
                elif level in levels_off or disabled & {name.lower(), file.name.lower()}:
                    why = "settings.json disables it"
                yield self.found(file, name, why)

    def _folders(
        self, scan: Scan, project: list[str], settings: dict[str, Any]
    ) -> Iterator[tuple[str, str, str]]:
        """Each folder of skills, after its level and the prefix of their names."""
        for folder in project:
            yield from (
                ("project", "", join(folder, dot, "skills")) for dot in (".qwen", ".agents")
            )
        extra = texts(dig(settings, "skills", "directories"))
        for folder in (join(self.home(), "skills"), "~/.agents/skills", *extra):
            yield "user", "", whole_path(folder, scan.cwd)
        for folder, manifest in extensions(scan, self.home(), "qwen"):
            yield "extension", f"{manifest['name']}:", join(folder, "skills")
        if package := scan.npm_package("qwen", "@qwen-code/qwen-code"):
            yield "bundled", "", join(package, "bundled")

    def read_turn(self, payload: dict[str, Any]) -> Turn:
        # Where it has it, this is what the person typed, before files were pasted in.
        typed = payload.get("submitted_prompt")
        return super().read_turn(payload | {"prompt": typed} if typed else payload)

    def events(self, row: dict[str, Any]) -> Iterator[Event]:
        for part in listed(dig(row, "message", "parts")):
            if dig(part, "functionCall", "name") == "skill":
                yield Event(Kind.LOAD, text_of(dig(part, "functionCall", "args", "skill")))


HOST = Qwen()
