"""Send a request until it is answered, the attempts run out, or the deadline passes."""

import json
import logging
import random
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from .._config.endpoint import Endpoint
from .._config.settings import Settings
from .._errors import RateLimitError, ServerError, TransportError
from ..kit.deadline import Deadline
from .status import Reply, read_response

if TYPE_CHECKING:
    from .session import Session  # It loads requests, which is most of start-up.

__all__ = ["Call", "Pace", "Reply"]

log = logging.getLogger("typesafe_client")

MAX_WAIT = 5.0
# In a batch a 429 is how the pace is found, so a row has this many that cost it no attempt.
FREE_REFUSALS = 10
_JITTER = 0.25  # The most that is taken off a wait, so that clients don't all come back at once.


class Pace(Protocol):
    """What spaces out the requests of a batch."""

    def wait_turn(self) -> float:
        """Wait until the next request may go, and return that moment."""

    def refused(self, sent: float) -> None:
        """The request that went at the moment `sent` got a 429."""

    def sleep(self, seconds: float) -> None:
        """Wait before a retry, or raise if the batch is stopped meanwhile."""


@dataclass(frozen=True)
class Call:
    """What the requests of one call have in common."""

    session: "Session"
    endpoint: Endpoint
    settings: Settings
    headers: Mapping[str, str] = field(repr=False)
    deadline: Deadline | None = None
    pacer: Pace | None = None
    extra_body: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @property
    def seconds(self) -> float:
        """How long an attempt that began now could take."""
        timeout = self.settings.timeout
        return min(timeout, self.deadline.remaining) if self.deadline else timeout

    def send(
        self,
        path: str,
        body: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Reply:
        """POST `body`, or GET without one."""
        data = _encode({**body, **self.extra_body}) if body else None
        headers = {**(headers or {}), **self.headers}
        deadline, failures, free = self.deadline, 0, FREE_REFUSALS if self.pacer else 0
        while True:
            try:
                return self._attempt(path, data, headers)
            except (TransportError, RateLimitError, ServerError) as error:
                if deadline and deadline.expired:
                    raise deadline.error() from None
                if free and isinstance(error, RateLimitError):
                    free -= 1
                else:
                    failures += 1
                wait = _wait(error, failures)
                if failures >= self.settings.attempts or (deadline and wait >= deadline.remaining):
                    raise
                log.info("trying again in %.2g s: %s", wait, error)
            (self.pacer or time).sleep(wait)

    def _attempt(self, path: str, data: bytes | None, headers: Mapping[str, str]) -> Reply:
        sent = self.pacer.wait_turn() if self.pacer else time.monotonic()
        strict = self.deadline is not None
        response = self.session.exchange(path, data, headers, self.seconds, strict=strict)
        took = time.monotonic() - sent
        log.debug("%s%s: %d in %.3f s", self.endpoint.base_url, path, response.status, took)
        try:
            return read_response(response, self.endpoint)
        except RateLimitError:
            if self.pacer:
                self.pacer.refused(sent)
            raise


def _encode(body: Mapping[str, Any]) -> bytes:
    text = json.dumps(body, ensure_ascii=False)
    try:
        return text.encode()
    except UnicodeEncodeError:
        # Half an emoji, from text that was cut short, would have the whole request refused. This
        # joins the halves that belong together, and puts U+FFFD in place of the others.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


def _wait(error: Exception, failures: int) -> float:
    asked: float | None = getattr(error, "retry_after", None)
    if asked is not None:
        return min(MAX_WAIT, asked)
    return min(MAX_WAIT, 0.5 * 2.0 ** max(0, failures - 1)) * random.uniform(1 - _JITTER, 1)
