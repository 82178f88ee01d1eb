"""One HTTP exchange, bounded in time and size."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import requests
import urllib3

from .. import __version__
from .._config.endpoint import Endpoint
from .._errors import AnswerError, DeadlineError, SettingsError, TransportError
from ..kit.deadline import Deadline
from .adapter import TimedAdapter

MAX_REPLY_BYTES = 8 << 20
MAX_CONNECTIONS = 256

_HEADERS = {"Accept": "application/json", "User-Agent": f"typesafe-client/{__version__}"}
_POST_HEADERS = _HEADERS | {"Content-Type": "application/json"}


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)


class Http:
    """Connections to one endpoint. Safe across threads, `fork` and pickling."""

    def __init__(self, endpoint: Endpoint, session: requests.Session | None) -> None:
        self._endpoint = endpoint
        self._callers_session = session
        self._open()

    def __reduce__(self) -> tuple[Any, ...]:
        return Http, (self._endpoint, self._callers_session)

    def exchange(self, path: str, body: bytes | None, seconds: float, *, strict: bool) -> Response:
        """Raises TransportError when no whole reply has come after `seconds`.

        `strict` makes that hold through a slow name look-up too, which no socket's timeout covers.
        """
        if self._pid != os.getpid():
            # The pooled sockets are the parent's too: a reply would go to whichever read first.
            if self._callers_session:
                self._callers_session.close()
            self._open()
        limit = Deadline(seconds)
        try:
            if strict or self._callers_session:  # A caller's adapter is no TimedAdapter.
                return limit.run(lambda: self._exchange(path, body, limit))
            return self._exchange(path, body, limit)
        except (DeadlineError, requests.Timeout, urllib3.exceptions.TimeoutError):
            why = f"no reply within {seconds:.3g} s"
        except (OSError, urllib3.exceptions.HTTPError) as error:
            why = self._endpoint.scrub(str(_root_cause(error)))[:300]
        # Raised out here, so that the original, which holds the request's headers, is not chained.
        raise TransportError(f"can't reach {self._endpoint.base_url}: {why}")

    def close(self) -> None:
        if self._callers_session is None:
            self._session.close()

    def _open(self) -> None:
        session = self._callers_session or requests.Session()
        if self._callers_session is None:
            session.mount(self._endpoint.base_url, TimedAdapter(pool_maxsize=MAX_CONNECTIONS))
        # Read once: requests would scan the environment on every call.
        self._options = session.merge_environment_settings(
            self._endpoint.base_url, dict(session.proxies), True, session.verify, session.cert
        )
        if self._endpoint.is_loopback:  # HTTP_PROXY would take the key off this machine.
            self._options["proxies"] = dict(session.proxies)
        self._prepared: dict[str, requests.PreparedRequest] = {}
        self._session, self._pid = session, os.getpid()

    def _exchange(self, path: str, body: bytes | None, limit: Deadline) -> Response:
        # Preparing is a quarter of a call's cost. A caller's session may change, but ours doesn't.
        if self._callers_session or path not in self._prepared:
            self._prepared[path] = self._prepare("POST" if body else "GET", path)
        request = self._prepared[path].copy()
        request.body = body
        request.prepare_content_length(body)
        timeout: Any = urllib3.Timeout(total=limit.seconds)
        with self._session.send(
            request, timeout=timeout, allow_redirects=False, **self._options
        ) as response:
            return self._scrubbed(response, _read(response, limit))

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

    def _scrubbed(self, response: requests.Response, body: bytes) -> Response:
        """An echoed key stops here, so that no traceback shows it even among local variables."""
        key, headers = self._endpoint.key, response.headers
        if key and key.is_distinctive:
            body = key.scrub(body.decode("latin-1")).encode("latin-1")
            headers.update(
                {name: key.scrub(headers[name]) for name in headers if "-id" in name.lower()}
            )
        return Response(response.status_code, headers, body)

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Having an `auth` at all, even one that adds nothing, keeps `.netrc` out."""
        if self._endpoint.key:
            request.headers["Authorization"] = f"Bearer {self._endpoint.key.reveal()}"
        return request


def _disarm_redirect(response: requests.Response, **_: object) -> None:
    """requests reads a redirect's whole body, however long, even when told not to follow it."""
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
