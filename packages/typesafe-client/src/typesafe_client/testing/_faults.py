"""The ways in which the mock server can misbehave."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Fault:
    """Each field spoils the reply in one way; they combine."""

    status: int | None = None  # in the route's own error shape, unless there is a `body`
    message: str = "scripted fault"  # `{key}` stands for the key that was sent
    retry_after: float | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    spoil: Callable[[dict[str, Any]], object] | None = None  # replaces each answer
    pad: int = 0  # megabytes of spaces before the body
    delay: float = 0  # seconds before the first byte
    drip: float = 0  # seconds between the body's bytes
    drip_headers: bool = False
    truncate: bool = False  # hang up half way through the body
    drop: bool = False  # hang up without a reply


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
    "wrong-type": Fault(spoil=lambda answer: answer | {"type": "box"}),
    "wrong-value": Fault(spoil=lambda answer: answer | {answer["type"]: "0.01"}),
    "out-of-range": Fault(spoil=lambda answer: answer | {answer["type"]: -1}),
    "nan": Fault(spoil=lambda answer: answer | {answer["type"]: math.nan}),
}
