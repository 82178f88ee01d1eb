"""What each call cost, and never what it said: a JSON Lines file for each month."""

import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ._answers import Judgment, Usage
from ._errors import SettingsError
from ._questions import Question
from ._state import State, as_text
from .kit.folders import state_folder
from .kit.journal import Journal

log = logging.getLogger("typesafe_client")

VERSION = 1
# TypeSafe's replies count 3.6-5.5 characters a token, and about 300 tokens on top of each request.
_BYTES_PER_TOKEN = 3.6
_TOKENS_PER_REQUEST = 300


@dataclass
class Total:
    day: str
    model: str
    caller: str
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    cost_is_estimate: bool = False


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


def record(caller: str, judgment: Judgment) -> None:
    """A ledger that can't be written costs no one their answer."""
    now = time.strftime("%Y-%m-%dT%H:%M:%S%z")
    entry = {"version": VERSION, "time": now, "caller": caller, "model": judgment.model}
    try:
        Journal(ledger_folder() / f"{now[:7]}.jsonl").append(entry | vars(judgment.usage))
    except (OSError, SettingsError) as error:
        log.info("the call was not journalled: %s", error)


def totals(since: str = "") -> list[Total]:
    """By day, model and caller, from the day `since` (YYYY-MM-DD) on."""
    found: dict[tuple[str, str, str], Total] = {}
    for path in ledger_folder().glob("*.jsonl"):
        for entry in Journal(path) if path.stem >= since[:7] else ():
            if entry.get("version") != VERSION or entry["time"] < since:
                continue
            key = entry["time"][:10], entry["model"], entry["caller"]
            total = found.setdefault(key, Total(*key))
            total.calls += 1
            total.input_tokens += entry["input_tokens"] or 0
            total.output_tokens += entry["output_tokens"] or 0
            total.cost = round(total.cost + (entry["cost"] or 0), 12)
            total.cost_is_estimate |= entry["cost_is_estimate"] or entry["cost"] is None
    return [found[key] for key in sorted(found)]


def ledger_folder() -> Path:
    return state_folder("typesafe-client") / "usage"
