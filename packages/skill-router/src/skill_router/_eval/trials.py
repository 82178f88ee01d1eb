"""Put each prompt once to the ranker or the judge, so that any thresholds can be tried on it."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from typesafe_client import ContentError, DisabledError, NoJudgeError, SettingsError, TypeSafeError

from .._labels import Labelled
from .._request import read_request
from .._router import Router
from .measures import Outcome

FAILURES_IN_A_ROW = 3

Thresholds = Mapping[str, float]  # by setting


class Trial(NamedTuple):
    row: Labelled
    first: str | None = None
    decide: Callable[[Thresholds], str | None] = lambda thresholds: None

    def outcome(self, thresholds: Thresholds) -> Outcome:
        return Outcome(self.row, self.first, self.decide(thresholds))


def try_ranker(router: Router, rows: Iterable[Labelled]) -> list[Trial]:
    ranker = router.ranker()

    def trial(row: Labelled) -> Trial:
        request = read_request(row.text, most_chars=router.settings.suggest_chars)
        if request.skip:
            return Trial(row)
        name, score = ranker.rank(request, limit=1).candidates[0]
        if not score:
            return Trial(row)
        return Trial(row, name, lambda at: name if score >= at["confidence"] else None)

    return [trial(row) for row in rows]


def try_judge(router: Router, rows: Iterable[Labelled]) -> tuple[list[Trial], dict[int, str]]:
    """The trials, and by line why a row has none. It stops early if the judge keeps failing."""

    def trial(row: Labelled) -> Trial:
        request = read_request(row.text, most_chars=router.settings.suggest_chars)
        if request.skip:
            return Trial(row)
        verdict = router.verdict(row.text)
        first = verdict.winner or next(iter(verdict.candidates), None)
        return Trial(row, first.name if first else None, lambda at: verdict.decide(**at)[0])

    trials, failures, in_a_row = [], {}, 0
    for row in rows:
        try:
            trials.append(trial(row))
            in_a_row = 0
        except (DisabledError, NoJudgeError, SettingsError):
            raise
        except TypeSafeError as error:
            failures[row.line] = str(error)
            in_a_row += not isinstance(error, ContentError)
            if in_a_row == FAILURES_IN_A_ROW:
                break
    return trials, failures
