"""Mask keys, tokens, passwords and private keys in text that is about to leave the machine.

A secret is found by its name, by its shape or by the file that it is in. Each search looks only
a bounded way from where it starts, so the time is linear in the text.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from ..._errors import SettingsError
from ..keys import saved_keys
from ._files import in_secret_files, is_secret_file
from ._names import named_secrets
from ._shapes import Span, shaped_secrets

__all__ = ["MASK", "is_secret_file", "redact"]

MASK = "[redacted]"

_SECRET_VARIABLE = re.compile(r"(?i)(?:^|_)(?:(?:api)?key|token|secret|password|passwd)$")


def redact(text: str) -> str:
    """`text` with each secret masked, and with as many lines as it had.

    Mask before you cut: half a key may look like nothing.
    """
    searches = (_held_secrets, named_secrets, shaped_secrets, in_secret_files)
    kept, done = [], 0
    for start, end in _merged(sorted(span for search in searches for span in search(text))):
        kept += [text[done:start], re.sub(r"[^\r\n]+", MASK, text[start:end])]
        done = end
    return "".join([*kept, text[done:]])


def _held_secrets(text: str) -> Iterator[Span]:
    """The secrets that this process holds, which need have no telling name or shape."""
    held = {os.environ[name].strip() for name in os.environ if _SECRET_VARIABLE.search(name)}
    with suppress(SettingsError):
        held.update(key.reveal() for key in saved_keys().values())
    for secret in held:
        if len(secret) >= 8 and secret in text:
            yield from (match.span() for match in re.finditer(re.escape(secret), text))


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
