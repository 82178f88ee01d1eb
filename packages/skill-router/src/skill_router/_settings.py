"""The user's settings. They come from one file, and never from a project's."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from typesafe_client import BACKEND_NAMES
from typesafe_client.kit.consent import chosen_client
from typesafe_client.kit.folders import config_folder
from typesafe_client.kit.settings import check_settings, flag, number, one_of, read_settings, text

if TYPE_CHECKING:
    from typesafe_client import Client

APP = "skill-router"
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MODES = ("auto", "on", "local", "off")


class Settings(NamedTuple):
    """The settings in effect. docs/settings.md describes each."""

    mode: str = "auto"
    backend: str | None = None
    confidence: float = 0.5
    max_skills: int = 3
    gate: float = 0.3
    fits: float = 0.4
    shortlist: int = 3
    excerpt: int = 700
    suggest_chars: int = 4000
    timeout: float = 4
    context: bool = False
    repeat_after: int = 5
    folders: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    embedding_model: str | None = None
    routes: Mapping[str, Mapping[str, str]] = MappingProxyType({})

    def judge(self, project: str | None = os.curdir) -> "Client":
        """The chosen judge, whatever the mode. Raises NoJudgeError or SettingsError.

        Args:
            project: a folder whose files may not have set where text goes; None to trust the
                environment.
        """
        return chosen_client(APP, backend=self.backend, routes=self.routes, project=project)


def _share(value: object) -> float:
    """A share or a percentage. 1.5 might be either, so it is refused unless written as 1.5%."""
    written = str(value).strip()
    with suppress(ValueError):
        figure = float(written.removesuffix("%"))
        is_percentage = written.endswith("%") or figure >= 2
        if 0 <= (share := figure / 100 if is_percentage else figure) <= 1:
            return share
    raise ValueError('a share from 0 to 1, such as 0.3, or a percentage, such as 30 or "1.5%"')


def _texts(value: object) -> tuple[str, ...]:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise ValueError('a list of texts, as in ["one", "two"]')
    return tuple(filter(None, map(str.strip, items)))


def _url(value: object) -> str:
    if (url := text(value)) and not url.lower().startswith(("http://", "https://")):
        raise ValueError("a URL that starts with http:// or https://")
    return url


SPEC: dict[str, Any] = {
    "mode": one_of(*MODES),
    "backend": one_of("auto", *BACKEND_NAMES),
    "confidence": _share,
    "max_skills": number(1, 3, whole=True),
    "gate": _share,
    "fits": _share,
    "shortlist": number(1, 20, whole=True),
    "excerpt": number(0, 10_000, whole=True),
    "suggest_chars": number(1, 100_000, whole=True),
    "timeout": number(0.05, 120),
    "context": flag,
    "repeat_after": number(0, 100, whole=True),
    "folders": _texts,
    "exclude": _texts,
    "embedding_model": text,
    **{backend: {"base_url": _url, "model": text} for backend in BACKEND_NAMES},
}


def settings_path() -> Path:
    """The settings file, which need not exist."""
    return config_folder(APP) / "config.toml"


def load_settings(**arguments: object) -> Settings:
    """The file's settings, with each argument that is not None in its place."""
    path = settings_path()
    saved = _with_whole_folders(read_settings(path, SPEC), path.parent)
    given = {name: value for name, value in arguments.items() if value is not None}
    passed = _with_whole_folders(check_settings(given, SPEC), Path())
    routes = {name: saved.pop(name, {}) | passed.pop(name, {}) for name in BACKEND_NAMES}
    return Settings(routes=routes, **saved | passed)


def whole_path(path: str | os.PathLike[str], base: str | os.PathLike[str] = "") -> str:
    """`path` made absolute, with `~` expanded and its links kept."""
    return os.path.abspath(os.path.join(base, os.path.expanduser(path)))


def is_folder(embedding_model: str) -> bool:
    """Whether the setting names a folder, and not a model on the Hugging Face hub."""
    return not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", embedding_model)


def _with_whole_folders(settings: dict[str, Any], base: Path) -> dict[str, Any]:
    if "folders" in settings:
        settings["folders"] = tuple(whole_path(folder, base) for folder in settings["folders"])
    if (model := settings.get("embedding_model")) and is_folder(model):
        settings["embedding_model"] = whole_path(model, base)
    return settings
