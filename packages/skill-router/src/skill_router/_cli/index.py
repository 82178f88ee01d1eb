"""`index`."""

import click

from typesafe_client.kit.cli import console, example, json_option, print_json

from .._ranker.download import fetch_model, has_extra
from .._ranker.index import Progress
from .._router import Router
from .options import roster_options, router_for

_WORK = {"base": "Reading skills", "local": "Embedding skills"}


@click.command(epilog=example("skill-router index --skills ~/.claude/skills"))
@roster_options
@json_option
def index(skills: tuple[str, ...], host: str | None, as_json: bool) -> None:
    """Build the index now, and not in a turn. With the [local] extra, download its model first."""
    router = router_for(skills, host)
    if has_extra():
        fetch_model(router.settings.embedding_model, router.cache)
    elif router.settings.embedding_model:
        raise click.ClickException(
            "embedding_model needs the [local] extra: install skill-router again with it"
        )
    tier, count = build_index(router), len(router.roster().skills)
    if not router.ranker().is_saved():
        raise click.ClickException(f"the index could not be saved: make {router.cache} writable")
    if as_json:
        print_json({"skills": count, "tier": tier})
    else:
        click.echo(f"Indexed {count:,} skill{'s' * (count != 1)} for the {tier} tier.")


def build_index(router: Router) -> str:
    """Finish the index under a progress bar, and return the tier."""
    from rich.progress import Progress as Bars

    out = console(stderr=True)
    with Bars(console=out, transient=True, disable=not out.is_terminal) as bars:

        def start(tier: str) -> Progress:
            task = bars.add_task(_WORK[tier], visible=False)
            return lambda done, total: bars.update(task, completed=done, total=total, visible=True)

        return router.ranker().build(start)
