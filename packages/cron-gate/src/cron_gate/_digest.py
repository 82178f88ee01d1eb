"""The hash that stands for content wherever it is stored."""

import hashlib
import json


def digest(content: str | bytes) -> str:
    """Twenty hexadecimal digits of SHA-256."""
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:20]


def digest_of(value: object) -> str:
    """The digest of a JSON value. The order of its keys makes no difference."""
    return digest(json.dumps(value, sort_keys=True, default=repr))
