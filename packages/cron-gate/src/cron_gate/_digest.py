"""The one hash that stands for content wherever it is stored."""

import hashlib


def digest(content: str | bytes) -> str:
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:20]
