"""One HTTP exchange, bounded in time and size."""

import os
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.structures import CaseInsensitiveDict

from .. import __version__
from .._answers import Response
from .._config.endpoint import Endpoint
from .._errors import AnswerError, DeadlineError, SettingsError, TransportError
from ..kit.deadline import Deadline

MAX_REPLY_BYTES = 8 << 20
MAX_CONNECTIONS = 256

_HEADERS = {"Accept": "application/json", "User-Agent": f"typesafe-client/{__version__}"}
_POST_HEADERS = _HEADERS | {"Content-Type": "application/json"}


class Session:
    """The way to one endpoint, through the caller's own session if there is one.

    Safe across threads, `fork` and pickling.
    """

    def __init__(self, endpoint: Endpoint, callers: requests.Session | None) -> None:
        self._endpoint = endpoint
        self._callers = callers
        self._pid = os.getpid()
        self._answers = False
        self._session = session = callers or requests.Session()
        self._prepared: dict[str, requests.PreparedRequest] = {}
        # Read once: requests would scan the environment on every call.
        self._options = session.merge_environment_settings(
            endpoint.base_url, dict(session.proxies), True, session.verify, session.cert
        )
        if endpoint.is_loopback:  # HTTP_PROXY would take the key off this machine.
            self._options["proxies"] = dict(session.proxies)

    def __reduce__(self) -> tuple[Any, ...]:
        return Session, (self._endpoint, self._callers)

    def exchange(
        self,
        path: str,
        body: bytes | None,
        headers: Mapping[str, str],
        seconds: float,
        *,
        strict: bool,
    ) -> Response:
        """POST `body`, or GET. Raises TransportError when no whole reply has come in `seconds`.

        A socket's timeout covers neither a name look-up nor headers that come in drips. Waiting in
        a second thread does, at up to twice the cost of a call. So that is done only if `strict`,
        or if the server has yet to show that it answers.
        """
        limit = Deadline(seconds)
        exchange = partial(self._exchange, path, body, headers, limit)
        try:
            response = exchange() if self._answers and not strict else limit.run(exchange)
            self._answers = True
            return response
        except (DeadlineError, requests.Timeout, urllib3.exceptions.TimeoutError):
            why = f"no reply within {seconds:.3g} s"
        except (OSError, urllib3.exceptions.HTTPError) as error:
            why = self._endpoint.clean(str(_root_cause(error)))
        self._answers = False
        # Raised out here, so that the original, which holds the request's headers, is not chained.
        raise TransportError(f"can't reach {self._endpoint.base_url}: {why}")

    def close(self) -> None:
        if not self._callers:
            _connections(self._endpoint.base_url, os.getpid()).close()

    def _request(
        self, path: str, body: bytes | None, headers: Mapping[str, str]
    ) -> requests.PreparedRequest:
        # Preparing is a quarter of a call's cost. A caller's session may change, but ours doesn't.
        if self._callers or path not in self._prepared:
            self._prepared[path] = self._prepare("POST" if body else "GET", path)
        request = self._prepared[path].copy()
        request.headers.update(headers)
        request.body = body
        request.prepare_content_length(body)
        return self._authorize(request)  # Again, in case `headers` has replaced the key.

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Having an `auth` at all, even one that adds nothing, keeps `.netrc` out."""
        if self._endpoint.key:
            request.headers["Authorization"] = f"Bearer {self._endpoint.key.reveal()}"
        return request

    def _prepare(self, method: str, path: str) -> requests.PreparedRequest:
        request = requests.Request(
            method,
            self._endpoint.base_url + path,
            headers=_POST_HEADERS if method == "POST" else _HEADERS,
            auth=self._authorize if self._endpoint.key else self._session.auth or self._authorize,
        )
        try:
            prepared = self._session.prepare_request(request)
        except requests.exceptions.InvalidURL:
            raise SettingsError(f"{self._endpoint.base_url} is not a usable URL") from None
        prepared.hooks["response"] = [*prepared.hooks["response"], _disarm_redirect]
        return prepared

    def _exchange(
        self, path: str, body: bytes | None, headers: Mapping[str, str], limit: Deadline
    ) -> Response:
        request = self._request(path, body, headers)
        options: dict[str, Any] = {**self._options, "timeout": urllib3.Timeout(total=limit.seconds)}
        if not self._callers:
            # Straight to the adapter: a session would only add cookies and redirects.
            sent = _connections(self._endpoint.base_url, os.getpid()).send(request, **options)
        else:
            if self._pid != os.getpid():
                self._pid = os.getpid()
                self._callers.close()
            sent = self._callers.send(request, allow_redirects=False, **options)
        with sent as response:
            return self._scrubbed(response, _read(response, limit))

    def _scrubbed(self, response: requests.Response, body: bytes) -> Response:
        """An echoed key stops here, so that no traceback shows it even among local variables."""
        key, headers = self._endpoint.key, response.headers
        if key and key.is_distinctive:
            body = key.scrub(body.decode("latin-1")).encode("latin-1")
            headers = CaseInsensitiveDict({name: key.scrub(text) for name, text in headers.items()})
        return Response(response.status_code, headers, body)


@lru_cache(16)
def _connections(base_url: str, pid: int) -> HTTPAdapter:
    """A process's clients share them, so that a new client needs no new TLS handshake.

    A forked child must not: a reply would go to whichever of the two read it first.
    """
    return HTTPAdapter(pool_maxsize=MAX_CONNECTIONS)


def _disarm_redirect(response: requests.Response, **_: object) -> None:
    """A session reads a redirect's whole body, however long, even when told not to follow it."""
    response.headers.pop("Location", None)


def _read(response: requests.Response, limit: Deadline) -> bytes:
    body = bytearray()
    while chunk := response.raw.read1(1 << 16, decode_content=True):
        body += chunk
        if len(body) > MAX_REPLY_BYTES:
            raise AnswerError(f"the reply is larger than the limit of {MAX_REPLY_BYTES:,} bytes")
        if limit.expired:
            raise limit.error()
    return bytes(body)


def _root_cause(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error
