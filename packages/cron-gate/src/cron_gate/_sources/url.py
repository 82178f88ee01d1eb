"""`url`: a page served by this machine. http.client knows no proxy and follows no redirect."""

import gzip
import http.client
import io
import ipaddress
import string
import zlib
from contextlib import closing, suppress
from typing import Any
from urllib.parse import SplitResult, quote, urljoin, urlsplit

from typesafe_client.kit.deadline import Deadline

from .._definition import Source
from .._errors import SourceError
from .base import MAX_BYTES, Context, as_text
from .document import Document

MAX_REDIRECTS = 5

_TOO_LARGE = f"the page is larger than the limit of {MAX_BYTES:,} bytes"
_CONNECTIONS = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}


def prepare(entry: dict[str, Any]) -> list[str]:
    _on_loopback(entry["url"])
    return []


def read(source: Source, context: Context) -> Document:
    url = source.target
    for _ in range(MAX_REDIRECTS + 1):
        parts = _on_loopback(url)
        path = quote(f"{parts.path or '/'}?{parts.query}".removesuffix("?"), string.punctuation)
        try:
            connect = _CONNECTIONS[parts.scheme]
            with closing(connect(parts.netloc, timeout=context.limit.remaining)) as connection:
                connection.request("GET", path)
                response = connection.getresponse()
                if response.status // 100 != 3 or "Location" not in response.headers:
                    text = as_text(_body(response, context.limit))
                    return Document(source, context, text, origins=[parts.path])
                url = urljoin(url, response.headers["Location"])
        except (http.client.HTTPException, ValueError) as error:
            raise SourceError(f"the reply is not valid HTTP ({type(error).__name__})") from None
    raise SourceError(f"it redirects more than {MAX_REDIRECTS} times")


def _on_loopback(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        host = parts.hostname if parts.scheme in _CONNECTIONS and parts.port != 0 else None
    except ValueError:
        host = None
    if not host:
        raise SourceError("a url must look like http://127.0.0.1:8080/status")
    local = host == "localhost"
    with suppress(ValueError):
        local = ipaddress.ip_address(host).is_loopback
    if not local:
        raise SourceError(f"{host} is refused: a url must be on localhost, 127.0.0.1 or [::1]")
    if "@" in parts.netloc:
        raise SourceError("a url can't hold a user or a password")
    return parts


def _body(response: http.client.HTTPResponse, limit: Deadline) -> bytes:
    if response.status // 100 != 2:
        raise SourceError(f"it answered with status {response.status}")
    body = bytearray()
    while chunk := response.read1(1 << 16):
        body += chunk
        if len(body) > MAX_BYTES:
            raise SourceError(_TOO_LARGE)
        if limit.expired:
            raise SourceError(f"no whole page within {limit.seconds:.3g} s")
    if response.length:
        raise SourceError("the page was cut short")
    is_gzip = "gzip" in response.headers.get("Content-Encoding", "").lower()
    return _unzipped(body) if is_gzip else bytes(body)


def _unzipped(body: bytearray) -> bytes:
    try:
        page = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise SourceError("the page is not valid gzip") from None
    if len(page) > MAX_BYTES:
        raise SourceError(_TOO_LARGE)
    return page
