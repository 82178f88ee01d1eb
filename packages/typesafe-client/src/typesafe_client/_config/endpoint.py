"""Decide where requests go, and with which key: argument, then setting, then environment."""

import ipaddress
import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from .._backends import BACKENDS
from .._backends.base import Backend
from .._errors import MissingKeyError, NoJudgeError, SettingsError
from .._questions import MAX_OPTIONS
from ..kit.settings import check_settings
from .keys import Key, saved_keys
from .settings import SPEC, Settings, given, settings_path

_CHAT, _TYPESAFE = BACKENDS["chat"], BACKENDS["typesafe"]


@dataclass(frozen=True)
class Endpoint:
    backend: Backend
    base_url: str  # Like `model`, it is empty for a chat backend that is not set up.
    model: str
    key: Key | None
    price: float | None
    max_options: int = MAX_OPTIONS
    allow_http: bool = False
    top_logprobs: int = 20

    @cached_property
    def is_loopback(self) -> bool:
        host = urlsplit(self.base_url).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    @property
    def is_custom(self) -> bool:
        """Whether the user named the server, which may then need no key."""
        return self.base_url not in ("", self.backend.base_url)

    @property
    def how_to_give_key(self) -> str:
        """It names the route, since a bare `login` could save the key for another server."""
        login = ["typesafe", "login", "--backend", self.backend.name]
        login += ["--base-url", self.base_url] if self.is_custom else []
        return f"set {self.backend.variable}, or run `{shlex.join(login)}`"

    def ensure_ready(self) -> None:
        name = self.backend.name
        if not (self.base_url and self.model):
            unset = " and ".join(each for each in ("base_url", "model") if not getattr(self, each))
            raise NoJudgeError(f"set {unset} under [{name}] in {settings_path()}")
        if self.key is None:
            if not self.is_custom:
                raise MissingKeyError(
                    f"no key for {self.backend.title} at {self.base_url}: {self.how_to_give_key}"
                )
            return
        self.key.check()
        if self.base_url.startswith("http:") and not (self.is_loopback or self.allow_http):
            raise SettingsError(
                f"the key would travel unencrypted to {self.base_url}: use https, "
                f"or set allow_http = true under [{name}] in {settings_path()}"
            )

    def scrub(self, text: str) -> str:
        return self.key.scrub(text) if self.key else text


def choose_endpoint(settings: Settings, key: Key | None = None, **arguments: object) -> Endpoint:
    """The backend that is named, else the first that has a key or a server of its own."""
    passed = check_settings(given(arguments), SPEC["chat"])
    if settings.backend not in (None, "auto"):
        return endpoint_of(BACKENDS[settings.backend], settings, passed, key)
    # A key or a URL with no backend is TypeSafe's: no other route's key may go there.
    if not (key or "base_url" in passed):
        for backend in BACKENDS.values():
            endpoint = endpoint_of(backend, settings, passed)
            if _is_set_up(endpoint):
                return endpoint
    return endpoint_of(_TYPESAFE, settings, passed, key)


def chosen_backend(settings: Settings, base_url: str | None) -> str | None:
    """The backend that the user chose for programs that send unprompted; see `kit.consent`."""
    settings.ensure_enabled()
    if settings.backend:
        return settings.backend
    for backend in BACKENDS.values():
        key = endpoint_of(backend, settings, given({"base_url": base_url})).key
        if key and (backend is _TYPESAFE or key.source != backend.variable):
            return backend.name
    return None


def endpoint_of(
    backend: Backend, settings: Settings, passed: Mapping[str, Any], key: Key | None = None
) -> Endpoint:
    route: dict[str, Any] = {
        "base_url": backend.base_url or "",
        "model": backend.model or "",
        "price": backend.price,
    }
    if backend is _TYPESAFE:
        route |= given(
            {"base_url": _env("TYPESAFE_BASE_URL"), "model": _env("TYPESAFE_DEFAULT_MODEL")}
        )
    route |= {**settings.routes[backend.name], **passed}
    if route["base_url"]:
        route["base_url"] = backend.tidy_url(_checked_url(route["base_url"]))
    key = key or saved_keys().get((backend.name, route["base_url"]))
    if key is None and _env(backend.variable):
        key = Key(_env(backend.variable), backend.variable)
    return Endpoint(backend, key=key, **route)


def _is_set_up(endpoint: Endpoint) -> bool:
    if endpoint.backend is _CHAT:
        return endpoint.is_custom
    # A server named for TypeSafe's route comes first even with no key, so that text meant for a
    # local server never goes to a gateway whose key happens to be in the environment.
    return endpoint.key is not None or (endpoint.backend is _TYPESAFE and endpoint.is_custom)


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or any(c in "@?#\\" or c <= " " for c in url):
        # The URL is not quoted, since it may hold a password.
        raise SettingsError(
            "a base URL must look like https://host[:port][/path], with no user, password or query"
        )
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


def _env(name: str) -> str:
    return os.environ.get(name, "").strip()
