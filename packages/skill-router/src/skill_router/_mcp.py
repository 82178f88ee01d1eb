"""The router's MCP tools."""

import os
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from typesafe_client import InputError
from typesafe_client.kit import schemas
from typesafe_client.kit.mcp import Root, Tool

from . import _log
from ._router import Router
from ._settings import load_settings

PAGE = 100
KEPT_ROUTERS = 4


def tools(skills: Sequence[str], host: str | None, root: Root) -> list[Tool]:
    """The tools over the roster of `skills` or `host`. A model may name folders inside `root`."""

    def permitted(folder: str) -> str:
        path = root.confine(folder)
        if not os.path.isdir(path):
            raise InputError(f"{folder} is not a folder in {root.folder}: name one, or none")
        return path

    def router(folders: Sequence[str]) -> Router:
        # A router is kept only for as long as the settings stay the same.
        return kept_router(tuple(map(permitted, folders)), repr(load_settings()))

    @lru_cache(KEPT_ROUTERS)
    def kept_router(folders: tuple[str, ...], settings: str) -> Router:
        if folders:
            return Router(folders, cwd=os.curdir, within=root.folder)
        return Router(skills or None, host=host, cwd=os.curdir)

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
