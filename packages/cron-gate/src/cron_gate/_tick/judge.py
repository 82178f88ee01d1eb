"""Put a gate's question to the judge that the user chose."""

from pathlib import Path
from typing import Any

from typesafe_client import (
    BACKEND_NAMES,
    AnswerError,
    Bool,
    Client,
    DeadlineError,
    NoJudgeError,
    SettingsError,
    TransportError,
    TypeSafeError,
)
from typesafe_client.kit.consent import chosen_client
from typesafe_client.kit.deadline import Deadline
from typesafe_client.kit.settings import one_of, read_settings, text

from .._decision import Decision, Reason
from .._definition import Definition
from .._storage import Home
from .snapshot import Snapshot

_SETTINGS = {"backend": one_of("auto", *BACKEND_NAMES), "base_url": text, "model": text}
_REASONS = {  # The first that fits.
    NoJudgeError: Reason.NO_JUDGE,
    SettingsError: Reason.BROKEN_SETTINGS,
    DeadlineError: Reason.DEADLINE,
    TransportError: Reason.NETWORK_ERROR,
    AnswerError: Reason.BAD_ANSWER,
    TypeSafeError: Reason.JUDGE_ERROR,
}


def judge_settings(gate: Definition, settings: Path) -> dict[str, str]:
    """The gate's own choice of judge, over that in the file of settings for all gates."""
    shared = read_settings(settings, _SETTINGS)
    if gate.backend not in (None, shared.get("backend")):
        shared = {}  # Another backend's URL must not get this one's key.
    return shared | {name: value for name in _SETTINGS if (value := getattr(gate, name))}


def client_for(gate: Definition, settings: Path, project: str | None = None) -> Client:
    """The gate's judge; `project` is as for `Home`. Raises NoJudgeError or SettingsError."""
    chosen: dict[str, Any] = judge_settings(gate, settings)
    return chosen_client("cron-gate", **chosen, project=project)


def ask(gate: Definition, snapshot: Snapshot, home: Home, deadline: Deadline) -> Decision:
    """What the judge's answer alone would decide. If it can't be shown enough, it is not asked."""
    name = gate.name
    try:
        client = client_for(gate, home.settings, home.project)
        if snapshot.problems:
            reason = Reason.UNSEEN_CHANGE if snapshot.unseen else Reason.UNREAD_SOURCE
            return Decision(name, reason, snapshot.problems[0])
        questions = {"useful": Bool(snapshot.question)}
        answer = client.judge(snapshot.state, questions, deadline=deadline.remaining)["useful"]
    except TypeSafeError as error:
        reason = next(reason for kind, reason in _REASONS.items() if isinstance(error, kind))
        return Decision(name, reason, str(deadline.error() if reason is Reason.DEADLINE else error))
    if not answer.real_probabilities:
        return Decision(name, Reason.NO_PROBABILITIES, "the model gave no real probabilities")
    reason = Reason.JUDGED_IDLE if answer.probability < gate.skip_below else Reason.JUDGED_USEFUL
    return Decision(name, reason, probability=answer.probability)
