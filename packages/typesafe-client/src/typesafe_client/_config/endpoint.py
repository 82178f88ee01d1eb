"""Where a request goes, and with which key. `choose_endpoint` decides that for every caller."""

import ipaddress
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from .._errors import MissingKeyError, NoJudgeError, SettingsError
from .._questions import MAX_OPTIONS
from ..kit.command import typesafe_command
from ..kit.keys import Key, saved_keys
from ..kit.settings import check_settings
from ..kit.text import one_line
from .backends import BACKENDS, CHAT, TYPESAFE, Backend
from .project import refuse_project_variables
from .settings import SPEC, Settings, given, not_chosen, settings_path


@dataclass(frozen=True)
class Endpoint:
    """Where a client's requests go.

    Attributes:
        backend: the service; it has a `name`.
        base_url, model: empty for a chat backend that is not set up.
        key: None if there is none. Its `source` says where it came from.
        price: US dollars for a million input tokens, if that is known.
        max_options, allow_http, top_logprobs: the settings of those names.
    """

    backend: Backend
    base_url: str
    model: str
    key: Key | None
    price: float | None
    max_options: int = MAX_OPTIONS
    allow_http: bool = False
    top_logprobs: int = 20

    @cached_property
    def is_loopback(self) -> bool:
        """Whether the server is on this machine."""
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
        """Advice that names this server, since a bare `login` could save the key for another."""
        url = ["--base-url", self.base_url] if self.is_custom else []
        login = typesafe_command("login", "--backend", self.backend.name, *url)
        return f"set {self.backend.variable}, or run `{login}`"

    def ensure_ready(self) -> None:
        """Raise NoJudgeError or SettingsError if nothing can be sent here."""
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
        if self.base_url.startswith("http:") and not (self.allow_http or self.is_loopback):
            raise SettingsError(
                f"the key would travel unencrypted to {self.base_url}: use https, "
                f"or set allow_http = true under [{name}] in {settings_path()}"
            )

    def clean(self, text: str) -> str:
        """This server's `text`, fit to show and to store: one short line, with no key in it."""
        return one_line((self.key.scrub(text) if self.key else text)[:500])


def choose_endpoint(
    settings: Settings,
    key: Key | None = None,
    *,
    unprompted: bool = False,
    project: str | os.PathLike[str] | None = None,
    **arguments: object,
) -> Endpoint:
    """The endpoint of the backend that is named, or else of the one that is best set up.

    `unprompted` and `project` can only refuse. They never change where a request goes.

    Args:
        settings: the user's.
        key: one that the caller passed.
        unprompted: raise NoJudgeError unless the user has chosen to use a judge.
        project: raise NoJudgeError if this folder's files set a variable that matters here.
        arguments: settings for whichever backend is used, such as `base_url`.
    """
    if unprompted:
        settings.ensure_enabled()
    passed = check_settings(given(arguments), SPEC["chat"])
    if settings.backend in BACKENDS or key:  # A key that comes with no backend is TypeSafe's.
        backend = BACKENDS.get(settings.backend or "", TYPESAFE)
        endpoint = endpoint_of(backend, settings, passed, key)
    else:
        endpoints = [endpoint_of(backend, settings, passed) for backend in BACKENDS.values()]
        if unprompted and not (settings.backend or any(map(_has_chosen_key, endpoints))):
            raise not_chosen()
        endpoint = _best(endpoints, url_was_passed="base_url" in passed)
    if project is not None:
        refuse_project_variables(project, endpoint.key.source if endpoint.key else "")
    return endpoint


def endpoint_of(
    backend: Backend, settings: Settings, passed: Mapping[str, Any], key: Key | None = None
) -> Endpoint:
    """One backend's endpoint. An argument beats a setting, which beats the environment."""
    route: dict[str, Any] = {
        "base_url": backend.base_url,
        "model": backend.model,
        "price": backend.price,
    }
    if backend is TYPESAFE:
        route |= given(
            {"base_url": _env("TYPESAFE_BASE_URL"), "model": _env("TYPESAFE_DEFAULT_MODEL")}
        )
    route |= {**settings.routes[backend.name], **passed}
    if route["base_url"] != backend.base_url:
        route["base_url"] = _base_of(_checked_url(route["base_url"]), backend)
    key = key or saved_keys().get((backend.name, route["base_url"]))
    if key is None and _env(backend.variable):
        key = Key(_env(backend.variable), backend.variable)
    return Endpoint(backend, key=key, **route)


def _best(endpoints: list[Endpoint], *, url_was_passed: bool) -> Endpoint:
    typesafe = endpoints[0]
    chosen = list(filter(_has_chosen_key, endpoints))
    if url_was_passed:  # No key but one that was saved for this URL may follow it.
        return [*chosen, typesafe][0]
    # A server that is named for TypeSafe's backend comes first even with no key, so that text
    # which was meant for a local server never goes to a gateway.
    if typesafe.is_custom:
        return typesafe
    keyed = [each for each in endpoints if each.key and each.backend.automatic and each.base_url]
    chat = [each for each in endpoints if each.backend is CHAT and each.base_url]
    return [*chosen, *keyed, *chat, typesafe][0]


def _has_chosen_key(endpoint: Endpoint) -> bool:
    """Whether its key is surely meant for us, and not in the environment for another program."""
    key, backend = endpoint.key, endpoint.backend
    return key is not None and (backend is TYPESAFE or key.source != backend.variable)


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


def _base_of(url: str, backend: Backend) -> str:
    """The base URL that a user meant, who may have pasted more of the path, or less."""
    url = url.removesuffix(backend.judge_path)
    if backend.wire_format == "systemone":
        first_step = "/" + backend.judge_path.split("/")[1]
        return url.removesuffix("/v1").removesuffix(first_step)
    return url if urlsplit(url).path else f"{url}/v1"


def _env(name: str) -> str:
    return os.environ.get(name, "").strip()
