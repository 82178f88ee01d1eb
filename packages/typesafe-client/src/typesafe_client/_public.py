"""The public names, which `typesafe_client` loads on first use."""

from ._answers import Answer, BoolAnswer, ChoiceAnswer, Judgment, Model, ScoreAnswer, Usage
from ._async import AsyncClient
from ._backends import BACKEND_NAMES
from ._batch.workers import BatchResult
from ._cache import Cache
from ._client import Client
from ._config.endpoint import Endpoint
from ._errors import (
    AnswerError,
    AuthenticationError,
    ContentError,
    CreditError,
    DeadlineError,
    DisabledError,
    FirewallError,
    InputError,
    MissingKeyError,
    NoJudgeError,
    NotChosenError,
    RateLimitError,
    ServerError,
    SettingsError,
    StatusError,
    TooLongError,
    TransportError,
    TypeSafeError,
)
from ._parse import Questions
from ._questions import Bool, Choice, Question, Score, State

__all__ = [
    "BACKEND_NAMES",
    "Answer",
    "AnswerError",
    "AsyncClient",
    "AuthenticationError",
    "BatchResult",
    "Bool",
    "BoolAnswer",
    "Cache",
    "Choice",
    "ChoiceAnswer",
    "Client",
    "ContentError",
    "CreditError",
    "DeadlineError",
    "DisabledError",
    "Endpoint",
    "FirewallError",
    "InputError",
    "Judgment",
    "MissingKeyError",
    "Model",
    "NoJudgeError",
    "NotChosenError",
    "Question",
    "Questions",
    "RateLimitError",
    "Score",
    "ScoreAnswer",
    "ServerError",
    "SettingsError",
    "State",
    "StatusError",
    "TooLongError",
    "TransportError",
    "TypeSafeError",
    "Usage",
]
