"""The way to a judge for programs that send a user's text unprompted, such as hooks.

This is the one module of the kit that is built on the client, and not the other way round.
"""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from .._config.backends import BACKENDS, TYPESAFE
from .._config.settings import load_settings, not_chosen, settings_path
from .keys import keys_path

if TYPE_CHECKING:
    from .._client import Client

__all__ = ["chosen_client", "unused_keys"]


def chosen_client(
    caller: str,
    *,
    backend: str | None = None,
    base_url: str | None = None,
    model: str | None = None,
    routes: Mapping[str, Mapping[str, object]] | None = None,
    project: str | os.PathLike[str] | None = ".",
) -> "Client":
    """A client of the same judge as `Client`'s, if the user has chosen to use one. Asks no one.

    The user chooses with TYPESAFE_API_KEY, a key saved by `typesafe login`, or a `backend` in the
    program's settings or the client's. A key that is in the environment for some other program's
    sake chooses nothing.

    Args:
        caller: the name under which `typesafe usage` shows the calls.
        backend, base_url, model, routes: the program's own settings, as for `Client`.
        project: the folder that the agent which started this process works in. A variable that the
            agent took from the files there may not say where requests go. None, where no agent
            started the process, trusts the whole environment.

    Raises:
        NoJudgeError: there is no judge to ask; the message says what to do.
        SettingsError: a setting or key can't be used.
    """
    # Most users have no judge, and their every prompt comes this way: decide before importing.
    has_files = os.path.exists(settings_path()) or os.path.exists(keys_path())
    if not (backend or has_files or os.environ.get(TYPESAFE.variable)):
        raise not_chosen()

    from .._config.endpoint import choose_endpoint

    settings = load_settings(backend=backend, routes=routes)
    endpoint = choose_endpoint(settings, base_url=base_url, unprompted=True, project=project)

    from .._client import Client

    client = Client(
        backend=endpoint.backend.name, base_url=base_url, model=model, routes=routes, ledger=caller
    )
    client.ensure_ready()
    return client


def unused_keys(client: "Client | None") -> list[str]:
    """A sentence for each judge's key in the environment that `client`, if any, does not use."""
    return [
        f'{backend.variable} is set but unused: set backend = "{name}" to send to {backend.title}'
        for name, backend in BACKENDS.items()
        if backend.automatic
        and os.environ.get(backend.variable, "").strip()
        and not (client and client.endpoint.backend == backend)
    ]
