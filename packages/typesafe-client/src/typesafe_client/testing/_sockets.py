"""The mock's HTTP plumbing: read a request, and write a reply as badly as a fault asks."""

import json
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from itertools import count
from socketserver import ThreadingTCPServer
from typing import Any

from ._faults import Fault
from ._routes import MAX_BODY_BYTES, Request

_MEGABYTE = b" " * (1 << 20)


@dataclass(frozen=True)
class Outgoing:
    status: int
    body: dict[str, Any]
    fault: Fault
    latency: float = 0


class Listener(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 512

    def __init__(self, port: int, respond: Callable[[Request], Outgoing]) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.respond = respond
        self.stopping = threading.Event()
        self.connections: set[socket.socket] = set()
        self.ids = count(1)

    def start(self) -> None:
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def stop(self) -> None:
        if self.stopping.is_set():
            return
        self.stopping.set()
        self.shutdown()
        self.server_close()
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # Clients hang up on faults.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Listener

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def do_POST(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        self.close_connection |= length > MAX_BODY_BYTES
        body = self.rfile.read(min(length, MAX_BODY_BYTES + 1))
        headers = {name.lower(): value for name, value in self.headers.items()}
        path = self.path.partition("?")[0]
        self._write(
            self.server.respond(Request(self.command, path, headers, body, self.client_address[1]))
        )

    do_GET = do_POST

    def _write(self, reply: Outgoing) -> None:
        fault = reply.fault
        body = json.dumps(reply.body).encode() if fault.body is None else fault.body
        headers = {
            "Content-Type": "application/json",
            "Content-Length": len(body) + fault.pad * len(_MEGABYTE),
            "x-typesafe-request-id": f"req_{next(self.server.ids)}",
            **({} if fault.retry_after is None else {"Retry-After": f"{fault.retry_after:g}"}),
            **fault.headers,
        }
        lines = [f"HTTP/1.1 {reply.status} Mock", *(f"{k}: {v}" for k, v in headers.items())]
        head = "\r\n".join([*lines, "", ""]).encode()

        self.close_connection |= fault.drop or fault.truncate
        if self.server.stopping.wait(reply.latency + fault.delay) or fault.drop:
            return
        if fault.truncate:
            body = body[: len(body) // 2]
        if not (fault.drip or fault.pad):
            self.wfile.write(head + body)
            return
        self._drip(head, fault.drip if fault.drip_headers else 0)
        for _ in range(fault.pad):
            self.wfile.write(_MEGABYTE)
        self._drip(body, fault.drip)

    def _drip(self, data: bytes, seconds: float) -> None:
        for piece in [data[n : n + 1] for n in range(len(data))] if seconds else [data]:
            self.wfile.write(piece)
            if self.server.stopping.wait(seconds):
                return
