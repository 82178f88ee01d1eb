"""`typesafe judge`."""

import json
import sys
from collections.abc import Iterator
from typing import Any

import click

from .._answers import Answer, BoolAnswer, ChoiceAnswer, Judgment
from .._client import Client
from .._errors import InputError
from .._questions import MAX_STATE_CHARS, Question, Score, State, as_text
from ..kit.cli import console, example, json_option, print_json, print_table
from ..kit.files import decode
from .options import cache_option, deadline_option, dollars, endpoint_options, questions_option

_BAR_WIDTH = 20
_MOST_BARS = 10


@click.command(
    epilog=example(
        """echo '{"angry": {"type": "bool", "instructions": "Is the writer angry?"}}' > q.json""",
        'typesafe judge "I was charged twice!" --questions q.json',
    )
)
@click.argument("state", required=False)
@questions_option
@click.option("--json-state", is_flag=True, help="Read the state as a JSON object or array.")
@endpoint_options
@deadline_option
@cache_option
@json_option
def judge(
    state: str | None,
    questions: str,
    json_state: bool,
    deadline: float | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Answer questions about STATE, or about standard input if it is - or left out."""
    client = Client(ledger="judge", **options)
    judgment = client.judge(_read_state(state, json_state), questions, deadline=deadline)
    if as_json:
        print_json(judgment.to_json())
        return
    print_table(["", "", "", ""], _rows(judgment))
    usage = judgment.usage
    tokens = "" if usage.input_tokens is None else f"{usage.input_tokens:,} tokens, "
    spent = "cached" if judgment.cached else tokens + dollars(usage.cost, usage.cost_is_estimate)
    click.echo(f"{judgment.model}, {spent}", err=True)


def _read_state(text: str | None, is_json: bool) -> State:
    if text is None and sys.stdin.isatty():
        raise click.UsageError("give the state as an argument, or on standard input")
    if text is None or text == "-":
        data = sys.stdin.buffer.read(MAX_STATE_CHARS + 1)
        text = decode(data, "the state", limit=MAX_STATE_CHARS)
    try:
        return json.loads(text) if is_json else text
    except (ValueError, RecursionError) as error:
        raise InputError(f"the state is not valid JSON: {error}") from None


def _rows(judgment: Judgment) -> Iterator[tuple[str, str, str, str]]:
    out = console()
    full, empty = ("█", "░") if out.encoding.startswith("utf") else ("#", ".")
    for name, answer in judgment.answers.items():
        for place, (label, p) in enumerate(_lines(answer, judgment.questions[name])):
            cells = round((p or 0) * _BAR_WIDTH)
            bar = full * cells + empty * (_BAR_WIDTH - cells)
            if p is None:
                yield "" if place else name, label, "", ""
            else:
                yield "" if place else name, label, f"{p:.2f}", bar if out.is_terminal else ""
        if not answer.real_probabilities:
            yield "", "(no real probabilities)", "", ""


def _lines(answer: Answer, question: Question) -> Iterator[tuple[str, float | None]]:
    """The answer first, then the other probabilities."""
    if isinstance(answer, BoolAnswer):
        yield "yes", answer.probability
    elif isinstance(answer, ChoiceAnswer):
        others = dict(answer.probabilities)
        yield answer.choice, others.pop(answer.choice, None)
        yield from sorted(others.items(), key=lambda item: -item[1])[: _MOST_BARS - 1]
    elif isinstance(question, Score):
        yield f"score {answer.score:.2f}", None
        for level, p in answer.probabilities.items():
            yield f"{level} {as_text(question.levels[level]):.40}", p
