"""Ask a judgment model yes/no, choice and score questions about one state.

Example:
    from typesafe_client import Bool, Client

    judgment = Client().judge("You have won!", {"spam": Bool("Is it spam?")})
    print(judgment["spam"].probability)
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

__all__ = [  # noqa: RUF022
    # Clients
    "Client",
    "AsyncClient",
    "PreparedQuestions",
    "Cache",
    "Endpoint",
    "BACKEND_NAMES",
    # What is asked
    "State",
    "Image",
    "Questions",
    "Question",
    "Bool",
    "Choice",
    "Score",
    "Box",
    # What comes back
    "Judgment",
    "BatchResult",
    "Answer",
    "BoolAnswer",
    "ChoiceAnswer",
    "ScoreAnswer",
    "BoxAnswer",
    "Usage",
    "Response",
    "Model",
    # Errors
    "TypeSafeError",
    "InputError",
    "SettingsError",
    "NoJudgeError",
    "DisabledError",
    "NotChosenError",
    "MissingKeyError",
    "TransportError",
    "DeadlineError",
    "AnswerError",
    "StatusError",
    "AuthenticationError",
    "CreditError",
    "RateLimitError",
    "ServerError",
    "ContentError",
    "TooLongError",
    "FirewallError",
]

if TYPE_CHECKING:
    from ._answers import (
        Answer,
        BoolAnswer,
        BoxAnswer,
        ChoiceAnswer,
        Judgment,
        Model,
        Response,
        ScoreAnswer,
        Usage,
    )
    from ._async import AsyncClient
    from ._batch.workers import BatchResult
    from ._cache import Cache
    from ._client import Client
    from ._config.backends import BACKEND_NAMES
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
    from ._prepared import PreparedQuestions
    from ._questions import Bool, Box, Choice, Question, Questions, Score
    from ._state import Image, State
else:
    # Start-up is most of the cost of a hook or a cron tick, and most need only an error class. So
    # a name is loaded when it is first used, from the first of these modules that has it.
    _MODULES = (
        "_errors",
        "_config.backends",
        "_state",
        "_questions",
        "_answers",
        "_client",
        "_async",
    )

    def __getattr__(name):
        for module in _MODULES if name in __all__ else ():
            if name in (names := vars(import_module(f".{module}", __name__))):
                return globals().setdefault(name, names[name])
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__
