"""What each call cost, and never what it said: a JSON Lines file for each month."""

import hashlib
import json
import logging
import math
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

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
    groups = defaultdict(list)
    for path in ledger_folder().glob("*.jsonl"):
        for total in _month(path) if path.stem >= since[:7] else ():
            groups[total.day, total.model, total.caller].append(total)
    return [added(groups[key], *key) for key in sorted(groups) if key[0] >= since]


def added(parts: Sequence[Total], day: str, model: str = "", caller: str = "") -> Total:
    """The sum of `parts`, under a `day`, `model` and `caller`."""
    return Total(
        day,
        model,
        caller,
        calls=sum(part.calls for part in parts),
        input_tokens=sum(part.input_tokens for part in parts),
        output_tokens=sum(part.output_tokens for part in parts),
        cost=round(math.fsum(part.cost for part in parts), 12),
        cost_is_estimate=any(part.cost_is_estimate for part in parts),
    )


def ledger_folder() -> Path:
    return state_folder("typesafe-client") / "usage"


def _month(path: Path) -> list[Total]:
    """Totals for each block of a month's file. Those of a full block are worked out only once."""
    memo = cache_folder("typesafe-client") / "usage-totals" / f"{path.stem}.v{VERSION}.json"
    try:
        saved = json.loads(memo.read_bytes()).items()
        known = {digest: [Total(*row) for row in rows] for digest, rows in saved}
    except (OSError, ValueError, TypeError, AttributeError):
        known = {}
    found: list[Total] = []
    full_blocks = {}
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES) + file.readline():
            digest = hashlib.sha256(block).hexdigest()
            found += (parts := known.get(digest) or list(_block_totals(block)))
            if len(block) > _BLOCK_BYTES:
                full_blocks[digest] = parts
    if full_blocks.keys() != known.keys():
        with suppress(OSError):
            write_whole(memo, json.dumps(full_blocks).encode(), durable=False)
    return found


def _block_totals(block: bytes) -> Iterator[Total]:
    groups = defaultdict(list)
    for entry in _entries(block):
        if isinstance(entry, dict) and entry.get("version") == VERSION:
            groups[entry["time"][:10], entry["model"], entry["caller"]].append(entry)
    for key, calls in groups.items():
        costs = [call["cost"] for call in calls]
        yield Total(
            *key,
            calls=len(calls),
            input_tokens=sum(call["input_tokens"] or 0 for call in calls),
            output_tokens=sum(call["output_tokens"] or 0 for call in calls),
            cost=math.fsum(filter(None, costs)),
            cost_is_estimate=None in costs or any(call["cost_is_estimate"] for call in calls),
        )


def _entries(block: bytes) -> list[object]:
    with suppress(ValueError):  # As one array, they are parsed in half the time.
        return list(json.loads(b"[%b]" % block.rstrip().replace(b"\n", b",")))
    entries = []
    for line in block.splitlines():
        with suppress(ValueError):  # A full disk tore it.
            entries.append(json.loads(line))
    return entries
