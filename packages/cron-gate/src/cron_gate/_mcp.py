"""The gates as tools for a model, which must not widen what leaves the machine.

The tools' schemas keep out commands and the choice of judge. The other limits are here.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from typesafe_client.kit import mcp, schemas
from typesafe_client.kit.settings import read_toml

from . import __version__, _definition
from ._define import define
from ._definition import ON_DISK, SEAL, Definition, kind_of
from ._errors import GateError, NoGateError
from ._gates import Gates
from ._storage import Home, Store


def serve(root: Path | None, *, allow_url: bool) -> None:
    mcp.serve("cron-gate", __version__, tools(root, allow_url=allow_url), errors=(GateError,))


def tools(root: Path | None, *, allow_url: bool) -> list[mcp.Tool]:
    calls = _Calls(root.resolve() if root else _default_root(), allow_url)
    return [
        mcp.Tool(
            name,
            schemas.load("cron_gate", f"tools/{name}"),
            getattr(calls, name),
            read_only=name == "status",
        )
        for name in ("define", "check", "failed", "status", "forget")
    ]


def _default_root() -> Path | None:
    """Hosts often start a server in the home folder or in /, which the user never chose."""
    here, home = Path.cwd().resolve(), Path(os.path.realpath(os.path.expanduser("~")))
    return None if here == here.parent or home.is_relative_to(here) else here


class _Calls:
    def __init__(self, root: Path | None, allow_url: bool) -> None:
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
        path = _path(name)
        if os.path.lexists(path):
            self._ensure_ours(name)
        confined = [self._confined(entry) for entry in sources]
        defined = define(path, settings, confined, clear=clear, by_model=True)
        return {"gate": name, "warnings": list(defined.warnings)}

    def check(self, name: str, dry_run: bool = False) -> dict[str, Any]:
        gate = _made_by_model(name)
        if gate and (problem := self._beyond_limits(gate)):
            raise GateError(f"{problem}. Nothing was checked, so do the work.")
        # A wake would use up the change that the user's scheduled job is waiting for.
        dry_run = dry_run or _is_kept_by_run(name)
        decision = self._gates.check(name, dry_run=dry_run).to_json()
        if gate is None:  # The user's sources, and so their names, may lie outside the root.
            del decision["changed"], decision["detail"]
        return decision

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
                content = read_toml(_path(status["gate"]))
                status["definition"] = {k: v for k, v in content.items() if k != SEAL}
        return {"gates": found}

    def forget(self, name: str) -> dict[str, Any]:
        if not os.path.lexists(_path(name)):
            raise NoGateError(f"there is no gate {name}: call status to list them")
        self._ensure_ours(name)
        self._gates.forget(name)
        return {"gate": name, "forgotten": True}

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
            inside = self._root and Path(source.within or "").is_relative_to(self._root)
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
        if self._root is None:
            raise GateError(
                "the server was started in the home folder or above it, so it reads no files: "
                "ask the user to start it with --root FOLDER"
            )
        path = os.path.abspath(self._root / os.path.expanduser(entry[kind]))
        if not Path(os.path.realpath(path)).is_relative_to(self._root):
            raise GateError(f"{entry[kind]} is outside {self._root}: choose a path inside it")
        # Checked again at every tick, since a link can be made to lead elsewhere.
        return {**entry, kind: path, "within": str(self._root)}


def _path(name: str) -> Path:
    return Store(Home(None), name).definition


def _is_kept_by_run(name: str) -> bool:
    try:
        return Store(Home(None), name).load().is_kept_by_run
    except (GateError, OSError):
        return False


def _made_by_model(name: str) -> Definition | None:
    try:
        gate = _definition.load(_path(name))
    except GateError:
        return None
    return gate if gate.made_by_model else None
