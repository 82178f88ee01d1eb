"""The commands about the judge itself: `status`, `check`, `models`, `login`, `logout`, `usage`."""

import sys
from collections.abc import Callable
from dataclasses import asdict
from datetime import datetime
from typing import Any

import click

from .._client import Client
from .._config.backends import BACKEND_NAMES, BACKENDS
from .._config.endpoint import Endpoint, endpoint_of
from .._config.settings import load_settings, settings_path
from .._errors import NoJudgeError, SettingsError
from .._usage import added, totals
from ..kit.cli import example, json_option, print_json, print_table
from ..kit.command import typesafe_command
from ..kit.consent import chosen_client
from ..kit.files import decode
from ..kit.keys import Key, forget_keys, keys_path, save_key, saved_keys
from .options import deadline_option, dollars, endpoint_options

_MAX_KEY_BYTES = 16_384
_backend_option = click.option("--backend", type=click.Choice(BACKEND_NAMES, case_sensitive=False))


@click.command(epilog=example("typesafe status --json"))
@endpoint_options
@json_option
def status(as_json: bool, **options: Any) -> None:
    """Show where requests would go, and where each key comes from. Asks no one."""
    client, settings = Client(**options), load_settings()
    problem = _problem(client.ensure_ready)
    unprompted = problem or _problem(lambda: chosen_client("status", **options))
    active = client.endpoint.backend.name
    endpoints = {name: endpoint_of(backend, settings, {}) for name, backend in BACKENDS.items()}
    routes = [_describe(endpoint) for endpoint in (endpoints | {active: client.endpoint}).values()]
    saved = [{"backend": name, "base_url": url} for name, url in saved_keys()]
    if as_json:
        report = {"enabled": settings.enabled, "backend": active, "problem": problem}
        report |= {"unprompted_problem": unprompted, "settings": str(settings_path())}
        print_json({**report, "routes": routes, "saved_keys": saved})
        return
    rows = [[cell or "-" for cell in route.values()] for route in routes]
    print_table(["backend", "base URL", "model", "key from"], rows)
    click.echo(f"\nNot ready: {problem}" if problem else f"\nIn use: {active}")
    if not problem:
        verdict = f"send nothing, as {unprompted}" if unprompted else "may use it too"
        click.echo(f"Hooks, gates and MCP servers {verdict}")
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
    check = typesafe_command("check")
    click.echo(f"Saved in {keys_path()}, for {url} only. `{check}` tries it.", err=True)
    if url != Client(backend=backend).endpoint.base_url:
        setting = f'base_url = "{url}" under [{backend}]'
    elif backend != Client().endpoint.backend.name:
        setting = f'backend = "{backend}"'
    else:
        return
    click.echo(f"To use it, set {setting} in {settings_path()}", err=True)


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


@click.command(epilog=example("typesafe usage --since 2026-12-01"))
@click.option("--since", type=click.DateTime(["%Y-%m-%d"]), help="The first day to count.")
@json_option
def usage(since: datetime | None, as_json: bool) -> None:
    """Total the tokens and cost of past calls, by day, model and caller."""
    rows = totals(since.date().isoformat() if since else "")
    total = added(rows, "total")
    if as_json:
        figures = {k: v for k, v in total._asdict().items() if k not in ("day", "model", "caller")}
        print_json({"rows": [row._asdict() for row in rows], "total": figures})
        return
    lines = [
        (day, model, caller, f"{calls:,}", f"{tokens_in:,}", f"{out:,}", dollars(cost, is_estimate))
        for day, model, caller, calls, tokens_in, out, cost, is_estimate in [*rows, total]
    ]
    print_table(["day", "model", "caller", "calls", "tokens in", "out", "cost"], lines)
    if total.cost_is_estimate:
        click.echo("~ marks an estimate: the server stated no cost.")


def _problem(ready: Callable[[], object]) -> str | None:
    try:
        ready()
    except (NoJudgeError, SettingsError) as error:
        return str(error)
    return None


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
