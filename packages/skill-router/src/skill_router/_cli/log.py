"""`log`."""

from collections import deque
from typing import Any

import click

from typesafe_client.kit.cli import example, json_option, print_json, print_table

from .._documents import dig, listed, table
from .._log import journal

_COLUMNS = ("time", "caller", "skill", "reason", "source", "ms")


@click.command(epilog=example("skill-router log -n 5"))
@click.option("-n", "--last", type=click.IntRange(1), default=20, help="How many; 20 by default.")
@json_option
def log(last: int, as_json: bool) -> None:
    """Show the latest decisions, oldest first. The log holds no prompt's text."""
    records = list(deque(journal(), last))
    if as_json:
        print_json(records)
    elif records:
        rows = ([*map(record.get, _COLUMNS), _note(record)] for record in records)
        print_table([*_COLUMNS, "note"], rows)
    else:
        click.echo("No decisions have been logged yet.", err=True)


def _note(record: dict[str, Any]) -> str:
    failure = " ".join(str(part) for part in table(record.get("judge_failure")).values() if part)
    best = listed(record.get("candidates"))[:3]
    scores = ", ".join(f"{dig(each, 'name')} {dig(each, 'score')}" for each in best)
    return "; ".join(str(part) for part in (failure, record.get("detail"), scores) if part)
