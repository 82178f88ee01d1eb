"""Read a response as a reply, or as the typed error that it stands for."""

import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._answers import Response
from .._config.endpoint import Endpoint
from .._errors import (
    AnswerError,
    AuthenticationError,
    ContentError,
    CreditError,
    FirewallError,
    RateLimitError,
    ServerError,
    StatusError,
    TooLongError,
)
from ..kit.nested import dig

_REQUEST_ID_HEADERS = ("x-typesafe-request-id", "x-request-id", "x-vercel-id", "cf-ray")
_TOO_LONG = re.compile(r"max_tokens_exceeded|context[ _](?:length|size|window)", re.IGNORECASE)
_NO_CREDIT = re.compile(r"credit|billing|payment|insufficient_(?:quota|funds)", re.IGNORECASE)

_CURES = {
    CreditError: "add credit to the account",
    TooLongError: "shorten the state, or ask fewer or shorter questions",
    FirewallError: "this is a firewall, not the key: text like a shell command can trip it",
}


@dataclass(frozen=True)
class Reply:
    """A response that is no refusal."""

    body: dict[str, Any] = field(repr=False)
    request_id: str | None
    raw: Response


def read_response(response: Response, endpoint: Endpoint) -> Reply:
    try:
        body = json.loads(response.body)
    except (ValueError, RecursionError):
        body = None
    ids = [*map(response.headers.get, _REQUEST_ID_HEADERS), dig(body, "id")]
    request_id = next((endpoint.clean(id) for id in ids if isinstance(id, str)), None)

    status = response.status
    if status == 200:
        if not isinstance(body, dict):
            raise AnswerError(f"the reply from {endpoint.base_url} is not a JSON object")
        if not body.get("error") or body.get("answers"):
            return Reply(body, request_id, response)
        code = dig(body, "error", "code")  # OpenRouter's errors can come as a 200.
        status = code if type(code) is int else status

    page = response.body[: 1 << 16].decode(errors="replace")
    is_html = body is None and "<" in page
    words = endpoint.clean(_words(body) or (re.sub(r"<[^<>]*>", " ", page) if is_html else page))
    kind = _kind(status, words, is_html)
    message = f"{endpoint.base_url} answered {status}: {words or 'no reason given'}"
    if request_id:
        message += f" (request {request_id})"
    if cure := _cure(kind, status, endpoint):
        message += f"; {cure}"
    raise kind(message, status, words, request_id, _retry_after(response.headers))


def _kind(status: int, words: str, is_html: bool) -> type[StatusError]:
    if status == 413 or _TOO_LONG.search(words):
        return TooLongError
    if status == 403 and is_html:
        return FirewallError
    if (
        status == 402
        or (status == 403 and _NO_CREDIT.search(words))
        or "insufficient_quota" in words
    ):
        return CreditError
    if status == 422 or (status == 403 and re.search("moderation|flagged", words)):
        return ContentError
    if status in (401, 403):
        return AuthenticationError
    if status == 429:
        return RateLimitError
    return ServerError if status == 408 or status >= 500 else StatusError


def _cure(kind: type[StatusError], status: int, endpoint: Endpoint) -> str | None:
    if kind is AuthenticationError:
        if endpoint.key:
            return f"check the key from {endpoint.key.source}"
        return f"no key was sent: {endpoint.how_to_give_key}"
    if 300 <= status < 400:
        return "redirects are not followed: set the base URL to the server's own address"
    return _CURES.get(kind)


def _words(error: Any, depth: int = 0) -> str:
    """The message in any route's error body. A 422's `input`, which echoes the request, is not."""
    if depth > 4 or not isinstance(error, dict | list):
        return error if isinstance(error, str) else ""
    if isinstance(error, list):
        return "; ".join(_words(item, depth + 1) for item in error[:5])
    kind = error.get("error_type") or error.get("type")
    if isinstance(error.get("loc"), list):
        kind = ".".join(map(str, error["loc"]))
    inner = next(filter(None, map(error.get, ("detail", "message", "msg", "error"))), None)
    return ": ".join(filter(None, [_words(kind, depth + 1), _words(inner, depth + 1)]))


def _retry_after(headers: Mapping[str, str]) -> float | None:
    from email.utils import parsedate_to_datetime  # Only an error needs it.

    for header, read in (
        ("retry-after-ms", lambda value: float(value) / 1000),
        ("retry-after", float),
        ("retry-after", lambda value: parsedate_to_datetime(value).timestamp() - time.time()),
    ):
        try:
            seconds = read(headers[header])
        except (KeyError, ValueError, OverflowError):
            continue
        if not math.isnan(seconds):
            return max(0.0, float(seconds))
    return None
