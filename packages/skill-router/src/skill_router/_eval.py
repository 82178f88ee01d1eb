"""Measure the router on labelled prompts.

Each prompt is put once to the ranker or the judge. Any settings can then be tried on the answers.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum, auto
from itertools import tee
from statistics import fmean
from typing import NamedTuple

from typesafe_client import ContentError, DisabledError, NoJudgeError, SettingsError, TypeSafeError
from typesafe_client.kit.measures import Rate

from ._examples import Examples
from ._labels import Labelled
from ._models import Candidate, Request, Verdict
from ._policy import decide
from ._ranker.tokens import words
from ._router import Router
from ._settings import Settings

FAILURES_IN_A_ROW = 3


class Miss(StrEnum):
    """How the router went wrong on a row."""

    WRONG = auto()  # a hint without the skill that fits
    NEEDLESS = auto()  # a hint where no skill fits
    SILENT = auto()  # no hint where a skill fits


class Outcome(NamedTuple):
    """What the router did with a row.

    Attributes:
        row: the prompt and its skills.
        first: the skill that was ranked first, whether or not it was named.
        named: the skills in the hint.
    """

    row: Labelled
    first: str | None
    named: tuple[str, ...]

    @property
    def miss(self) -> Miss | None:
        """None if it did the right thing."""
        if not self.named:
            return Miss.SILENT if self.row.right else None
        if not self.row.right:
            return Miss.NEEDLESS
        return Miss.WRONG if set(self.named).isdisjoint(self.row.right) else None


class Trial(NamedTuple):
    """A row, its request, and what the built-in ranker or the judge made of that."""

    row: Labelled
    request: Request
    ranked: Sequence[Candidate]
    verdict: Verdict | None = None

    def outcome(self, settings: Settings) -> Outcome:
        """What a turn would come to under `settings`."""
        if self.request.skip:
            return Outcome(self.row, None, ())
        decision = decide(self.request, self.ranked, self.verdict, settings)
        scored = (each for each in decision.candidates if each.score)
        first = (self.verdict and self.verdict.winner) or next(scored, None)
        return Outcome(self.row, first.name if first else None, decision.skills)


class Measures(NamedTuple):
    """How good some outcomes are.

    Attributes:
        top1: of the rows that have a skill, those where it is ranked first.
        right: of the same, those where it is among the names in the hint.
        wrong: of the same, those with a hint that lacks it.
        needless: of the other rows, those with any hint.
        names: the mean number of names in a hint; None if there was no hint.
    """

    top1: Rate
    right: Rate
    wrong: Rate
    needless: Rate
    names: float | None


def try_ranker(router: Router, rows: Iterable[Labelled]) -> Iterator[Trial]:
    """Put each of `rows` to the built-in ranker."""
    for_texts, again = tee(rows)
    ranked = router.rank(row.text for row in for_texts)
    return (Trial(row, *each) for row, each in zip(again, ranked, strict=True))


def try_judge(router: Router, rows: Iterable[Labelled]) -> tuple[list[Trial], dict[int, str]]:
    """The trials of `rows`, and by line why one has none. It stops if the judge keeps failing."""
    trials, failures, in_a_row = [], {}, 0
    for row, request, ranked, _ in try_ranker(router, rows):
        if request.skip or request.named:  # A turn would not ask the judge either.
            trials.append(Trial(row, request, ranked))
            continue
        try:
            trials.append(Trial(row, request, ranked, router.verdict(row.text)))
            in_a_row = 0
        except (DisabledError, NoJudgeError, SettingsError):
            raise
        except TypeSafeError as error:
            failures[row.line] = str(error)
            in_a_row += not isinstance(error, ContentError)
            if in_a_row == FAILURES_IN_A_ROW:
                break
    return trials, failures


def measure(outcomes: Sequence[Outcome]) -> Measures:
    """Sum up `outcomes`."""
    covered = [outcome for outcome in outcomes if outcome.row.right]
    misses = Counter(outcome.miss for outcome in outcomes)
    sizes = [len(outcome.named) for outcome in outcomes if outcome.named]
    return Measures(
        Rate(sum(outcome.first in outcome.row.right for outcome in covered), len(covered)),
        Rate(len(covered) - misses[Miss.WRONG] - misses[Miss.SILENT], len(covered)),
        Rate(misses[Miss.WRONG], len(covered)),
        Rate(misses[Miss.NEEDLESS], len(outcomes) - len(covered)),
        fmean(sizes) if sizes else None,
    )


def taught_rows(rows: Iterable[Labelled], names: Iterable[str]) -> list[Labelled]:
    """The `rows` whose prompts are among the examples for the skills in `names`, or for none."""
    golds = {None, *names}
    taught = {tuple(words(text)) for text, gold in Examples() if gold in golds}
    return [row for row in rows if tuple(words(row.text)) in taught] if taught else []
