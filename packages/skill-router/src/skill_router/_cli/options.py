"""What the commands share: the options that say which skills they are about."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

from .._hosts import HOSTS
from .._models import Reason
from .._router import Router
from .._settings import whole_path

_Command = TypeVar("_Command", bound=Callable[..., Any])

host_name = click.Choice(list(HOSTS), case_sensitive=False)


def roster_options(command: _Command) -> _Command:
    """Adds `skills` and `host`, for `router_for`."""
    skills = click.option(
        "--skills",
        multiple=True,
        metavar="DIR",
        callback=_folders,
        help="Use only the skills in this folder, at any depth. May be repeated.",
    )
    host = click.option(
        "--host",
        type=host_name,
        help="Use what this host can load. By default, any host's.",
    )
    return skills(host(command))


def router_for(skills: tuple[str, ...], host: str | None, **settings: Any) -> Router:
    """The router that `roster_options` describe, in the working folder's project."""
    return Router(skills or None, host=host, cwd=os.curdir, **settings)


def router_with_skills(skills: tuple[str, ...], host: str | None) -> Router:
    """As `router_for`, for a command that has nothing to do without skills."""
    router = router_for(skills, host)
    if not router.roster().skills:
        raise click.ClickException(f"{Reason.NO_SKILLS.meaning}: name their folder with --skills")
    return router


def shortened(text: str, most: int = 100) -> str:
    """`text`, cut to `most` characters for a table's cell."""
    return text if len(text) <= most else f"{text[: most - 3]}..."


def _folders(context: object, option: object, given: tuple[str, ...]) -> tuple[str, ...]:
    for folder in given:
        if not os.path.isdir(whole_path(folder)):
            raise click.BadParameter(f"{folder} is not a folder")
    return given
