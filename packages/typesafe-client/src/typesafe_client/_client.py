"""The client."""

import re
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self, TypedDict, TypeVar, Unpack

from ._answers import Judgment, Model, Value
from ._backends import chat, list_models
from ._batch.workers import BatchResult, concurrency_for, judge_all
from ._cache import Cache, close_connections
from ._config.endpoint import Endpoint, choose_endpoint
from ._config.settings import Settings, load_settings
from ._errors import InputError, SettingsError
from ._http.retry import Call, Pace
from ._prepared import PreparedQuestions
from ._questions import Questions
from ._state import State, to_json
from ._usage import record
from .kit.deadline import Deadline
from .kit.keys import Key

if TYPE_CHECKING:
    import requests

    from ._http.session import Session

Frame = TypeVar("Frame")


class CallOptions(TypedDict, total=False):
    """The keyword arguments of `Client.prepare`, which every call that judges takes too."""

    model: str | None
    timeout: float | None
    attempts: int | None
    extra_headers: Mapping[str, str] | None
    extra_body: Mapping[str, Any] | None


class Client:
    """Asks a judge. One client serves many threads, and survives pickling and `fork`.

    An argument beats the settings file, which beats the environment.

    Example:
        with Client() as client:
            judgment = client.judge("You have won!", {"spam": Bool("Is it spam?")})

    Args:
        backend: "auto", or one of BACKEND_NAMES.
        api_key, base_url, model: for the backend that is used.
        max_options: the most options that the server takes in a choice, if that is under 255.
        allow_http: let the key travel over plain http to another machine.
        routes: settings for each backend, as in `{"vercel": {"model": ...}}`.
        timeout, attempts: seconds for each attempt (10), and how many to make (3).
        headers: HTTP headers to add to every request.
        cache: True for the default `Cache`, or one of your own.
        ledger: record each call's tokens and cost under this name, for `typesafe usage`.
        session: your own `requests.Session`, for its proxies, CA bundle, headers and adapters.

    Attributes:
        endpoint: where its requests go.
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
        headers: Mapping[str, str] | None = None,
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
        self._headers = _checked_headers(headers)
        self._ledger = ledger
        self._callers_session = session

    def __repr__(self) -> str:
        endpoint = self.endpoint
        return f"Client({endpoint.backend.name}, {endpoint.base_url}, {endpoint.model})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def judge(
        self,
        state: State,
        questions: Questions | type[Value],
        *,
        deadline: float | None = None,
        **options: Unpack[CallOptions],
    ) -> Judgment[Value]:
        """Answer every question about one state.

        Args:
            state: text, JSON, an Image, or a dataclass or Pydantic object. Dates, NumPy values and
                images may be anywhere inside it.
            questions: a dict of them by name, its JSON, or the path of a JSON file. Or a dataclass
                or Pydantic class, which the judgment's `value` is then an instance of.
            deadline: seconds for the whole call, retries included.
            options: those of `prepare`.
        """
        return self.prepare(questions, **options).judge(state, deadline=deadline)

    def judge_batch(
        self,
        states: Iterable[State],
        questions: Questions | type[Value],
        *,
        concurrency: int | None = None,
        rate: float | None = None,
        **options: Unpack[CallOptions],
    ) -> Generator[BatchResult[Value], None, None]:
        """Yield one result for each state, in order.

        A state that fails costs only its own result. A bad key or no credit is raised at once.

        Args:
            states: they are read only a little ahead of the results.
            questions: as for `judge`.
            concurrency: how many requests may be under way at once: by default 64, or 2 for a
                chat model on this machine.
            rate: the most requests a second. By default it is found from the server's refusals.
            options: those of `prepare`.
        """
        prepared = self.prepare(questions, **options)
        prepared.ensure_ready()
        concurrency = concurrency_for(prepared.endpoint, concurrency)
        return judge_all(prepared.judge, states, concurrency=concurrency, rate=rate)

    def judge_frame(
        self,
        frame: Frame,
        questions: Questions | type,
        *,
        column: str | Sequence[str] | None = None,
        concurrency: int | None = None,
        rate: float | None = None,
        **options: Unpack[CallOptions],
    ) -> Frame:
        """Judge each row of a data frame, and return a copy with the answers as new columns.

        Args:
            frame: a pandas or Polars one, or another that narwhals knows.
            column: the one, or several, that make a row's state. By default, all of them.
            questions, concurrency, rate, options: as for `judge_batch`.
        """
        from ._batch.frames import judge_frame  # It loads narwhals, which no other call needs.

        prepared = self.prepare(questions, **options)
        prepared.ensure_ready()
        concurrency = concurrency_for(prepared.endpoint, concurrency)
        judged: Frame = judge_frame(
            prepared.judge, prepared.questions, frame, column, concurrency=concurrency, rate=rate
        )
        return judged

    def prepare(
        self,
        questions: Questions | type[Value],
        *,
        model: str | None = None,
        timeout: float | None = None,
        attempts: int | None = None,
        extra_headers: Mapping[str, str] | None = None,
        extra_body: Mapping[str, Any] | None = None,
    ) -> PreparedQuestions[Value]:
        """Check the questions once, to ask them about many states. Needs no key, and asks no one.

        Args:
            questions: as for `judge`.
            model, timeout, attempts: in place of the client's own.
            extra_headers: HTTP headers to add to each request.
            extra_body: fields to add to each request's JSON, or to put in place of ours.
        """
        endpoint = replace(self.endpoint, model=model) if model else self.endpoint
        settings = self._settings.overridden(timeout=timeout, attempts=attempts)
        headers = self._headers | _checked_headers(extra_headers)
        fields = to_json(dict(extra_body), "extra_body") if extra_body else {}
        return PreparedQuestions(
            questions,
            endpoint,
            partial(self._start_call, endpoint, settings, headers, fields),
            cache=self._cache,
            ledger=self._ledger,
            extras=[headers, fields],
        )

    def complete(self, prompt: str, *, deadline: float | None = None) -> str:
        """The chat model's reply to `prompt`, as free text. Only the chat backend has one.

        Args:
            prompt: what the user says to it.
            deadline: seconds for the whole call, all of which one attempt may take.
        """
        if self.endpoint.backend.wire_format != "chat":
            raise InputError("only the chat backend writes text")
        call = self._plain_call(deadline)
        if deadline:
            call = replace(call, settings=call.settings._replace(timeout=deadline))
        text, usage = chat.complete(call, prompt)
        if self._ledger:
            record(self._ledger, self.endpoint.model, usage)
        return text

    def models(self, *, deadline: float | None = None) -> list[Model]:
        """The judgment models that the key may use, within `deadline` seconds."""
        return list_models(self._plain_call(deadline))

    def check(self, *, deadline: float | None = None) -> None:
        """Try the key, at no cost, within `deadline` seconds. Raises if the server refuses it."""
        self._plain_call(deadline).send(self.endpoint.backend.key_path)

    def ensure_ready(self) -> None:
        """Raise the NoJudgeError or SettingsError that a call would, asking no one."""
        self._settings.ensure_enabled()
        self.endpoint.ensure_ready()

    def close(self) -> None:
        """Close the idle connections. A caller's own session is left open."""
        if "_session" in vars(self):
            self._session.close()
        if self._cache:
            close_connections()

    @cached_property
    def _session(self) -> "Session":
        from ._http.session import Session  # requests is most of start-up: wait until it is needed.

        return Session(self.endpoint, self._callers_session)

    def _start_call(
        self,
        endpoint: Endpoint,
        settings: Settings,
        headers: Mapping[str, str],
        extra_body: Mapping[str, Any],
        deadline: Deadline | None,
        pacer: Pace | None,
    ) -> Call:
        settings.ensure_enabled()
        endpoint.ensure_ready()
        return Call(self._session, endpoint, settings, headers, deadline, pacer, extra_body)

    def _plain_call(self, seconds: float | None) -> Call:
        deadline = None if seconds is None else Deadline(seconds)
        return self._start_call(self.endpoint, self._settings, self._headers, {}, deadline, None)


def _checked_headers(headers: Mapping[str, str] | None) -> dict[str, str]:
    """Refuse what HTTP can't carry, since a library would quote the value, which may be secret."""
    for name, value in (headers or {}).items():
        is_name = isinstance(name, str) and re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII)
        if not (is_name and isinstance(value, str) and value.isascii() and value.isprintable()):
            raise InputError(f"the header {name!r:.60} needs a plain name, and one line of ASCII")
    return dict(headers or {})
