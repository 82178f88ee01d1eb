"""The lines of a .gitignore, matched as git matches them.

pathspec judges a whole path at once, so it misses what `!*/` lets back in. Here, as in git, a
walk asks about each entry on its way down, and never enters a folder that is ignored.
"""

import os
import re
import string
from collections.abc import Callable, Sequence

from .._errors import SourceError

_TOKEN = rb"(?s)\*+|\[[!^]?+\]?+(?:\[:[a-z]*:\]|\\.|[^\]\\])*+\]|\\.|."
_MEMBER = rb"(?s)\[:([a-z]*):\]|\\?(.)(?:-\\?(.))?"
_ANY_FOLDERS = b"(?:[^/]+/)*"
_CLASSES = {
    b"alnum": string.ascii_letters + string.digits,
    b"alpha": string.ascii_letters,
    b"blank": " \t",
    b"cntrl": "".join(map(chr, [*range(32), 127])),
    b"digit": string.digits,
    b"graph": "".join(map(chr, range(33, 127))),
    b"lower": string.ascii_lowercase,
    b"print": "".join(map(chr, range(32, 127))),
    b"punct": string.punctuation,
    b"space": " \t\n\r",
    b"upper": string.ascii_uppercase,
    b"xdigit": string.hexdigits,
}


def matcher(lines: Sequence[str]) -> Callable[[str, bool], bool] | None:
    """A test of a path from the top, and whether it is a folder's. None if there are no rules.

    Raises SourceError for a line that git would pass over as malformed.
    """
    rules = [rule for line in reversed(lines) if (rule := _rule(line))]  # The last one wins.
    if not rules:
        return None
    match = re.compile(b"|".join(b"(%s)" % pattern for pattern, _ in rules), re.DOTALL).fullmatch

    def is_ignored(path: str, is_folder: bool) -> bool:
        found = match(os.fsencode(path) + b"/" * is_folder)
        return bool(found and found.lastindex and rules[found.lastindex - 1][1])

    return is_ignored


def _rule(line: str) -> tuple[bytes, bool] | None:
    """A regular expression for the line, and whether what it matches is ignored."""
    tokens = re.findall(_TOKEN, os.fsencode(line.removeprefix("./").removeprefix("!")))
    while tokens[-1:] == [b" "]:
        tokens.pop()
    if not tokens or line.startswith("#"):
        return None
    if b"\\" in tokens or b"[" in tokens:
        raise SourceError(f"the ignore pattern {line!r} can't be used: it ends too soon")
    names: list[list[bytes]] = [[]]
    for token in tokens:
        if token in (b"/", b"\\/"):
            names.append([])
        else:
            names[-1].append(token)
    only_folders = not names[-1]
    *folders, last = names[:-1] if only_folders else names
    pattern = b"" if folders else _ANY_FOLDERS
    for folder in folders[1:] if folders[:1] == [[]] else folders:
        if not _is_globstar(folder):
            pattern += _name(folder) + b"/"
        elif not pattern.endswith(_ANY_FOLDERS):
            pattern += _ANY_FOLDERS
    pattern += _ANY_FOLDERS + b"[^/]+" if _is_globstar(last) else _name(last)
    return pattern + (b"/" if only_folders else b"/?"), not line.startswith("!")


def _is_globstar(name: Sequence[bytes]) -> bool:
    return len(name) == 1 and name[0].startswith(b"**")


def _name(tokens: Sequence[bytes]) -> bytes:
    return b"(?=[^/])" + b"".join(map(_token, tokens))


def _token(token: bytes) -> bytes:
    if token.startswith(b"*"):
        return b"[^/]*"
    if token == b"?":
        return b"[^/]"
    if not token.startswith(b"["):
        return re.escape(token[-1:])
    negated = token[1:2] in b"!^"
    members: set[int] = set()
    for name, low, high in re.findall(_MEMBER, token[1 + negated : -1]):
        if low:
            members |= {low[0], *range(low[0], (high or low)[0] + 1)}
        elif name in _CLASSES:
            members |= set(_CLASSES[name].encode())
        else:
            raise SourceError(f"an ignore pattern can't be used: {name.decode()!r} is no class")
    allowed = bytes(n for n in range(256) if (n in members) != negated and n != ord("/"))
    return b"[%s]" % re.escape(allowed) if allowed else b"(?!)"
