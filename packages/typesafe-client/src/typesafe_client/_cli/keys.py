"""`typesafe status`, `check`, `login` and `logout`."""

import sys
from dataclasses import asdict
from typing import Any

import click

from .._client import Client
from .._config.backends import BACKEND_NAMES, BACKENDS
from .._config.endpoint import Endpoint, endpoint_of
from .._config.settings import load_settings, settings_path
from .._errors import NoJudgeError, SettingsError
from ..kit.cli import example, json_option, print_json, print_table
from ..kit.files import decode
from ..kit.keys import Key, forget_keys, keys_path, save_key, saved_keys
from .options import deadline_option, endpoint_options

_MAX_KEY_BYTES = 16_384
_backend_option = click.option("--backend", type=click.Choice(BACKEND_NAMES, case_sensitive=False))


@click.command(epilog=example("typesafe status --json"))
@endpoint_options
@json_option
def status(as_json: bool, **options: Any) -> None:
    """Show where requests would go, and where each key comes from. Asks no one."""
    client, settings = Client(**options), load_settings()
    problem = None
    try:
        client.ensure_ready()
    except (NoJudgeError, SettingsError) as error:
        problem = str(error)
    active = client.endpoint.backend.name
    endpoints = {name: endpoint_of(backend, settings, {}) for name, backend in BACKENDS.items()}
    routes = [_describe(endpoint) for endpoint in (endpoints | {active: client.endpoint}).values()]
    saved = [{"backend": name, "base_url": url} for name, url in saved_keys()]
    if as_json:
        report = {"enabled": settings.enabled, "backend": active, "problem": problem}
        print_json(
            report | {"routes": routes, "saved_keys": saved, "settings": str(settings_path())}
        )
        return
    rows = [[cell or "-" for cell in route.values()] for route in routes]
    print_table(["backend", "base URL", "model", "key from"], rows)
    click.echo(f"\nNot ready: {problem}" if problem else f"\nIn use: {active}")
    for entry in saved:
        click.echo(f"Saved key: {entry['backend']}, only for {entry['base_url']}")
    click.echo(f"Settings: {settings_path()}")


@click.command(epilog=example("typesafe check --backend vercel"))
@endpoint_options
@deadline_option
@json_option
def check(deadline: float | None, as_json: bool, **options: Any) -> None:
    """Ask the server whether it takes the key. Costs nothing."""
    client = Client(**options)
    client.check(deadline=deadline)
    endpoint = client.endpoint
    if as_json:
        print_json({"ok": True, **_describe(endpoint)})
    elif endpoint.key:
        click.echo(f"{endpoint.base_url} takes the key from {endpoint.key.source}")
    else:
        click.echo(f"{endpoint.base_url} answers with no key")


@click.command(
    epilog=example("typesafe login", "pass show openrouter | typesafe login --backend openrouter")
)
@_backend_option
@click.option("--base-url", metavar="URL", help="The one server that may be sent this key.")
def login(backend: str | None, base_url: str | None) -> None:
    """Save a key, typed without echo or piped in.

    It also lets skill-router and cron-gate send to that judge.
    """
    backend = backend or load_settings().backend
    backend = backend if backend in BACKENDS else "typesafe"
    url = Client(backend=backend, base_url=base_url).endpoint.base_url
    if not url:
        raise click.UsageError("the chat backend needs --base-url")
    save_key(backend, url, Key(_ask_for_key(url), "the input"))
    click.echo(f"Saved in {keys_path()}, for {url} only. `typesafe check` tries it.", err=True)
    if url != Client(backend=backend).endpoint.base_url:
        click.echo(
            f'To use it, set base_url = "{url}" under [{backend}] in {settings_path()}', err=True
        )


@click.command(epilog=example("typesafe logout --backend openrouter"))
@_backend_option
@click.option("--base-url", metavar="URL", help="Only the key for this server.")
def logout(backend: str | None, base_url: str | None) -> None:
    """Delete the saved keys: all of them, or those of one backend."""
    if base_url:
        base_url = Client(backend=backend, base_url=base_url).endpoint.base_url
    gone = [f"Deleted the {name} key for {url}" for name, url in forget_keys(backend, base_url)]
    click.echo("\n".join(gone) or "No such key was saved.", err=True)


@click.command(epilog=example("typesafe models --backend openrouter"))
@endpoint_options
@deadline_option
@json_option
def models(deadline: float | None, as_json: bool, **options: Any) -> None:
    """List the judgment models that the key may use."""
    listed = Client(**options).models(deadline=deadline)
    if as_json:
        print_json({"models": [asdict(model) for model in listed]})
    else:
        print_table(["", ""], [(model.name, model.description) for model in listed])


def _ask_for_key(url: str) -> str:
    if sys.stdin.isatty():
        return str(click.prompt(f"Key for {url}", hide_input=True, err=True))
    return decode(sys.stdin.buffer.read(_MAX_KEY_BYTES + 1), "the key", limit=_MAX_KEY_BYTES)


def _describe(endpoint: Endpoint) -> dict[str, str | None]:
    return {
        "backend": endpoint.backend.name,
        "base_url": endpoint.base_url or None,
        "model": endpoint.model or None,
        "key_from": endpoint.key.source if endpoint.key else None,
    }
