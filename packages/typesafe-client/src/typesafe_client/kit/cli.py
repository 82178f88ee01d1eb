"""What every command line does alike: errors without tracebacks, `--json`, plain tables."""

import io
import json
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from .._errors import TypeSafeError
from .text import one_line

if TYPE_CHECKING:
    from rich.console import Console

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class Program(click.Group):
    """A group whose commands all take `--version`, and report a user's mistake in one message.

    A mistake is a TypeSafeError, an OSError, or one of `errors`.
    """

    def __init__(
        self, *args: Any, version: str, errors: tuple[type[Exception], ...] = (), **kwargs: Any
    ) -> None:
        super().__init__(*args, context_settings={"help_option_names": ["-h", "--help"]}, **kwargs)
        self._errors: tuple[type[Exception], ...] = (TypeSafeError, OSError, *errors)
        self._add_version = click.version_option(
            version, prog_name=self.name, message="%(prog)s %(version)s"
        )
        self._add_version(self)

    def add_command(self, cmd: click.Command, name: str | None = None) -> None:
        super().add_command(self._add_version(cmd), name)

    def main(self, *args: Any, **kwargs: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # For ASCII locales.
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # As with `| head`; click ends quietly.
        except self._errors as error:
            raise click.ClickException(str(error)) from None


def example(*lines: str) -> str:
    """A command's `epilog`, with its lines kept as they are."""
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in lines)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, allow_nan=False))


def console(*, stderr: bool = False) -> "Console":
    """A rich console that treats all text as text, never as markup."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns: folded to fit a terminal, and one line a row in a pipe."""
    from rich.table import Column, Table

    columns = [Column(header, overflow="fold") for header in headers]
    table = Table(*columns, box=None, pad_edge=False, show_header=any(headers))
    for row in rows:
        table.add_row(*("" if cell is None else one_line(str(cell)) for cell in row))
    out = console()
    if out.is_terminal:
        out.print(table)
        return
    out.width = 100_000
    with out.capture() as capture:
        out.print(table)
    for line in capture.get().splitlines():
        click.echo(line.rstrip())
