"""`typesafe usage`."""

from dataclasses import asdict
from datetime import datetime

import click

from .._usage import totals
from ..kit.cli import example, json_option, print_json, print_table
from .options import dollars


@click.command(epilog=example("typesafe usage --since 2026-12-01"))
@click.option("--since", type=click.DateTime(["%Y-%m-%d"]), help="The first day to count.")
@json_option
def usage(since: datetime | None, as_json: bool) -> None:
    """Total the tokens and cost of past calls, by day, model and caller."""
    rows = totals(since.date().isoformat() if since else "")
    counts = ("calls", "input_tokens", "output_tokens")
    total = {name: sum(getattr(row, name) for row in rows) for name in counts}
    cost = round(sum(row.cost for row in rows), 12)
    is_estimate = any(row.cost_is_estimate for row in rows)
    if as_json:
        overall = total | {"cost": cost, "cost_is_estimate": is_estimate}
        print_json({"rows": [asdict(row) for row in rows], "total": overall})
        return
    lines = [
        (
            *(row.day, row.model, row.caller),
            *(f"{getattr(row, name):,}" for name in counts),
            dollars(row.cost, row.cost_is_estimate),
        )
        for row in rows
    ]
    last = ("total", "", "", *(f"{n:,}" for n in total.values()), dollars(cost, is_estimate))
    print_table(["day", "model", "caller", "calls", "tokens in", "out", "cost"], [*lines, last])
    if is_estimate:
        click.echo("~ marks an estimate: the server stated no cost.")
