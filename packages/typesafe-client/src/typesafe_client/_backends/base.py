"""What a backend is: a wire format, with its defaults."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from .._answers import Judgment, Model
from .._errors import AnswerError
from .._questions import Question, State
from .reply import dig

if TYPE_CHECKING:
    from .._config.endpoint import Endpoint


@dataclass(frozen=True)
class Reply:
    body: dict[str, Any] = field(repr=False)
    request_id: str | None = None


class Send(Protocol):
    def __call__(self, path: str, body: Mapping[str, Any] | None = None, /) -> Reply:
        """POST `body`, or GET without one, with the key, the retries and the deadline."""


class Backend(ABC):
    name: str  # in settings and flags
    title: str  # in messages
    variable: str  # that may hold its key
    base_url: str | None = None
    model: str | None = None
    price: float | None = None  # US dollars for a million input tokens

    def __repr__(self) -> str:
        return f"<backend {self.name}>"

    @abstractmethod
    def tidy_url(self, url: str) -> str:
        """The base URL that a user meant, who may have pasted more of the path, or less."""

    @abstractmethod
    def judge(
        self, send: Send, endpoint: "Endpoint", state: State, questions: Mapping[str, Question]
    ) -> Judgment: ...

    @abstractmethod
    def models(self, send: Send) -> list[Model]: ...

    def check_key(self, send: Send) -> None:
        """Make a free request that needs the key."""
        self.models(send)


def listed_models(entries: object, name_field: str) -> list[Model]:
    if not isinstance(entries, list):
        raise AnswerError("the reply is not a list of models")
    return [
        Model(entry[name_field], str(entry.get("description") or ""))
        for entry in entries
        if isinstance(dig(entry, name_field), str)
    ]
