"""What the longer commands print alike: progress bars, the top of a table, and counts."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import click

from typesafe_client.kit.cli import console, print_table

SHOWN = 15  # rows of a table

_Item = TypeVar("_Item")


@contextmanager
def progress_bar(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Show a bar of `total` steps on a terminal, and give the function that advances it."""
    if not sys.stderr.isatty():
        yield lambda steps: None
        return
    # rich takes longer to import than a small report takes to make.
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=total)
        yield lambda steps: bar.advance(task, steps)


def tracked(items: Sequence[_Item], title: str) -> Iterator[_Item]:
    """`items`, under a bar."""
    with progress_bar(title, len(items)) as advance:
        for item in items:
            yield item
            advance(1)


def print_some(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """The first `rows` of a table, all of which `--json` has."""
    print_table(headers, rows[:SHOWN])
    if len(rows) > SHOWN:
        click.echo(f"and {len(rows) - SHOWN:,} more, in --json")


def counted(count: int, noun: str) -> str:
    """Such as "1 skill" or "1,200 skills"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
