"""The client's settings file, under a caller's own arguments."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from .._errors import DisabledError, NotChosenError
from ..kit.command import typesafe_command
from ..kit.folders import config_folder
from ..kit.settings import check_settings, flag, number, one_of, read_settings, text
from .backends import BACKENDS

_ROUTE = {
    "base_url": text,
    "model": text,
    "max_options": number(2, 255, whole=True),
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


class Settings(NamedTuple):
    routes: Mapping[str, Mapping[str, Any]]  # each backend's table: only what the user set
    enabled: bool = True
    backend: str | None = None  # None acts as "auto", but is no choice of the user's
    timeout: float = 10
    attempts: int = 3
    cache: bool = False

    def ensure_enabled(self) -> None:
        if not self.enabled:
            raise DisabledError(f"sending is off: {settings_path()} says enabled = false")

    def overridden(self, **arguments: object) -> "Settings":
        """These settings, with each argument that is not None in its place."""
        passed = check_settings(given(arguments), SPEC)
        return self._replace(**passed) if passed else self


def settings_path() -> Path:
    return config_folder("typesafe-client") / "config.toml"


def load_settings(
    *, routes: Mapping[str, Mapping[str, object]] | None = None, **arguments: object
) -> Settings:
    """The file's settings, with each argument that is not None in its place."""
    saved = read_settings(settings_path(), SPEC)
    passed = check_settings({name: given(table) for name, table in (routes or {}).items()}, SPEC)
    merged = {name: given(saved.pop(name, {})) | passed.get(name, {}) for name in BACKENDS}
    return Settings(merged, **saved).overridden(**arguments)


def given(values: Mapping[str, object]) -> dict[str, Any]:
    """Those that are set. Empty text counts as not set."""
    return {name: value for name, value in values.items() if value not in (None, "")}


def not_chosen() -> NotChosenError:
    login = typesafe_command("login")
    return NotChosenError(
        f"no judge is chosen: run `{login}`, set TYPESAFE_API_KEY, or set `backend`"
    )
