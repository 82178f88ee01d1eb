"""`python -m typesafe_client.testing`: run the mock server until it is interrupted."""

import json
import threading
from contextlib import suppress
from typing import Any

import click

from .. import __version__
from .._questions import MAX_OPTIONS
from ..kit.cli import example
from . import FAULTS, MockServer


@click.command(epilog=example("python -m typesafe_client.testing --port 8787 --answer kind=fix"))
@click.option("--port", default=0, help="By default, any free one.")
@click.option("--key", help="Take only this key. By default any key will do, or none.")
@click.option("--bool", "yes", type=click.FloatRange(0, 1), help="The answer to every bool.")
@click.option("--answer", "answers", multiple=True, metavar="NAME=VALUE", help="Script a question.")
@click.option("--fault", type=click.Choice(list(FAULTS)), help="Spoil every reply.")
@click.option("--latency", default=0.0, help="Seconds that each reply takes.")
@click.option("--rate-limit", type=int, help="Requests allowed in any one second.")
@click.option("--max-options", default=MAX_OPTIONS, help="A choice's cap.")
@click.version_option(__version__)
def main(yes: float | None, answers: tuple[str, ...], fault: str | None, **options: Any) -> None:
    """Serve mock judgments on loopback. The first line printed is the base URL."""
    try:
        server = MockServer(record=False, **options)
    except OSError as error:
        raise click.ClickException(f"can't listen on that port: {error.strerror}") from None
    server.answer_with(lambda state, name, question: yes if question["type"] == "noul" else None)
    for answer in answers:
        name, _, value = answer.partition("=")
        with suppress(ValueError):  # A bare word is a label.
            value = json.loads(value)
        server.answer(**{name: value})
    if fault:
        server.fail(fault, times=None)
    with server, suppress(KeyboardInterrupt):
        click.echo(server.url)
        threading.Event().wait()


if __name__ == "__main__":
    main()
