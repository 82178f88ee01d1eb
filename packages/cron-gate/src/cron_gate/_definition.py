"""A gate's definition, as read from its TOML file."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from typesafe_client import InputError, SettingsError
from typesafe_client.kit.files import read_text
from typesafe_client.kit.settings import MAX_BYTES, read_toml

from ._digest import digest, digest_of
from ._errors import GateError, NoGateError

MAX_SKIPS = 4
SEAL = "made_by_model"

# Each kind of source is a module in `_sources`. Here it has the gate-wide settings that it takes.
KINDS = {
    "file": ("mask", "match", "drop", "select", "due"),
    "log": ("mask", "match", "drop"),
    "changed": ("mask", "ignore", "gitignore"),
    "git": ("mask",),
    "pending": ("mask", "match", "drop", "select"),
    "url": ("mask", "match", "drop", "select", "due"),
    "text": ("due",),  # A date in fixed text is a deadline, never noise to mask.
    "command": ("mask", "match", "drop", "select", "due", "ok_status"),
}
# All else that the tick needs to know of a kind.
ON_DISK = ("file", "log", "changed", "git", "pending")  # Its target is a path.
TIMED = ("file", "log", "changed")  # Its files' times tell when it was last written.
REVERSIBLE = ("file", "changed")  # It may change during a run, and change back.
QUEUES = ("pending",)  # It wakes for as long as it holds anything, so no baseline keeps it.
FIXED = ("text",)  # It is never news.
READ_AT_DEFINE = ("file", "pending", "text")  # It is quick to read, and that has no effect.
PATH_KEYS = (*ON_DISK, "cwd", "within")

_GATE_WIDE = {name for names in KINDS.values() for name in names}
_LISTS = ("mask", "match", "drop", "ignore", "ok_status")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


class Source(NamedTuple):
    """One thing that the job reads. `gate.schema.json` describes the options."""

    kind: str
    target: str  # a path, a URL, the text, or a command line
    id: str  # names what is read and how, so that a mark is only ever compared with its like
    tail: int | None = None
    mask: tuple[str, ...] = ()
    match: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    select: str | None = None
    due: bool = False
    ignore: tuple[str, ...] = ()
    gitignore: bool = False
    ok_status: tuple[int, ...] = ()
    written_by_job: bool = False
    cwd: str = "."
    within: str | None = None

    @property
    def label(self) -> str:
        """What messages and the snapshot call it."""
        return "text" if self.kind == "text" else self.target


class Definition(NamedTuple):
    """A gate's sources and settings. `gate.schema.json` describes the settings."""

    name: str
    folder: Path  # Relative paths start here.
    digest: str  # Comments, layout and the order of settings make no difference to it.
    sources: tuple[Source, ...]
    question: str | None = None
    skip_below: float = 0.2
    snapshot_chars: int = 6000
    max_skips: int = MAX_SKIPS
    max_age: float | None = None  # seconds, like the next two
    timeout: float = 5
    job_timeout: float | None = None
    failure_pattern: str | None = None
    shadow: bool = False
    idle_pattern: str | None = None
    idle_status: int | None = None
    backend: str | None = None
    base_url: str | None = None
    model: str | None = None
    made_by_model: bool = False  # and not edited by anyone else since
    memo: Mapping[str, Any] | None = None  # for the next `load`

    def locate(self, source: Source) -> str:
        """The path of a source on disk, as it opens from any folder. Links are left as they are."""
        return os.path.normpath(self.folder / os.path.expanduser(source.target))

    @property
    def trial(self) -> str:
        """Runs in shadow mode can be pooled for as long as this stays the same."""
        asked = [self.question, self.backend, self.base_url, self.model]
        return digest_of([*asked, *sorted(source.id for source in self.sources)])[:8]


def load(path: Path, last_load: Mapping[str, Any] | None = None) -> Definition:
    """The definition in the file at `path`. Raises GateError.

    Args:
        last_load: the `memo` of an earlier load. While the file stays the same, it spares a tick
            the start-up of the schema and, for most gates, that of the TOML parser.
    """
    try:
        file = digest(read_text(path, limit=MAX_BYTES))
        known = last_load if last_load and last_load["file"] == file else {}
        content = known.get("content") or read_toml(path)
    except (FileNotFoundError, NotADirectoryError):
        raise NoGateError(
            f"there is no gate {path.stem} in {path.parent}: see `cron-gate define`"
        ) from None
    except (InputError, SettingsError, OSError) as error:
        raise GateError(str(error)) from None
    if not known:
        validate(content, str(path))
    # The memo is kept in the state, where no text, URL or command line belongs.
    only_paths = all(kind_of(entry) in ON_DISK for entry in content["sources"])
    return parse(content, path)._replace(memo={"file": file, "content": only_paths and content})


