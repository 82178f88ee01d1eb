"""Options and formats that several commands share."""

from collections.abc import Callable
from typing import TypeVar

import click

from .._config.backends import BACKEND_NAMES

_Command = TypeVar("_Command", bound=Callable[..., None])

deadline_option = click.option(
    "--deadline",
    type=click.FloatRange(0, 86_400, min_open=True),
    metavar="SECONDS",
    help="Give up after this long, retries included.",
)
cache_option = click.option(
    "--cache/--no-cache",
    default=None,
    help="Reuse earlier answers. Off unless the settings say so.",
)


def endpoint_options(command: _Command) -> _Command:
    """Each is an argument of `Client`."""
    backends = click.Choice(["auto", *BACKEND_NAMES], case_sensitive=False)
    for option in (
        click.option("--model", help="The judgment model."),
        click.option("--base-url", metavar="URL", help="Any compatible server."),
        click.option("--backend", type=backends, help="By default, the one that is set up."),
    ):
        command = option(command)
    return command


def dollars(cost: float | None, is_estimate: bool) -> str:
    if cost is None:
        return "cost unknown"
    return f"{'~' * is_estimate}${cost:,.{2 if cost >= 1 else 6}f}"
