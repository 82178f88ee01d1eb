"""The ways in which the mock server can misbehave."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Fault:
    """A way to spoil a reply. The arguments combine.

    Args:
        status: refuse with it, in the route's own error shape unless there is a `body`.
        message: the refusal's words, in which `{key}` stands for the key that was sent.
        retry_after: seconds for the Retry-After header.
        headers, body: to send in place of the usual ones.
        spoil: a function from each answer to what is sent for it.
        pad: megabytes of spaces before the body.
        delay: seconds before the first byte.
        drip: seconds between the body's bytes, and with `drip_headers` the headers' too.
        truncate: hang up half way through the body.
        drop: hang up without a reply.
    """

    status: int | None = None
    message: str = "scripted fault"
    retry_after: float | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    spoil: Callable[[dict[str, Any]], object] | None = None
    pad: int = 0
    delay: float = 0
    drip: float = 0
    drip_headers: bool = False
    truncate: bool = False
    drop: bool = False


_PAGE = b"<!DOCTYPE html><html><title>Blocked</title><h1>You have been blocked</h1></html>"
_HTML = {"Content-Type": "text/html"}

FAULTS: Mapping[str, Fault] = {
    **{
        str(status): Fault(status=status)
        for status in (400, 401, 402, 403, 404, 408, 413, 422, 429, 500, 502, 503, 529)
    },
    "too-long": Fault(status=400, message="max_tokens_exceeded"),
    "echo-key": Fault(status=401, message="no such key: {key}"),
    "redirect": Fault(status=307, headers={"Location": "/elsewhere"}),
    "firewall": Fault(status=403, body=_PAGE, headers=_HTML),
    "html": Fault(body=_PAGE, headers=_HTML),
    "garbage": Fault(body=b"\xff\xfe\x00 not JSON"),
    "empty": Fault(body=b""),
    "deep": Fault(body=b"[" * 100_000),
    "error-in-200": Fault(body=b'{"error": {"code": 502, "message": "upstream failed"}}'),
    "truncated": Fault(truncate=True),
    "oversized": Fault(pad=1024),
    "hang": Fault(delay=3600),
    "drip": Fault(drip=0.5),
    "drip-headers": Fault(drip=0.5, drip_headers=True),
    "drop": Fault(drop=True),
    "no-answers": Fault(spoil=lambda answer: None),
    "wrong-type": Fault(spoil=lambda answer: answer | {"type": "other"}),
    "wrong-value": Fault(spoil=lambda answer: answer | {answer["type"]: "0.01"}),
    "out-of-range": Fault(spoil=lambda answer: answer | {answer["type"]: -1}),
    "nan": Fault(spoil=lambda answer: answer | {answer["type"]: math.nan}),
}
