"""The gates as tools for a model, which must not widen what leaves the machine.

The tools' schemas keep out commands and the choice of judge. The other limits are here.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from typesafe_client.kit import mcp, schemas
from typesafe_client.kit.settings import read_toml

from . import __version__, _definition, _tick
from ._define import define
from ._definition import ON_DISK, SEAL, Definition, kind_of
from ._errors import GateError, NoGateError
from ._gates import Gates
from ._storage import Home, Store


def serve(root: Path | None, *, allow_url: bool) -> None:
    """Serve `tools` over stdio until it closes."""
    mcp.serve("cron-gate", __version__, tools(root, allow_url=allow_url), errors=(GateError,))


def tools(root: Path | None, *, allow_url: bool) -> list[mcp.Tool]:
    """The tools, whose gates may read inside `root` and, with `allow_url`, this machine's pages."""
    calls = _Calls(mcp.Root(root), allow_url)
    return [
        mcp.Tool(
            name,
            schemas.load("cron_gate", f"tools/{name}"),
            getattr(calls, name),
            read_only=name == "status",
        )
        for name in ("define", "check", "done", "failed", "status", "forget")
    ]


class _Calls:
    def __init__(self, root: mcp.Root, allow_url: bool) -> None:
        self._root = root
        self._allow_url = allow_url
        self._gates = Gates()

    def define(
        self,
        name: str,
        sources: Sequence[Mapping[str, Any]] = (),
        clear: Sequence[str] = (),
        **settings: Any,
    ) -> dict[str, Any]:
        store = _store(name)
        if os.path.lexists(store.definition):
            self._ensure_ours(name)
        confined = [self._confined(entry) for entry in sources]
        defined = define(store, settings, confined, clear=clear, by_model=True)
        return {"gate": name, "warnings": list(defined.warnings)}

    def check(self, name: str, dry_run: bool = False) -> dict[str, Any]:
        gate = _made_by_model(name)
        if gate and (problem := self._beyond_limits(gate)):
            raise GateError(f"{problem}. Nothing was checked, so do the work.")
        mode = _tick.Mode.MODEL if not dry_run and _is_driven_by_model(name) else _tick.Mode.DRY_RUN
        decision = _tick.check(_store(name), mode).to_json()
        if gate is None:  # The user's sources, and so their names, may lie outside the root.
            return {key: decision[key] for key in ("gate", "wake", "reason", "probability")}
        return decision

    def done(self, name: str) -> dict[str, Any]:
        self._ensure_exists(name)
        if recorded := _is_driven_by_model(name):
            self._ensure_ours(name)
            self._gates.done(name)
        return {"gate": name, "recorded": recorded}

    def failed(self, name: str) -> dict[str, Any]:
        self._gates.failed(name)
        return {"gate": name, "owed": True}

    def status(self, name: str | None = None) -> dict[str, Any]:
        found = [gate.to_json() for gate in self._gates.list() if name in (None, gate.gate)]
        if name and not found:
            raise NoGateError(f"there is no gate {name}: call status with no name to list them")
        for status in found:
            gate = _made_by_model(status["gate"])
            if gate and not self._beyond_limits(gate):
                content = read_toml(_store(status["gate"]).definition)
                status["definition"] = {k: v for k, v in content.items() if k != SEAL}
        return {"gates": found}

    def forget(self, name: str) -> dict[str, Any]:
        self._ensure_exists(name)
        self._ensure_ours(name)
        self._gates.forget(name)
        return {"gate": name, "forgotten": True}

    def _ensure_exists(self, name: str) -> None:
        if not os.path.lexists(_store(name).definition):
            raise NoGateError(f"there is no gate {name}: call status to list them")

    def _ensure_ours(self, name: str) -> None:
        gate = _made_by_model(name)
        if gate is None:
            raise GateError(
                f"the user defined or edited {name}, so only they can change it: "
                "ask them, or use another name"
            )
        if problem := self._beyond_limits(gate):
            raise GateError(f"{problem}: use another name")

    def _beyond_limits(self, gate: Definition) -> str | None:
        """A server that was allowed more may have made the gate."""
        for source in gate.sources:
            inside = source.within and self._root.holds(source.within)
            if source.kind in ON_DISK and not inside:
                return "this gate reads outside this server's root folder"
            if source.kind == "url" and not self._allow_url:
                return "this gate reads a url, and the server was not started with --allow-url"
        return None

    def _confined(self, entry: Mapping[str, Any]) -> Mapping[str, Any]:
        if "url" in entry and not self._allow_url:
            raise GateError(
                "url sources are off: use a file, or ask the user to start the server "
                "with --allow-url"
            )
        kind = kind_of(entry)
        if kind not in ON_DISK:
            return entry
        # Checked again at every tick, since a link can be made to lead elsewhere.
        return {**entry, kind: self._root.confine(entry[kind]), "within": str(self._root.folder)}


def _store(name: str) -> Store:
    return Store(Home(None, project=os.curdir), name)


def _is_driven_by_model(name: str) -> bool:
    """Otherwise a recorded wake would use up the run that a scheduler's job is waiting for."""
    try:
        return _store(name).load().driver != "scheduler" and _made_by_model(name) is not None
    except GateError:
        return False


def _made_by_model(name: str) -> Definition | None:
    try:
        gate = _definition.load(_store(name).definition)
    except GateError:
        return None
    return gate if gate.made_by_model else None
