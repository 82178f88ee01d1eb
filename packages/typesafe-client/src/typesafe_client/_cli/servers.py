"""`typesafe mcp` and `typesafe mock`. Each loads its server late, so that `--help` is quick."""

import json
import threading
from contextlib import suppress
from typing import Any

import click

from .. import __version__
from .._questions import MAX_OPTIONS
from ..kit.cli import example


@click.command(epilog=example("codex mcp add typesafe -- typesafe mcp"))
def mcp() -> None:
    """Serve judge, judge_batch and models to an agent, over MCP on stdio."""
    from .._mcp import TOOLS
    from ..kit.mcp import serve

    serve("typesafe", __version__, TOOLS)


@click.command(epilog=example("typesafe mock --port 8787 --answer kind=fix"))
@click.option("--port", default=0, type=click.IntRange(0, 65535), help="By default, any free one.")
@click.option("--key", help="Take only this key. By default any key will do, or none.")
@click.option("--bool", "yes", type=click.FloatRange(0, 1), help="The answer to every bool.")
@click.option("--answer", "answers", multiple=True, metavar="NAME=VALUE", help="Script a question.")
@click.option("--fault", metavar="NAME", help="Spoil every reply: 429, 500, hang, drop, garbage...")
@click.option("--latency", default=0.0, help="Seconds that each reply takes.")
@click.option("--rate-limit", type=int, help="Requests allowed in any one second.")
@click.option("--max-options", default=MAX_OPTIONS, help="A choice's cap.")
def mock(yes: float | None, answers: tuple[str, ...], fault: str | None, **options: Any) -> None:
    """Serve made-up judgments on this machine, to try things with no key.

    The first line printed is the base URL.
    """
    from ..testing import FAULTS, MockServer

    if fault not in (None, *FAULTS):
        raise click.BadParameter(f"there are: {', '.join(FAULTS)}", param_hint="--fault")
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
