"""The mock server, and how a test scripts it."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any, Self

from .._client import Client
from .._questions import MAX_OPTIONS
from ..kit import schemas
from ._answers import Script, wire_answer
from ._faults import FAULTS, Fault
from ._routes import (
    KEYLESS_PATHS,
    MAX_BODY_BYTES,
    PATHS,
    Refusal,
    Request,
    completion,
    decision,
    judgment,
)
from ._sockets import Listener, Outgoing

log = logging.getLogger("typesafe_client")

MOCK_KEY = "mock-key-not-a-secret"


class MockServer:
    """Serves every route on one loopback port, from `with` or `start` until `stop`.

    Unscripted, a bool is 0.5, a choice or score goes to the option that shares the most words
    with the state, and a box is the middle of the image.

    Args:
        key: the one key that it takes; None takes any, or none.
        port: by default, any free one.
        latency: seconds that each reply takes.
        rate_limit: requests allowed in any one second; the rest get a 429.
        max_options: a smaller cap, as local servers have.
        record: whether to keep `requests`.

    Attributes:
        url: its base URL.
        requests: each `Request` that has arrived.
    """

    def __init__(
        self,
        *,
        key: str | None = MOCK_KEY,
        port: int = 0,
        latency: float = 0,
        rate_limit: int | None = None,
        max_options: int = MAX_OPTIONS,
        record: bool = True,
    ) -> None:
        self.key = key
        self.latency = latency
        self.rate_limit = rate_limit
        self.max_options = max_options
        self._record = record
        self._lock = threading.Lock()
        self._recent: deque[float] = deque()
        self.reset()
        self._listener = Listener(port, self._respond)
        self.url = f"http://127.0.0.1:{self._listener.server_address[1]}"

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> Self:
        """Start to serve, in a thread."""
        self._listener.start()
        return self

    def stop(self) -> None:
        """Stop serving, and hang up on every client."""
        self._listener.stop()

    def reset(self) -> None:
        """Forget the requests, the scripted answers and the faults."""
        self.requests: list[Request] = []
        self._scripts: dict[str, Script] = {}
        self._decide: Callable[[Any, str, dict[str, Any]], Script | None] = lambda *_: None
        self._chat: Callable[[str], Mapping[str, float] | str] = _first_label
        self._faults: deque[Fault] = deque()
        self._lasting_fault = Fault()

    @property
    def env(self) -> dict[str, str]:
        """The variables that point a program at this server."""
        return {"TYPESAFE_BASE_URL": self.url, "TYPESAFE_API_KEY": self.key or MOCK_KEY}

    def client(self, backend: str = "typesafe", **options: Any) -> Client:
        """A client of this server for any `backend`, with `options` as for `Client`."""
        model = "mock-chat" if backend == "chat" else None
        defaults: dict[str, Any] = {
            "base_url": self.url,
            "api_key": self.key or MOCK_KEY,
            "model": model,
        }
        return Client(backend=backend, **defaults | options)

    def answer(self, **by_name: Script) -> None:
        """Script answers `by_name`: a probability, a label, a level, or a dict of odds or edges."""
        self._scripts |= by_name

    def answer_with(self, decide: Callable[[Any, str, dict[str, Any]], Script | None]) -> None:
        """Script the rest with `decide(state, name, question)`; None leaves one unscripted."""
        self._decide = decide

    def chat_with(self, tokens: Callable[[str], Mapping[str, float] | str]) -> None:
        """Script the chat route: `tokens(prompt)` gives probabilities by token, or bare text."""
        self._chat = tokens

    def fail(self, fault: Fault | str | int, *, times: int | None = 1) -> None:
        """Spoil the next `times` replies, or with None all, by a `fault` or its name in FAULTS."""
        fault = fault if isinstance(fault, Fault) else FAULTS[str(fault)]
        if times is None:
            self._lasting_fault = fault
        else:
            self._faults.extend([fault] * times)

    def _respond(self, request: Request) -> Outgoing:
        with self._lock:
            if self._record:
                self.requests.append(request)
            fault = self._faults.popleft() if self._faults else self._lasting_fault
            if self._over_limit():
                refusal = Refusal(429, "rate limit exceeded")
                return Outgoing(429, refusal.body(request.route), Fault(retry_after=1))
        try:
            if fault.status:
                raise Refusal(fault.status, fault.message.replace("{key}", request.key))
            return Outgoing(200, self._reply(request, fault), fault, self.latency)
        except Refusal as refusal:
            return Outgoing(refusal.status, refusal.body(request.route), fault, self.latency)

    def _over_limit(self) -> bool:
        if self.rate_limit is None:
            return False
        now = time.monotonic()
        while self._recent and self._recent[0] <= now - 1:
            self._recent.popleft()
        if len(self._recent) >= self.rate_limit:
            return True
        self._recent.append(now)
        return False

    def _reply(self, request: Request, fault: Fault) -> dict[str, Any]:
        if request.path not in PATHS:
            raise Refusal(404, "not found")
        listing = PATHS[request.path][1]
        if request.method != ("GET" if listing else "POST"):
            raise Refusal(405, "method not allowed")
        if self.key not in (None, request.key) and request.path not in KEYLESS_PATHS:
            missing = not request.key and request.route == "typesafe"
            raise Refusal(403 if missing else 401, "the key is missing or wrong")
        if len(request.body) > MAX_BODY_BYTES:
            raise Refusal(413, "the body is too large")
        if listing:
            return listing
        if request.route == "chat":
            return completion(request, self._chat)

        def answer(state: Any, name: str, question: dict[str, Any]) -> object:
            wire = self._answer(state, name, question)
            return fault.spoil(wire) if fault.spoil else wire

        if request.route == "openai":
            return decision(request, answer)
        reply = judgment(request, self.max_options, answer)
        schema = schemas.load("typesafe_client", "response")
        if not fault.spoil and (problem := schemas.problem(reply, schema)):
            # It is sent all the same: a test may script a probability of 1.5 on purpose.
            log.warning("the mock's reply is one that no real server would give: %s", problem)
        return reply

    def _answer(self, state: Any, name: str, question: dict[str, Any]) -> dict[str, Any]:
        scripted = name in self._scripts
        script = self._scripts[name] if scripted else self._decide(state, name, question)
        try:
            return wire_answer(state, question, script)
        except ValueError as error:
            raise Refusal(400, f"question {name!r}: {error}") from None


def _first_label(prompt: str) -> Mapping[str, float]:
    return {"Yes": 0.5, "No": 0.5} if prompt.endswith("Yes, No.") else {"A": 1.0}
