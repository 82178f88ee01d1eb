"""The rule for programs that send a user's text unprompted: only to a judge the user chose.

A judge is chosen by TYPESAFE_API_KEY, by a key saved with `typesafe login`, or by a `backend`
set in the program's settings or the client's. A key that sits in the environment for some other
program's sake chooses nothing.
"""

from __future__ import annotations

import os

from .._errors import NotChosenError
from .folders import config_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from .._client import Client

_HOW = "no judge is chosen: run `typesafe login`, set TYPESAFE_API_KEY, or set `backend`"


def chosen_client(
    caller: str,
    *,
    backend: str | None = None,
    base_url: str | None = None,
    model: str | None = None,
    routes: Mapping[str, Mapping[str, object]] | None = None,
) -> Client:
    """A client for the judge that the user chose, journalling its costs as `caller`.

    The arguments are the program's own settings, None where the user set nothing; see `Client`.
    Asks no one. Raises a NoJudgeError that says what to do, or a SettingsError.
    """
    # Most users have no judge, and their every prompt comes this way: decide before importing.
    configured = os.path.exists(config_folder("typesafe-client"))
    if not (backend or configured or os.environ.get("TYPESAFE_API_KEY")):
        raise NotChosenError(_HOW)

    from .._client import Client
    from .._config.endpoint import chosen_backend
    from .._config.settings import load_settings

    chosen = chosen_backend(load_settings(backend=backend, routes=routes), base_url)
    if chosen is None:
        raise NotChosenError(_HOW)
    client = Client(backend=chosen, base_url=base_url, model=model, routes=routes, ledger=caller)
    client.ensure_ready()
    return client


def unused_keys(client: Client | None) -> list[str]:
    """A sentence for each key in the environment that `client`, if there is one, does not use."""
    from .._backends import BACKENDS

    in_use = client.endpoint.key.source if client and client.endpoint.key else None
    return [
        f'{backend.variable} is set but unused: set backend = "{name}" to send to {backend.title}'
        for name, backend in BACKENDS.items()
        if os.environ.get(backend.variable, "").strip()
        and backend.variable != in_use
        and not (client and client.endpoint.backend.name == name)
    ]
