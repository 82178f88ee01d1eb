"""Ask a chat server for a completion, with the parameters that it turns out to take.

Reasoning models refuse `max_tokens`, some models refuse a temperature, and some servers cap
`top_logprobs`. What a refusal teaches is kept in a file, since a hook is a new process every time.
"""

import hashlib
import json
import re
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from .._config.endpoint import Endpoint
from .._errors import StatusError, TooLongError
from .._http.retry import Call, Reply
from ..kit.files import write_whole
from ..kit.folders import cache_folder

VERSION = 1
_KEPT_SECONDS = 24 * 3600  # An upgraded server may take more.
_LABEL_TOKENS = 3  # Room for a space or `**` before the label.
_REASONING_TOKENS = 2048
_COMMON_CAP = 5
_NUMBER = re.compile(r"(?<![\w.-])\d{1,2}(?![\w-]|\.\d)")


class ChatServer:
    """One model at one server. `path` is the file for what is learned."""

    def __init__(self, path: Path, top_logprobs: int) -> None:
        self._path = path
        self._top_logprobs = top_logprobs
        self._first_request = threading.Lock()
        self._tried = threading.Event()
        saved = self._load()
        self._is_saved = saved is not None
        if saved is not None:
            self._tried.set()
        self._parameters: dict[str, Any] = saved or {
            "temperature": 0,
            "max_tokens": _LABEL_TOKENS,
            "logprobs": True,
            "top_logprobs": top_logprobs,
        }

    @property
    def most_labels(self) -> int:
        """How many labels one completion can give probabilities for."""
        return int(self._parameters.get("top_logprobs", self._top_logprobs))

    def complete(self, call: Call, messages: object) -> Reply:
        # The first request goes alone, so that the others don't meet the same refusals.
        if not self._first_request.acquire(blocking=False):
            self._tried.wait(call.seconds)
        try:
            return self._complete(call, {"model": call.endpoint.model, "messages": messages})
        finally:
            self._tried.set()

    def _complete(self, call: Call, body: dict[str, Any]) -> Reply:
        parameters = known = self._parameters
        while True:
            try:
                reply = call.send(call.endpoint.backend.judge_path, body | parameters)
                break
            except StatusError as error:
                if (milder := _milder(parameters, error)) is None:
                    raise
                parameters = milder
        # A refusal teaches nothing until a request without that parameter has passed.
        if parameters is not known or not self._is_saved:
            self._parameters = parameters
            self._save()
        return reply

    def _load(self) -> dict[str, Any] | None:
        with suppress(OSError, ValueError, LookupError, TypeError):
            saved = json.loads(self._path.read_bytes())
            if saved["version"] == VERSION and 0 <= time.time() - saved["time"] < _KEPT_SECONDS:
                return dict(saved["parameters"])
        return None

    def _save(self) -> None:
        self._is_saved = True
        record = {"version": VERSION, "time": time.time(), "parameters": self._parameters}
        with suppress(OSError):
            write_whole(self._path, json.dumps(record).encode(), durable=False)


_servers: dict[Path, ChatServer] = {}


def server_at(endpoint: Endpoint) -> ChatServer:
    """The one that every client in this process shares."""
    about = json.dumps([endpoint.base_url, endpoint.model, endpoint.top_logprobs])
    name = hashlib.sha256(about.encode()).hexdigest()[:32]
    path = cache_folder("typesafe-client") / "chat" / f"{name}.json"
    return _servers.get(path) or _servers.setdefault(path, ChatServer(path, endpoint.top_logprobs))


def _milder(parameters: dict[str, Any], error: StatusError) -> dict[str, Any] | None:
    """`parameters` less what `error` complains of, or None if it is about something else."""
    if error.status not in (400, 403, 422) or isinstance(error, TooLongError):
        return None
    words = error.words.lower()

    def without(*names: str) -> dict[str, Any]:
        return {name: value for name, value in parameters.items() if name not in names}

    if "max_tokens" in words and "max_tokens" in parameters:
        return without("max_tokens") | {"max_completion_tokens": _REASONING_TOKENS}
    for name in ("max_completion_tokens", "temperature"):
        if name in words and name in parameters:
            return without(name)
    if "logprob" in words and (asked := parameters.get("top_logprobs")):
        caps = [int(number) for number in _NUMBER.findall(words) if 2 <= int(number) < asked]
        if caps or ("top_logprobs" in words and asked > _COMMON_CAP):
            return parameters | {"top_logprobs": max(caps, default=_COMMON_CAP)}
        return without("logprobs", "top_logprobs")
    return None