def validate(content: Mapping[str, Any], where: str) -> None:
    """Raises GateError, which starts with `where`, if `content` is not a definition."""
    import math

    from typesafe_client.kit import schemas

    if problem := schemas.problem(content, schemas.load("cron_gate", "gate")):
        is_stray = problem.startswith("sources.") and "unexpected" in problem
        cure = ". The gate's own settings go above the first [[sources]]" * is_stray
        raise GateError(f"{where}: {problem}{cure}")
    for name, value in content.items():
        if isinstance(value, float) and math.isnan(value):  # TOML has it; JSON Schema does not.
            raise GateError(f"{where}: {name} must be a number")


def parse(content: Mapping[str, Any], path: Path) -> Definition:
    """The definition in `content`, which has passed the schema and belongs at `path`."""
    settings = {k: v for k, v in content.items() if k not in (*_GATE_WIDE, "version")}
    settings["sources"] = tuple(_source(entry, content) for entry in content["sources"])
    settings[SEAL] = SEAL in content and content[SEAL] == seal_of(content)
    for name in {"max_age", "job_timeout"}.intersection(content):
        spans = re.findall(r"([\d.]+) ?([smhdw])", content[name].lower())
        settings[name] = sum(float(count) * _SECONDS[unit] for count, unit in spans)
    if "snapshot_chars" in content:  # To JSON Schema, 900.0 is an integer.
        settings["snapshot_chars"] = int(content["snapshot_chars"])
    return Definition(path.stem, path.parent, digest_of(content), **settings)


def seal_of(content: Mapping[str, Any]) -> str:
    """What `made_by_model` holds for as long as no one else has edited the definition."""
    return digest_of({k: v for k, v in content.items() if k not in (SEAL, "version")})


def kind_of(entry: Mapping[str, Any]) -> str:
    """The kind of a [[sources]] table; empty if it has none."""
    return next((kind for kind in KINDS if kind in entry), "")


def _source(entry: Mapping[str, Any], gate: Mapping[str, Any]) -> Source:
    kind = kind_of(entry)
    shared = {name: gate[name] for name in KINDS[kind] if _reaches(name, entry, gate)}
    options = shared | dict(entry)
    target = options.pop(kind)
    if isinstance(target, list):
        import shlex

        target = shlex.join(target)
    for name in _LISTS:
        options[name] = (*_listed(shared.get(name, [])), *_listed(entry.get(name, [])))
    if "tail" in options:
        options["tail"] = int(options["tail"])
    # Stored marks go by this, so an option that a source does not use must leave it as it was.
    ignore = [] if kind == "text" else [*gate.get("ignore", []), *entry.get("ignore", [])]
    identity = [kind, target, options.get("tail"), options["mask"], ignore]
    identity += [
        [n, options[n]] for n in ("match", "drop", "select", "gitignore") if options.get(n)
    ]
    if options.get("cwd") and _has_twin(entry, gate["sources"]):
        identity.append(options["cwd"])
    return Source(kind, target, digest_of(identity), **options)


def _reaches(setting: str, entry: Mapping[str, Any], gate: Mapping[str, Any]) -> bool:
    """Whether a gate-wide setting is meant for this source.

    A filter for the log must not empty the queue beside it, nor `select` break on the notes
    beside a JSON page. So these reach such a source only if there is no likelier one.
    """

    def is_likely(entry: Mapping[str, Any]) -> bool:
        kind = kind_of(entry)
        if setting == "select" and kind in ON_DISK:
            return setting in KINDS[kind] and entry[kind].lower().endswith(".json")
        return setting in KINDS[kind] and (kind != "pending" or setting == "mask")

    return setting in gate and (is_likely(entry) or not any(map(is_likely, gate["sources"])))


def _has_twin(entry: Mapping[str, Any], entries: Sequence[Mapping[str, Any]]) -> bool:
    """Whether the same command is also run in another folder."""
    return sum(other.get("command") == entry["command"] for other in entries) > 1


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]
