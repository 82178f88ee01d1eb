"""The client: check, look in the cache, send, check, record."""

import math
from collections.abc import Generator, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Self

from . import _usage
from ._answers import Judgment, Model, Usage
from ._backends.base import Send
from ._batch.pacer import Pacer
from ._batch.workers import CONCURRENCY, BatchResult, Workers
from ._cache import Cache
from ._config.endpoint import Endpoint, choose_endpoint
from ._config.keys import Key
from ._config.settings import load_settings
from ._errors import AuthenticationError, CreditError, InputError, SettingsError, TypeSafeError
from ._parse import Questions, parse_questions
from ._questions import Choice, Question, State, check_state
from .kit.deadline import Deadline
from .kit.text import one_line

if TYPE_CHECKING:
    import requests

    from ._http.transport import Transport


class Client:
    """Asks a judge. One client serves many threads, and survives pickling and `fork`.

    An argument beats the settings file, which beats the environment.

    Args:
        backend: "auto", "typesafe", "openrouter", "vercel" or "chat".
        api_key, base_url, model, max_options, allow_http: for the backend that is used.
        routes: settings for each backend, as in `{"vercel": {"model": ...}}`.
        timeout, attempts: seconds for each attempt (10), and how many to make (3).
        cache: True for the default `Cache`, or one of your own.
        ledger: journal each call's tokens and cost under this name, for `typesafe usage`.
        session: your own, for its proxies, CA bundle, headers and adapters.
    """

    def __init__(
        self,
        *,
        backend: str | None = None,
        api_key: str | None = None,
        base_url: str | None = None,
        model: str | None = None,
        max_options: int | None = None,
        allow_http: bool | None = None,
        routes: Mapping[str, Mapping[str, object]] | None = None,
        timeout: float | None = None,
        attempts: int | None = None,
        cache: Cache | bool | None = None,
        ledger: str | None = None,
        session: "requests.Session | None" = None,
    ) -> None:
        key = Key(api_key, "the api_key argument") if api_key else None
        del api_key  # Tracebacks that show local variables would show it.
        self._settings = load_settings(
            backend=backend, routes=routes, timeout=timeout, attempts=attempts
        )
        self.endpoint: Endpoint = choose_endpoint(
            self._settings,
            key,
            base_url=base_url,
            model=model,
            max_options=max_options,
            allow_http=allow_http,
        )
        cache = self._settings.cache if cache is None else cache
        if not isinstance(cache, Cache | bool):
            raise SettingsError("cache must be True, False or a Cache, as in Cache(path)")
        self._cache = Cache() if cache is True else cache or None
        self._caller = ledger
        self._session = session

    def __repr__(self) -> str:
        return (
            f"Client({self.endpoint.backend.name}, {self.endpoint.base_url}, {self.endpoint.model})"
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def judge(
        self,
        state: State,
        questions: Questions,
        *,
        model: str | None = None,
        deadline: float | None = None,
    ) -> Judgment:
        """Answer every question about one state, within `deadline` seconds if one is given."""
        limit = None if deadline is None else Deadline(deadline)
        return self._judge(state, self._checked(questions), model, limit=limit)

    def judge_batch(
        self,
        states: Iterable[State],
        questions: Questions,
        *,
        model: str | None = None,
        concurrency: int = CONCURRENCY,
    ) -> Generator[BatchResult, None, None]:
        """Yield one result for each state, in order, reading `states` only a little ahead.

        A state that fails costs only its own result. A bad key or no credit is raised at once.
        """
        if isinstance(states, str | Mapping):
            raise InputError("states must be a list or an iterator of states, not one state")
        checked = self._checked(questions)
        self.ensure_ready()

        def work(row: tuple[int, State], pacer: Pacer) -> BatchResult:
            return self._judge_row(*row, checked, model, pacer)

        return Workers(work, concurrency).map(enumerate(states))

    def prepare(self, questions: Questions, *, model: str | None = None) -> "PreparedQuestions":
        """Check the questions once, to ask them about many states."""
        return PreparedQuestions(self, self._checked(questions), model)

    def models(self, *, deadline: float | None = None) -> list[Model]:
        """The judgment models that the key may use."""
        send = self._sender(self.endpoint, None if deadline is None else Deadline(deadline))
        return [
            Model(self._clean(model.name), self._clean(model.description))
            for model in self.endpoint.backend.models(send)
        ]

    def check(self, *, deadline: float | None = None) -> None:
        """Try the key, at no cost. Raises if the server does not take it."""
        send = self._sender(self.endpoint, None if deadline is None else Deadline(deadline))
        self.endpoint.backend.check_key(send)

    def ensure_ready(self) -> None:
        """Raise the NoJudgeError or SettingsError that a call would, asking no one."""
        self._settings.ensure_enabled()
        self.endpoint.ensure_ready()

    def close(self) -> None:
        """Close the idle connections. A caller's own session is left open."""
        if "_transport" in vars(self):
            self._transport.close()

    @cached_property
    def _transport(self) -> "Transport":
        from ._http.transport import (
            Transport,  # requests is most of start-up: wait until it is needed.
        )

        return Transport(self.endpoint, self._settings, self._session)

    def _sender(
        self, endpoint: Endpoint, limit: Deadline | None, pacer: Pacer | None = None
    ) -> Send:
        self._settings.ensure_enabled()
        endpoint.ensure_ready()
        return partial(self._transport.send, deadline=limit, pacer=pacer)

    def _checked(self, given: Questions) -> dict[str, Question]:
        questions, most = parse_questions(given), self.endpoint.max_options
        for name, question in questions.items():
            if isinstance(question, Choice) and len(question.labels) > most:
                raise InputError(
                    f"question {name!r}: more options than max_options, which is {most}"
                )
        return questions

    def _judge_row(
        self,
        index: int,
        state: State,
        questions: Mapping[str, Question],
        model: str | None,
        pacer: Pacer,
    ) -> BatchResult:
        try:
            return BatchResult(index, state, self._judge(state, questions, model, pacer=pacer))
        except (AuthenticationError, CreditError, SettingsError):
            raise  # Every row would fail alike.
        except TypeSafeError as error:
            return BatchResult(index, state, error=error)

    def _judge(
        self,
        state: State,
        questions: Mapping[str, Question],
        model: str | None,
        *,
        limit: Deadline | None = None,
        pacer: Pacer | None = None,
    ) -> Judgment:
        check_state(state)
        endpoint = replace(self.endpoint, model=model) if model else self.endpoint
        if self._cache is None:
            return self._ask(endpoint, state, questions, limit, pacer)

        held = self._cache.look_up(endpoint, state, questions, _seconds(limit) / 4)
        if missing := {name: question for name, question in questions.items() if name not in held}:
            judgment = self._ask(endpoint, state, missing, limit, pacer)
            self._cache.store(endpoint, state, judgment, _seconds(limit))
        else:
            judgment = Judgment({}, next(iter(held.values()))[1], Usage(0, 0, 0.0), {})
        answers = {name: held[name][0] if name in held else judgment[name] for name in questions}
        return replace(judgment, answers=answers, questions=questions, from_cache=frozenset(held))

    def _ask(
        self,
        endpoint: Endpoint,
        state: State,
        questions: Mapping[str, Question],
        limit: Deadline | None,
        pacer: Pacer | None,
    ) -> Judgment:
        send = self._sender(endpoint, limit, pacer)
        judgment = endpoint.backend.judge(send, endpoint, state, questions)
        usage = _usage.priced(judgment, state, endpoint.price)
        judgment = replace(judgment, model=self._clean(judgment.model), usage=usage)
        if self._caller:
            _usage.record(self._caller, judgment)
        return judgment

    def _clean(self, text: str) -> str:
        """A server's text, fit to show and to store."""
        return one_line(self.endpoint.scrub(text)[:500])


class PreparedQuestions:
    """Checked questions, bound to a judge."""

    def __init__(self, client: Client, questions: dict[str, Question], model: str | None) -> None:
        self.questions = questions
        self.endpoint = replace(client.endpoint, model=model) if model else client.endpoint
        self._client = client

    def judge(self, state: State, pacer: Pacer | None = None) -> Judgment:
        """Answer the questions about one state."""
        return self._client._judge(state, self.questions, self.endpoint.model, pacer=pacer)


def _seconds(limit: Deadline | None) -> float:
    return limit.remaining if limit else math.inf
