"""What each call cost, and never what it said: a JSON Lines file for each month."""

import hashlib
import json
import logging
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ._answers import Judgment, Usage
from ._errors import SettingsError
from ._questions import Question
from ._state import State, as_text
from .kit.files import write_whole
from .kit.folders import cache_folder, state_folder
from .kit.journal import Journal

log = logging.getLogger("typesafe_client")

VERSION = 1
# TypeSafe's replies count 3.6-5.5 characters a token, and about 300 tokens on top of each request.
_BYTES_PER_TOKEN = 3.6
_TOKENS_PER_REQUEST = 300
_BLOCK_BYTES = 1 << 20


class Total(NamedTuple):
    day: str
    model: str
    caller: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float
    cost_is_estimate: bool


def estimate_tokens(state: State, questions: Mapping[str, Question]) -> int:
    text = as_text([state, *(question.to_wire() for question in questions.values())])
    return _TOKENS_PER_REQUEST + round(len(text.encode(errors="replace")) / _BYTES_PER_TOKEN)


def priced(judgment: Judgment, state: State, price: float | None) -> Judgment:
    """The judgment, with an estimate of its cost at `price` if the server stated none."""
    usage = judgment.usage
    if usage.cost is not None or price is None:
        return judgment
    tokens = usage.input_tokens
    if tokens is None:
        tokens = estimate_tokens(state, judgment.questions)
    cost = round(tokens * price / 1e6, 12)
    return replace(judgment, usage=Usage(usage.input_tokens, usage.output_tokens, cost, True))


def record(caller: str, model: str, usage: Usage) -> None:
    """A ledger that can't be written costs no one their answer."""
    now = time.strftime("%Y-%m-%dT%H:%M:%S%z")
    entry = {"version": VERSION, "time": now, "caller": caller, "model": model}
    try:
        Journal(ledger_folder() / f"{now[:7]}.jsonl").append(entry | vars(usage))
    except (OSError, SettingsError) as error:
        log.info("the call was not recorded: %s", error)


def totals(since: str = "") -> list[Total]:
    """By day, model and caller, from the day `since` (YYYY-MM-DD) on."""
    months = (path for path in ledger_folder().glob("*.jsonl") if path.stem >= since[:7])
    return _added(row for path in months for row in _month(path) if row[0] >= since)


def ledger_folder() -> Path:
    return state_folder("typesafe-client") / "usage"


def _month(path: Path) -> list[Sequence[Any]]:
    """Totals for each block of a month's file. Those of a full block are worked out only once."""
    memo = cache_folder("typesafe-client") / "usage-totals" / f"{path.stem}.v{VERSION}.json"
    try:
        known = dict(json.loads(memo.read_bytes()))
    except (OSError, ValueError, TypeError):
        known = {}
    rows: list[Sequence[Any]] = []
    full_blocks = {}
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES) + file.readline():
            digest = hashlib.sha256(block).hexdigest()
            rows += (block_rows := known.get(digest) or _added(_calls(block)))
            if len(block) > _BLOCK_BYTES:
                full_blocks[digest] = block_rows
    if full_blocks.keys() != known.keys():
        with suppress(OSError):
            write_whole(memo, json.dumps(full_blocks).encode(), durable=False)
    return rows


def _calls(block: bytes) -> Iterator[Sequence[Any]]:
    """Each call in a block of the ledger, as a total of one."""
    lines = block.splitlines()
    try:
        entries = json.loads(b"[%b]" % b",".join(lines))  # Thrice as quick as line by line.
    except ValueError:
        entries = []
        for line in lines:
            with suppress(ValueError):  # A full disk tore it.
                entries.append(json.loads(line))
    for entry in entries:
        if isinstance(entry, dict) and entry.get("version") == VERSION:
            cost = entry["cost"]
            yield (
                entry["time"][:10],
                entry["model"],
                entry["caller"],
                1,
                entry["input_tokens"] or 0,
                entry["output_tokens"] or 0,
                cost or 0.0,
                entry["cost_is_estimate"] or cost is None,
            )


def _added(rows: Iterable[Sequence[Any]]) -> list[Total]:
    """One total for each day, model and caller among `rows`, which have a Total's fields."""
    groups = defaultdict(list)
    for row in rows:
        groups[row[0], row[1], row[2]].append(row)
    added = []
    for key, group in sorted(groups.items()):
        *_, calls, tokens_in, tokens_out, costs, estimates = zip(*group, strict=True)
        cost = round(math.fsum(costs), 12)
        added.append(Total(*key, sum(calls), sum(tokens_in), sum(tokens_out), cost, any(estimates)))
    return added
