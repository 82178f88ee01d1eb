"""The flags that say what to ask, and probabilities as they are typed and drawn."""

import sys
from collections.abc import Collection, Iterable
from functools import partial
from typing import Any

import click

from .._questions import Bool, Questions

ASKED = "answer"  # the name of the question that --ask makes
_BAR_WIDTH = 20


class _Probability(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = click.FLOAT.convert(value, param, ctx)
        if not 0 <= number <= 1:  # nor a NaN, which a FloatRange lets by
            self.fail(f"{value} is not a probability from 0 to 1, such as 0.8", param, ctx)
        return number


PROBABILITY = _Probability(0, 1)


def _once(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> str | None:
    """click would keep the last, and drop the other questions in silence."""
    if len(values) > 1:
        raise click.BadParameter("give it once; for several questions, use one --questions FILE")
    return values[0] if values else None


single_option = partial(click.option, multiple=True, callback=_once)
ask_option = single_option("--ask", metavar="TEXT", help="One yes/no question.")
questions_option = single_option(
    "--questions", "-q", metavar="FILE", help="A JSON file of questions, or its text."
)


def bar(share: float, mark: float | None = None) -> str:
    """`share` as a bar, with a `|` at `mark`."""
    full, empty = "█░" if (sys.stdout.encoding or "").lower().startswith("utf") else "#."
    drawn = (full * round(share * _BAR_WIDTH)).ljust(_BAR_WIDTH, empty)
    if mark is None:
        return drawn
    place = round(mark * _BAR_WIDTH)
    return f"{drawn[:place]}|{drawn[place:]}"


def given_questions(questions: str | None, ask: str | None) -> Questions:
    if questions is not None and ask is None:
        return questions
    if ask is not None and questions is None:
        return {ASKED: Bool(ask)}
    raise click.UsageError("pass either --ask TEXT or --questions FILE")


def by_question(flag: str, pairs: Iterable[str], names: Collection[str]) -> dict[str, str]:
    """Read a flag's QUESTION=VALUE pairs. Where there is one question, VALUE alone will do."""
    found = {}
    for pair in pairs:
        name, _, value = pair.partition("=")
        if name not in names and len(names) == 1 and not value:
            (name,), value = names, pair
        if name not in names or not value:
            raise click.UsageError(
                f"{flag} {pair}: start it with QUESTION=, which is one of: {', '.join(names):.300}"
            )
        if name in found:
            raise click.UsageError(f"{flag} is given twice for {name!r}")
        found[name] = value
    return found
