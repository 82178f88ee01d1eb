"""`typesafe judge`."""

import json
import sys
from collections.abc import Iterator
from typing import Any

import click

from .._answers import EDGES, Answer, BoolAnswer, BoxAnswer, ChoiceAnswer, Judgment
from .._client import Client
from .._errors import InputError
from .._questions import Bool, Question, Score
from .._state import MAX_STATE_CHARS, Image, State, as_text
from ..kit.cli import example, json_option, print_json, print_table
from ..kit.files import decode
from .options import cache_option, deadline_option, dollars, endpoint_options
from .questions import PROBABILITY, ask_option, bar, given_questions, questions_option

_NO = 3  # the exit status; 1 and 2 are errors
_MOST_BARS = 10


@click.command(
    epilog=example(
        'typesafe judge "I was charged twice!" --ask "Is the writer angry?"',
        'git diff | typesafe judge --ask "Does it change a public API?" --above 0.8 && echo Review',
        "typesafe judge --questions q.json --json < ticket.txt",
    )
)
@click.argument("state", required=False)
@ask_option
@questions_option
@click.option(
    "--above",
    type=PROBABILITY,
    metavar="P",
    help="Exit with 0 if yes has this probability or more, and with 3 if not.",
)
@click.option("--json-state", is_flag=True, help="Read the state as a JSON object or array.")
@click.option(
    "--image", "images", multiple=True, metavar="FILE", help="A PNG or JPEG to add to the state."
)
@endpoint_options
@deadline_option
@cache_option
@json_option
def judge(
    *,
    state: str | None,
    ask: str | None,
    questions: str | None,
    above: float | None,
    json_state: bool,
    images: tuple[str, ...],
    deadline: float | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Answer questions about STATE, or about standard input if it is - or left out.

    With --image and no STATE, the images alone are the state.
    """
    client = Client(ledger="judge", **options)
    asked = client.prepare(given_questions(questions, ask)).questions
    if above is not None and [type(question) for question in asked.values()] != [Bool]:
        raise click.UsageError("--above needs exactly one question, and a yes/no one")
    parts: list[State] = [*map(Image, images)]
    if state is not None or not images:
        parts.insert(0, _read_state(state, json_state))
    judgment = client.judge(parts if len(parts) > 1 else parts[0], asked, deadline=deadline)
    if as_json:
        print_json(judgment.to_json())
    else:
        _print_judgment(judgment, 0.5 if above is None else above)
    if above is not None and judgment[next(iter(asked))].probability < above:
        raise SystemExit(_NO)


def _print_judgment(judgment: Judgment, threshold: float) -> None:
    print_table(["", "", "", ""], _rows(judgment, threshold))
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


def _rows(judgment: Judgment, threshold: float) -> Iterator[tuple[str, str, str, str]]:
    for name, answer in judgment.answers.items():
        of = "P(yes) = " if isinstance(answer, BoolAnswer) else ""
        for place, (label, p) in enumerate(_lines(answer, judgment.questions[name], threshold)):
            if p is None:
                yield "" if place else name, label, "", ""
            else:
                yield "" if place else name, label, f"{of}{p:.2f}", bar(p) * sys.stdout.isatty()
        if not answer.real_probabilities:
            yield "", "(no real probabilities)", "", ""


def _lines(
    answer: Answer, question: Question, threshold: float
) -> Iterator[tuple[str, float | None]]:
    """The answer first, then the other probabilities."""
    if isinstance(answer, BoolAnswer):
        yield "yes" if answer.probability >= threshold else "no", answer.probability
    elif isinstance(answer, ChoiceAnswer):
        others = dict(answer.probabilities)
        yield answer.choice, others.pop(answer.choice, None)
        yield from sorted(others.items(), key=lambda item: -item[1])[: _MOST_BARS - 1]
    elif isinstance(answer, BoxAnswer):
        yield ", ".join(f"{edge} {getattr(answer, edge):.2f}" for edge in EDGES), None
    elif isinstance(question, Score):
        yield f"score {answer.score:.2f}", None
        for level, p in answer.probabilities.items():
            yield f"{level} {as_text(question.levels[level]):.40}", p
