"""`log`."""

from typing import Any

import click

from typesafe_client.kit.cli import example, json_option, print_json, print_table

from .._log import latest

_COLUMNS = ("time", "caller", "skills", "reason", "source", "ms", "note")


@click.command(epilog=example("skill-router log -n 5"))
@click.option("-n", "--last", type=click.IntRange(1), default=20, help="How many; 20 by default.")
@json_option
def log(last: int, as_json: bool) -> None:
    """Show the latest decisions, oldest first. The log holds no prompt's text."""
    records = latest(last)
    if as_json:
        print_json(records)
    elif records:
        print_table(_COLUMNS, map(_row, records))
    else:
        click.echo("No decisions have been logged yet.", err=True)


def _row(record: dict[str, Any]) -> list[object]:
    failure = " ".join(str(part) for part in (record.get("judge_failure") or {}).values() if part)
    scores = ", ".join(f"{each['name']} {each['score']}" for each in record["candidates"][:3])
    return [
        record["time"],
        record["caller"],
        ", ".join(record["skills"]),
        record["reason"],
        record["source"],
        record["ms"],
        "; ".join(filter(None, [failure, record["detail"], scores])),
    ]
