"""The router's MCP tools."""

import os
import time
from collections.abc import Iterable, Sequence
from typing import Any

from typesafe_client import InputError
from typesafe_client.kit import schemas
from typesafe_client.kit.mcp import Tool

from . import _log
from ._discovery.scan import is_within
from ._hosts import HOSTS, Host
from ._router import Router

PAGE = 100


class _ServedRouter(Router):
    def _launchers(self) -> Iterable[Host]:
        return HOSTS.values()  # Any of them can start an MCP server.


def default_root() -> str | None:
    """The working folder, unless that would open the home folder or the whole disk."""
    here = os.path.realpath(os.curdir)
    return None if is_within(os.path.expanduser("~"), here) else here


def tools(skills: Sequence[str], host: str | None, root: str | None) -> list[Tool]:
    """A model may name folders of its own only under `root`, and none if there is no root."""

    def permitted(folder: str) -> str:
        if root is None:
            raise InputError(
                "This server was started with no --root, so it takes no folders. Leave them out."
            )
        path = os.path.join(root, folder)
        if not is_within(path, root):
            raise InputError(f"{folder} is outside {root}. Name a folder inside it, or none.")
        if not os.path.isdir(path):
            raise InputError(f"{folder} is not a folder in {root}. Name one that is, or none.")
        return path

    # Made for each call, so that a change to the settings or the keys holds at once.
    def router(folders: Sequence[str]) -> Router:
        if folders:
            return _ServedRouter([*map(permitted, folders)], within=root)
        return _ServedRouter(skills or None, host=host)

    def route(text: str, folders: Sequence[str] = ()) -> dict[str, Any]:
        started = time.monotonic()
        decision = router(folders).route(text)
        _log.record(decision, "mcp", started)
        return decision.to_json() | {"meaning": decision.reason.meaning}

    def list_skills(folders: Sequence[str] = (), offset: int = 0) -> dict[str, Any]:
        roster = router(folders).roster().to_json()
        start, end = int(offset), int(offset) + PAGE
        return {
            **{name: items[start:end] for name, items in roster.items()},
            "total": len(roster["skills"]),
            "next_offset": end if any(items[end:] for items in roster.values()) else None,
        }

    return [
        Tool(name, schemas.load("skill_router", f"tools/{name}"), call)
        for name, call in (("route", route), ("skills", list_skills))
    ]
