"""Every error that this package raises.

TypeSafeError
├── InputError              a state, question or file that can't be used; nothing was sent
├── SettingsError           a setting, key or URL that can't be used; nothing was sent
├── NoJudgeError            there is no one to ask; nothing was sent
│   ├── DisabledError
│   ├── NotChosenError
│   └── MissingKeyError
├── TransportError          no whole reply came
│   └── DeadlineError
├── AnswerError             a reply came, but it does not answer what was asked
└── StatusError             the server said no
    ├── AuthenticationError
    ├── CreditError
    ├── RateLimitError
    ├── ServerError
    └── ContentError        no to this request's content; the next may well pass
        ├── TooLongError
        └── FirewallError
"""


class TypeSafeError(Exception):
    """The base of them all. Its message is fit to show a user, and never holds a key."""


class InputError(TypeSafeError, ValueError):
    """A state, question or file that can't be used."""


class SettingsError(TypeSafeError, ValueError):
    """A setting, key or URL that can't be used."""


class NoJudgeError(TypeSafeError):
    """There is no one to ask."""


class DisabledError(NoJudgeError):
    """The settings say `enabled = false`."""


class NotChosenError(NoJudgeError):
    """The user has not chosen to send anything to a judge."""


class MissingKeyError(NoJudgeError):
    """The backend needs a key and has none."""


class TransportError(TypeSafeError):
    """The connection failed, dropped or timed out on every attempt."""


class DeadlineError(TransportError):
    """The call's deadline passed."""


class AnswerError(TypeSafeError):
    """The reply does not answer what was asked."""


class StatusError(TypeSafeError):
    """The server refused the request."""

    def __init__(
        self,
        message: str,
        status: int = 0,
        words: str = "",
        request_id: str | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.words = words
        self.request_id = request_id
        self.retry_after = retry_after


class AuthenticationError(StatusError):
    """The key is wrong or missing."""


class CreditError(StatusError):
    """The account has no credit."""


class RateLimitError(StatusError):
    """Too many requests."""


class ServerError(StatusError):
    """The server failed or timed out."""


class ContentError(StatusError):
    """This request's content was refused. It says nothing of the server's health."""


class TooLongError(ContentError):
    """The state and questions are more than the model reads."""


class FirewallError(ContentError):
    """A firewall in front of the server blocked the text."""
