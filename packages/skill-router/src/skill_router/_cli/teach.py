"""`teach`."""

from collections.abc import Callable
from pathlib import Path

import click

from typesafe_client.kit.tables import Table
from typesafe_client.kit.tables.options import table_options

from .._examples import examples_path
from .._labels import read_labels
from .._teach import teach_labelled
from .index import build_index
from .options import roster_options, router_for


@click.command()
@click.option("--from", "file", required=True, type=click.Path(exists=True, path_type=Path))
@roster_options
@table_options
def teach(
    file: Path, skills: tuple[str, ...], host: str | None, table: Callable[..., Table]
) -> None:
    """Give the router example prompts for your skills."""
    router = router_for(skills, host)
    rows, _ = read_labels(table(file, ["text"]), router.roster())
    new = teach_labelled(rows, router.roster())
    build_index(router)
    click.echo(f"Added {new:,} examples to {examples_path()}.")
