"""A requests adapter whose timeout covers the whole reply.

A socket's timeout starts afresh at every byte, so a reply that drips would never meet it. Waiting
in a second thread would solve that too, at twice the cost of a call.
"""

import http.client
import io
import socket
from functools import cache
from typing import Any

from requests.adapters import HTTPAdapter

from ..kit.deadline import Deadline


class TimedAdapter(HTTPAdapter):
    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        pool.ConnectionCls = _timed(type(pool).ConnectionCls)
        return pool


@cache
def _timed(connection: type) -> type:
    return type(connection.__name__, (connection,), {"response_class": _TimedResponse})


class _TimedResponse(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **kwargs: Any) -> None:
        super().__init__(sock, *args, **kwargs)
        self.fp = io.BufferedReader(_TimedReads(self.fp.detach(), sock))


class _TimedReads(io.RawIOBase):
    """Every read shares the timeout that the socket had when the reply was first awaited."""

    def __init__(self, raw: io.RawIOBase, sock: socket.socket) -> None:
        self._raw = raw
        self._sock = sock
        self._limit = Deadline(sock.gettimeout() or 0)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        if not (seconds := self._limit.remaining):
            raise TimeoutError
        self._sock.settimeout(seconds)
        return self._raw.readinto(buffer)

    def close(self) -> None:
        self._raw.close()
        super().close()
