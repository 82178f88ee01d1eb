"""A source that is one text: how it is compared, and what of it the judge may see."""

import math
import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from hashlib import sha256
from itertools import takewhile
from pathlib import PurePath

from .. import _patterns
from .._definition import Source
from .._digest import digest
from .._errors import SourceError
from .._storage.state import Mark
from .base import SNAPSHOT_CHARS, Context, Excerpt

_STEP = 32  # characters between anchors
_REACH = 2 * SNAPSHOT_CHARS  # Masking shortens a text, so start with more than can be shown.
_LOOK_BEHIND = 8000  # More than any secret, so that one which a cut would split is seen whole.
_UNPRINTABLE = r"\x1b\[[0-9;?]*[A-Za-z]|[\x01-\x08\x0b-\x1f\x7f-\x9f]"

_KEY_FOLDERS = {".ssh", ".gnupg", ".aws", ".kube"}
_KEY_FILES = """
    .env* *.env *.env[!a-z]* env.bak *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx
    id_rsa* id_dsa* id_ecdsa* id_ed25519* [._]netrc .pgpass .my.cnf .npmrc .pypirc .htpasswd
    *credentials *credentials.json service?account*.json secrets.* keys.toml auth.json *.tfvars
    token.txt token.json api?key api?key.txt
"""


def holds_keys(paths: Iterable[str]) -> bool:
    return any(
        _KEY_FOLDERS.intersection(path.parts)
        or any(fnmatchcase(path.name, pattern) for pattern in _KEY_FILES.split())
        for path in (PurePath(text.lower()) for text in paths)
    )


class Document:
    """
    Args:
        stamp: whatever else must be the same for the source to count as unchanged.
        origins: the paths that the text may have come from, to tell whether it is a key file.
    """

    def __init__(
        self,
        source: Source,
        context: Context,
        text: str,
        *,
        stamp: str = "",
        modified: float | None = None,
        origins: Sequence[str] = (),
    ) -> None:
        self.modified = modified
        self._source = source
        self._text = text
        self._stamp = stamp
        self._origins = origins
        self._steady = steady = _patterns.without(source.mask, text)
        start, end = self._tail_start(steady), len(steady)
        self.mark: Mark = {"digest": digest(f"{stamp} {end} {steady[start:]}")}
        if context.gate.question:
            anchors = [anchor for _, anchor in self._anchors(start, end)]
            places = {"start": start, "end": end, "anchors": anchors}
            self.mark = {**self.mark, **places, "masked": _masked_digest(steady)}

    def changes(self, old: Mark | None) -> Sequence[str]:
        return [self._source.label]

    def excerpt(self, old: Mark | None) -> Excerpt:
        if holds_keys(self._origins):
            return Excerpt("(not sent: it may hold keys)", whole=False, fresh=math.inf)
        start = self._tail_start(self._text)
        cut = max(start, len(self._text) - _REACH)
        before, after = self._text[max(0, cut - _LOOK_BEHIND) : cut], self._text[cut:]
        if "\0" in after:  # The judge could not read it, nor could secrets be found in it.
            raise SourceError(f"{self._source.label} is not UTF-8 text: save it as UTF-8")
        # Secrets go first: a cut or a mask could leave a piece of one that matches no pattern.
        safe = _sendable(before + after)
        behind = sum(takewhile(bool, map(operator.eq, safe, _sendable(before))))
        text = _patterns.without(self._source.mask, safe[behind:])
        if old and self.mark["masked"] and old.get("masked") == self.mark["masked"]:
            return Excerpt(text, whole=False, fresh=math.inf)
        fresh = self._steady[self._same_until(old) :]
        return Excerpt(
            text, cut == start, len(_sendable(fresh)) if len(fresh) <= _REACH else math.inf
        )

    def _tail_start(self, text: str) -> int:
        return max(0, len(text) - self._source.tail) if self._source.tail else 0

    def _anchors(self, start: int, end: int) -> Iterator[tuple[int, str]]:
        """Hashes of ever longer beginnings of the text, which later show where it changed."""
        running, done = sha256(self._stamp.encode()), start
        for offset in reversed(range(end, max(start, end - SNAPSHOT_CHARS), -_STEP)):
            running.update(self._steady[done:offset].encode(errors="surrogatepass"))
            done = offset
            yield offset, running.hexdigest()[:12]

    def _same_until(self, old: Mark | None) -> int:
        same = self._tail_start(self._steady)
        if old and "anchors" in old:
            pairs = zip(self._anchors(old["start"], old["end"]), old["anchors"], strict=False)
            same = max([same, *(offset for (offset, now), then in pairs if now == then)])
        return same


def _masked_digest(text: str) -> str | None:
    """Of a text's end as it is sent, if that masks anything. An edit under a mask leaves it be."""
    from typesafe_client.kit.redact import MASK

    sent = _sendable(text[-_REACH - _LOOK_BEHIND :])[-SNAPSHOT_CHARS:]
    return digest(sent) if MASK in sent else None


def _sendable(text: str) -> str:
    from typesafe_client.kit.redact import redact

    return redact(re.sub(_UNPRINTABLE, "", text.encode(errors="replace").decode()))
