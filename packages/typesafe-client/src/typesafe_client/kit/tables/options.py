"""The command-line flags that a `Table`'s messages name."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import click

from ..text import one_line
from ._table import FORMATS, Table

__all__ = ["encoding_option", "table_options"]

encoding_option = click.option(
    "--encoding", metavar="NAME", help="By default UTF-8, UTF-16 or Windows-1252, as fits."
)


def table_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command` those flags, and pass it `table`: a `Table` factory with them filled in."""

    @click.option(
        "--format", type=click.Choice(FORMATS), help="The input's, if its ending doesn't tell."
    )
    @encoding_option
    @click.option(
        "--header-line", type=click.IntRange(1), metavar="N", help="Skip what is above this line."
    )
    @click.option("--no-header", is_flag=True, help="The columns have no names: call them 1, 2...")
    @click.option("--sheet", metavar="NAME", help="Which sheet of a workbook.")
    @wraps(command)
    def with_table(*, header_line: int | None, no_header: bool, **options: Any) -> None:
        if no_header and header_line:
            raise click.UsageError("pass --header-line or --no-header, not both")
        table = partial(
            Table,
            **{name: options.pop(name) for name in ("format", "encoding", "sheet")},
            header_line=0 if no_header else header_line,
            note=lambda sentence: click.echo(one_line(sentence), err=True),
        )
        command(table=table, **options)

    return with_table
