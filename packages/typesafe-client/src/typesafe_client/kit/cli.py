"""What every command line does alike: errors without tracebacks, `--json`, plain tables."""

import io
import json
import shutil
import sys
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

import click

from .._errors import TypeSafeError
from .text import one_line

if TYPE_CHECKING:
    from rich.console import Console

__all__ = ["Program", "console", "example", "json_option", "print_json", "print_table"]

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class Program(click.Group):
    """A group whose commands all take `--version`, and report a user's mistake in one message.

    Args:
        version: what `--version` prints.
        errors: the program's own exceptions that are mistakes, as TypeSafeError and OSError are.
        args, kwargs: as for `click.Group`.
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
        # On Windows, click would turn a pattern such as "*.md" into file names, quoted or not.
        kwargs["windows_expand_args"] = False
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # As with `| head`; click ends quietly.
        except self._errors as error:
            raise click.ClickException(str(error)) from None


def example(*lines: str) -> str:
    """A command's `epilog`, with `lines` kept as they are."""
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in lines)


def print_json(value: object) -> None:
    """Print `value`, as `--json` does."""
    click.echo(json.dumps(value, indent=2, allow_nan=False))


def console(*, stderr: bool = False) -> "Console":
    """A rich console, on stdout or `stderr`, that treats all text as text, never as markup."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print `rows` in aligned columns, under `headers` unless all of those are empty.

    A row takes one line, unless it must be folded to fit a terminal.
    """
    cells = [["" if cell is None else one_line(str(cell)) for cell in row] for row in rows]
    lines = _aligned([headers, *cells] if any(headers) else cells)
    widest = max(map(_width, lines), default=0)
    if sys.stdout.isatty() and widest > shutil.get_terminal_size().columns:
        _print_folded(headers, cells)
    elif lines:
        lines[0] = click.style(lines[0], bold=any(headers))
        click.echo("\n".join(lines))


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(_width, column)) for column in zip_longest(*rows, fillvalue="")]
    padded = (
        [cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=False)]
        for row in rows
    )
    return ["  ".join(row).rstrip() for row in padded]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _print_folded(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.table import Column, Table

    columns = [Column(header, overflow="fold") for header in headers]
    table = Table(*columns, box=None, pad_edge=False, show_header=any(headers))
    for row in rows:
        table.add_row(*row)
    console().print(table)
