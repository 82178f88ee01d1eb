"""A gate's definition, as read from its TOML file."""

import json
import math
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from typesafe_client import SettingsError
from typesafe_client.kit.settings import read_toml

from ._digest import digest
from ._errors import GateError, NoGateError

KINDS = ("file", "changed", "url", "text", "command")  # Each is a module in `_sources`.
ON_DISK = ("file", "changed")
MAX_SKIPS = 4
SEAL = "made_by_model"

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


class Source(NamedTuple):
    kind: str
    target: str  # a path, a URL, the text, or a command line
    tail: int | None = None
    mask: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    written_by_job: bool = False
    cwd: str = "."
    within: str | None = None

    @property
    def id(self) -> str:
        """Names what is read and how, so that a mark is only ever compared with its like."""
        return digest(json.dumps([self.kind, self.target, self.tail, self.mask, self.ignore]))

    @property
    def label(self) -> str:
        return "text" if self.kind == "text" else self.target


class Definition(NamedTuple):
    folder: Path  # Relative paths start here.
    digest: str
    sources: tuple[Source, ...]
    question: str | None = None
    skip_below: float = 0.2
    max_skips: int = MAX_SKIPS
    max_age: float | None = None  # seconds
    timeout: float = 5
    shadow: bool = False
    idle_pattern: str | None = None
    idle_status: int | None = None
    backend: str | None = None
    base_url: str | None = None
    model: str | None = None
    made_by_model: bool = False  # and not edited by anyone else since

    @property
    def trial(self) -> str:
        """Runs in shadow mode can be pooled for as long as this stays the same."""
        asked = [self.question, self.backend, self.base_url, self.model]
        return digest(json.dumps([*asked, *sorted(source.id for source in self.sources)]))[:8]


def load(path: Path, *, known_good: str | None = None) -> Definition:
    """Raises GateError. Content whose digest is `known_good` is spared the schema's start-up."""
    try:
        content = read_toml(path)
    except SettingsError as error:
        raise GateError(str(error)) from None
    if not content and not path.exists():
        raise NoGateError(f"there is no gate {path.stem} in {path.parent}: see `cron-gate define`")
    if digest_of(content) != known_good:
        validate(content, str(path))
    return parse(content, path.parent)


def validate(content: Mapping[str, Any], where: str) -> None:
    from typesafe_client.kit import schemas

    if problem := schemas.problem(content, schemas.load("cron_gate", "gate")):
        is_stray = problem.startswith("sources.") and "unexpected" in problem
        cure = ". The gate's own settings go above the first [[sources]]" * is_stray
        raise GateError(f"{where}: {problem}{cure}")
    for name, value in content.items():
        if isinstance(value, float) and math.isnan(value):  # TOML has it; JSON Schema does not.
            raise GateError(f"{where}: {name} must be a number")


def digest_of(content: Mapping[str, Any]) -> str:
    """Comments, layout and the order of settings make no difference to it."""
    return digest(json.dumps(content, sort_keys=True, default=repr))


def seal_of(content: Mapping[str, Any]) -> str:
    return digest_of({k: v for k, v in content.items() if k not in (SEAL, "version")})


def kind_of(entry: Mapping[str, Any]) -> str | None:
    return next((kind for kind in KINDS if kind in entry), None)


def parse(content: Mapping[str, Any], folder: Path) -> Definition:
    """The definition in `content`, which has passed the schema."""
    settings = {k: v for k, v in content.items() if k not in ("mask", "ignore", "version")}
    settings["sources"] = tuple(_source(entry, content) for entry in content["sources"])
    settings[SEAL] = SEAL in content and content[SEAL] == seal_of(content)
    if "max_age" in content:
        spans = re.findall(r"([\d.]+) ?([smhdw])", content["max_age"].lower())
        settings["max_age"] = sum(float(count) * _SECONDS[unit] for count, unit in spans)
    return Definition(folder, digest_of(content), **settings)


def _source(entry: Mapping[str, Any], gate: Mapping[str, Any]) -> Source:
    kind, options = str(kind_of(entry)), dict(entry)
    target = options.pop(kind)
    shared = {} if kind == "text" else gate  # A date in fixed text is a deadline, never noise.
    for name in ("mask", "ignore"):
        options[name] = (*shared.get(name, ()), *entry.get(name, ()))
    if "tail" in options:
        options["tail"] = int(options["tail"])  # To JSON Schema, 900.0 is an integer.
    return Source(kind, target if isinstance(target, str) else shlex.join(target), **options)
