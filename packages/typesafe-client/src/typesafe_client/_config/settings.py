"""The client's settings file, under a caller's own arguments."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._backends import BACKENDS
from .._errors import DisabledError
from .._questions import MAX_OPTIONS
from ..kit.folders import config_folder
from ..kit.settings import check_settings, flag, number, one_of, read_settings, text

_ROUTE = {
    "base_url": text,
    "model": text,
    "max_options": number(2, MAX_OPTIONS, whole=True),
    "price": number(0, 10_000),
    "allow_http": flag,
}
SPEC: dict[str, Any] = {
    "enabled": flag,
    "backend": one_of("auto", *BACKENDS),
    "timeout": number(0.001, 3600),
    "attempts": number(1, 100, whole=True),
    "cache": flag,
    **dict.fromkeys(BACKENDS, _ROUTE),
    "chat": _ROUTE | {"top_logprobs": number(2, 25, whole=True)},
}


@dataclass(frozen=True)
class Settings:
    routes: Mapping[str, Mapping[str, Any]]  # by backend: only what the user set
    enabled: bool = True
    backend: str | None = None  # None acts as "auto", but is no choice of the user's
    timeout: float = 10
    attempts: int = 3
    cache: bool = False

    def ensure_enabled(self) -> None:
        if not self.enabled:
            raise DisabledError(f"sending is off: {settings_path()} says enabled = false")


def settings_path() -> Path:
    return config_folder("typesafe-client") / "config.toml"


def load_settings(
    *, routes: Mapping[str, Mapping[str, object]] | None = None, **arguments: object
) -> Settings:
    """The file's settings, with each argument that is not None in its place."""
    saved = read_settings(settings_path(), SPEC)
    tables = {name: given(table) for name, table in (routes or {}).items()}
    passed = check_settings(given(arguments) | tables, SPEC)
    merged = {name: given(saved.pop(name, {})) | passed.pop(name, {}) for name in BACKENDS}
    return Settings(merged, **saved | passed)


def given(values: Mapping[str, object]) -> dict[str, Any]:
    """Those that are set. Empty text counts as not set."""
    return {name: value for name, value in values.items() if value not in (None, "")}
