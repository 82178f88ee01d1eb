"""Send a request until it is answered, the attempts run out, or the deadline passes."""

import json
import logging
import math
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .._backends.base import Reply
from .._batch.pacer import Pacer
from .._config.endpoint import Endpoint
from .._config.settings import Settings
from .._errors import RateLimitError, ServerError, TransportError
from ..kit.deadline import Deadline
from .session import Http
from .status import read_response

if TYPE_CHECKING:
    import requests

log = logging.getLogger("typesafe_client")

MAX_WAIT = 5.0
# In a batch a 429 is how the pace is found, so a row has this many that cost it no attempt.
FREE_REFUSALS = 10


class Transport:
    def __init__(
        self, endpoint: Endpoint, settings: Settings, session: "requests.Session | None"
    ) -> None:
        self._endpoint = endpoint
        self._settings = settings
        self._http = Http(endpoint, session)

    def send(
        self,
        path: str,
        body: Mapping[str, Any] | None = None,
        /,
        *,
        deadline: Deadline | None = None,
        pacer: Pacer | None = None,
    ) -> Reply:
        # For a lone surrogate, `backslashreplace` writes exactly JSON's escape.
        data = (
            json.dumps(body, ensure_ascii=False).encode(errors="backslashreplace") if body else None
        )
        failures, free = 0, FREE_REFUSALS if pacer else 0
        while True:
            try:
                return self._attempt(path, data, deadline, pacer)
            except (TransportError, RateLimitError, ServerError) as error:
                if deadline and deadline.expired:
                    raise deadline.error() from None
                if free and isinstance(error, RateLimitError):
                    free -= 1
                else:
                    failures += 1
                wait = _wait(error, failures)
                if failures >= self._settings.attempts or (deadline and wait >= deadline.remaining):
                    raise
                log.info("trying again in %.2g s: %s", wait, error)
            (pacer or time).sleep(wait)

    def close(self) -> None:
        self._http.close()

    def _attempt(
        self, path: str, data: bytes | None, deadline: Deadline | None, pacer: Pacer | None
    ) -> Reply:
        sent = pacer.wait_turn() if pacer else time.monotonic()
        seconds = min(self._settings.timeout, deadline.remaining if deadline else math.inf)
        response = self._http.exchange(path, data, seconds, strict=deadline is not None)
        log.debug(
            "%s%s: %d in %.3f s",
            self._endpoint.base_url,
            path,
            response.status,
            time.monotonic() - sent,
        )
        try:
            return read_response(response, self._endpoint)
        except RateLimitError:
            if pacer:
                pacer.refused(sent)
            raise


def _wait(error: Exception, failures: int) -> float:
    asked: float | None = getattr(error, "retry_after", None)
    return min(MAX_WAIT, 0.5 * 2.0 ** max(0, failures - 1) if asked is None else asked)
