"""The judge that the user chose, if any: whether to ask it, and what to make of its failures.

Most turns have no judge, so `rounds`, and with it the client, is imported only once there is one.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from typesafe_client import (
    ContentError,
    DeadlineError,
    DisabledError,
    InputError,
    NoJudgeError,
    NotChosenError,
    SettingsError,
    StatusError,
    TypeSafeError,
)
from typesafe_client.kit.breaker import Breaker
from typesafe_client.kit.deadline import Deadline
from typesafe_client.kit.folders import state_folder

from .._models import Candidate, Failure, Reason, Request, Skill, Verdict
from .._settings import APP, Settings

if TYPE_CHECKING:
    from typesafe_client import Client

VERDICT_SECONDS = 120

# Gives the built-in ranker's best for a request, up to a number, by a deadline.
Rank = Callable[[Request, int, Deadline], Sequence[Candidate]]

_REASONS: dict[Any, Reason] = {
    NoJudgeError: Reason.NO_JUDGE,
    SettingsError: Reason.BAD_SETTINGS,
    DeadlineError: Reason.JUDGE_TIMEOUT,
    (ContentError, InputError): Reason.JUDGE_REFUSED,
    TypeSafeError: Reason.JUDGE_FAILED,
}


class Judge:
    """Puts requests to the judge.

    Args:
        settings: the mode, the backend and the judge's thresholds.
        project: a folder whose files may have set this process's variables, if there is one.
    """

    def __init__(self, settings: Settings, project: str | None) -> None:
        self._settings = settings
        self._project = project

    def consult(
        self,
        request: Request,
        skills: Sequence[Skill],
        rank: Rank,
        previous: str | None,
        deadline: Deadline,
    ) -> Verdict | Failure | None:
        """What a turn gets from the judge. None where the user wants no judge, or needs none."""
        settings, client = self._settings, None
        if settings.mode == "local" or request.named:
            return None
        try:
            client = self._client()
            if seconds := breaker(client).open_for:
                when = f"in {seconds:.0f} s, or once `skill-router check` passes"
                return Failure(Reason.BREAKER_OPEN, f"it is asked again {when}")
            previous = previous if settings.context else None
            verdict = self._ask(client, request, skills, rank, previous, deadline, settings.gate)
        except TypeSafeError as error:
            if settings.mode == "auto" and isinstance(error, NotChosenError | DisabledError):
                return None
            breaker(client).failed(error)
            reason = next(why for kind, why in _REASONS.items() if isinstance(error, kind))
            status = error.status if isinstance(error, StatusError) else None
            return Failure(reason, str(error), status)
        breaker(client).succeeded()
        return verdict

    def verdict(self, request: Request, skills: Sequence[Skill], rank: Rank) -> Verdict:
        """Both rounds, whatever the gate and the breaker. Raises TypeSafeError."""
        if self._settings.mode in ("local", "off"):
            raise DisabledError(f"the mode is {self._settings.mode}, so nothing is sent")
        if not (request.message and skills):
            raise InputError((request.skip or Reason.NO_SKILLS).meaning)
        deadline = Deadline(VERDICT_SECONDS)
        return self._ask(self._client(), request, skills, rank, None, deadline, gate=0)

    def context_from(self, request: Request) -> str | None:
        """What to keep of a request for the next turn: nothing, unless a judge will be sent it."""
        if not self._settings.context or self._settings.mode == "local":
            return None
        try:
            self._client()
        except TypeSafeError:
            return None
        from .rounds import masked

        return masked(request.message, self._settings.suggest_chars)

    def _client(self) -> "Client":
        """Made for each turn, so that a new key, or the client's off switch, holds at once."""
        return self._settings.judge(self._project)

    def _ask(
        self,
        client: "Client",
        request: Request,
        skills: Sequence[Skill],
        rank: Rank,
        previous: str | None,
        deadline: Deadline,
        gate: float,
    ) -> Verdict:
        from .rounds import MAX_SKILLS, Rounds, masked

        settings = self._settings
        message = masked(request.message, settings.suggest_chars)
        rounds = Rounds(client, message, previous, deadline)
        in_context = request._replace(words=f"{previous or ''}\n{request.words}".strip())
        return rounds.verdict(
            [skill for skill in skills if skill.name not in request.refused],
            rank(in_context, MAX_SKILLS, Deadline(deadline.remaining * 0.2)),
            shortlist=settings.shortlist,
            excerpt=settings.excerpt,
            gate=gate,
        )


def breaker(client: "Client | None") -> Breaker:
    """The count of this judge's failures in a row, which all processes share."""
    server = client.endpoint.base_url if client else ""
    return Breaker(state_folder(APP) / "breaker.jsonl", server=server)
