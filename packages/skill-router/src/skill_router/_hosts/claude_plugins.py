"""The skills and commands in Claude Code's plugins."""

import os
import re
from collections.abc import Iterator
from os.path import join, normpath
from typing import Any, NamedTuple

from typesafe_client.kit.nested import dig

from .._discovery import Layout, Scan, SkillFile, is_within
from .._documents import listed, table, text_of, texts

_MANIFEST = join(".claude-plugin", "plugin.json")
_UNDESCRIBED = "it is a plugin's and has no description, so Claude Code does not list it"


class Plugin(NamedTuple):
    """A plugin that is switched on."""

    name: str  # unless its manifest has another
    folder: str
    entry: dict[str, Any]  # what its marketplace says of it


def plugin_skills(
    scan: Scan, home: str, enabled: dict[str, Any]
) -> Iterator[tuple[SkillFile, str, str | None]]:
    """Each plugin's files, with the name that it goes by, and why it is not listed if it is not."""
    for plugin in (*_installed(scan, home, enabled), *_among_skills(scan, home, enabled)):
        manifest = scan.manifest(plugin.folder, _MANIFEST)
        if not manifest and scan.exists(join(plugin.folder, _MANIFEST)):
            scan.ignored[plugin.folder] = "its plugin.json can't be read, so Claude Code skips it"
            continue
        prefix = text_of(manifest.get("name")) or plugin.name
        for file, name in (*_skills(scan, plugin, manifest), *_commands(scan, plugin, manifest)):
            is_described = not file.first_quirk(["no-description", "preamble", "unclosed"])
            is_listed = is_described or "when_to_use" in file.conditions
            yield file, f"{prefix}:{name}", None if is_listed else _UNDESCRIBED


def commands(scan: Scan, folder: str) -> Iterator[tuple[SkillFile, str]]:
    """The commands in `folder`, with their names. A folder with a SKILL.md is one command."""
    files = scan.skill_files(folder, Layout.LOOSE)
    whole = {os.path.dirname(f.path) for f in files if os.path.basename(f.path) == "SKILL.md"}
    for file in files:
        parent, base = os.path.split(file.path)
        if parent not in whole or base == "SKILL.md":
            path = parent if parent in whole else file.path.removesuffix(".md")
            yield file, os.path.relpath(path, folder).replace(os.sep, ":")


def marketplace_entry(scan: Scan, marketplace: str, name: str) -> dict[str, Any]:
    """What the marketplace in that folder says of one plugin."""
    entries = listed(
        scan.manifest(marketplace, ".claude-plugin", "marketplace.json").get("plugins")
    )
    return next((entry for entry in entries if dig(entry, "name") == name), {})


def _installed(scan: Scan, home: str, enabled: dict[str, Any]) -> Iterator[Plugin]:
    installed = scan.manifest(home, "plugins", "installed_plugins.json")
    marketplaces = scan.manifest(home, "plugins", "known_marketplaces.json")
    for key in (key for key, is_on in enabled.items() if is_on is True):
        name, _, market = key.partition("@")
        location = text_of(dig(marketplaces, market, "installLocation"))
        entry = marketplace_entry(scan, location, name) if location else {}
        is_local = dig(marketplaces, market, "source", "source") == "directory"
        if is_local and (source := text_of(entry.get("source"))):  # Read live, not from the cache.
            yield Plugin(name, normpath(join(location, source)), entry)
            continue
        for install in listed(dig(installed.get("plugins", installed), key)):
            project = text_of(dig(install, "projectPath"))
            folder = text_of(dig(install, "installPath"))
            if folder and (not project or is_within(scan.cwd, os.path.realpath(project))):
                declared = table(dig(install, "entryDeclarations"))
                recorded = {**declared, "source": declared.get("relativeSource", "./")}
                yield Plugin(name, join(home, folder), recorded if declared else entry)
                break


def _among_skills(scan: Scan, home: str, enabled: dict[str, Any]) -> Iterator[Plugin]:
    """A folder in `skills` that has a manifest is a plugin too."""
    for folder in scan.children(join(home, "skills")):
        name = os.path.basename(folder)
        # Not `scan.exists`, which would double what a hook must look at for each skill.
        has_manifest = os.path.exists(join(folder, _MANIFEST))
        if has_manifest and enabled.get(f"{name}@skills-dir") is not False:
            yield Plugin(name, folder, {})


def _skills(
    scan: Scan, plugin: Plugin, manifest: dict[str, Any]
) -> Iterator[tuple[SkillFile, str]]:
    chosen = _paths(scan, plugin, plugin.entry.get("skills"))
    paths = [*_paths(scan, plugin, manifest.get("skills")), *chosen]
    # Plugins that share their marketplace's root share its `skills` too: each has what it names.
    if not (chosen and normpath(text_of(plugin.entry.get("source")) or "elsewhere") == "."):
        paths = [*_paths(scan, plugin, "skills"), *paths]
    for path in paths or [plugin.folder]:
        if scan.exists(join(path, "SKILL.md")):
            file = scan.skill_file(join(path, "SKILL.md"))
            yield file, _slug(file.name)
        elif paths:
            yield from ((f, _slug(f.folder_name)) for f in scan.skill_files(path, Layout.FLAT))


def _commands(
    scan: Scan, plugin: Plugin, manifest: dict[str, Any]
) -> Iterator[tuple[SkillFile, str]]:
    named = [*texts(manifest.get("commands")), *texts(plugin.entry.get("commands"))]
    for path in _paths(scan, plugin, named or "commands"):
        if path.endswith(".md"):
            yield scan.skill_file(path), os.path.basename(path).removesuffix(".md")
            continue
        found = list(commands(scan, path))
        whole = tuple(f"{name}:" for file, name in found if file.path.endswith("SKILL.md"))
        yield from ((file, name) for file, name in found if not name.startswith(whole))


def _paths(scan: Scan, plugin: Plugin, written: object) -> list[str]:
    """Those that exist, inside the plugin."""
    paths = (normpath(join(plugin.folder, path)) for path in texts(written))
    inside = join(normpath(plugin.folder), "")
    return [path for path in paths if join(path, "").startswith(inside) and scan.exists(path)]


def _slug(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "-", name)
