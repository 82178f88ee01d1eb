"""Take what the person asked out of what the host sent, for the ranker and the judge alike.

turn -> wrappers -> pastes.separate -> clauses.read_clauses -> Request
"""

import re
from collections.abc import Collection

from .._hint import carries_hint
from .._models import Reason, Request
from .clauses import read_clauses
from .pastes import separate
from .wrappers import expanded_skill, without_context, without_notes

PASTE_CHARS = 2000  # of a paste that the ranker reads: half from each end

# One word after the slash. A second slash or a file's extension makes it a path.
_SLASH_COMMAND = r"/([\w:-]*)(?:\s|$)"
_FILE_TYPE = r"(?<=[\w*)-])\.([a-zA-Z][a-zA-Z0-9]{0,6})(?![\w(/@-]|\.\w)"
_NO_FILE_TYPES = {"com", "org", "net", "io", "dev", "ai", "app", "edu", "gov", "g", "e"}


def read_request(
    turn: str, names: Collection[str] = (), *, most_chars: int | None = None
) -> Request:
    """The request in a turn. Its `skip` says why it is not to be routed, if it is not.

    Args:
        turn: the prompt, as the host sent it.
        names: the roster's, so that the person can name, refuse or invoke a skill.
        most_chars: the most that the person's own words may come to.
    """
    turn = turn.replace("\r\n", "\n").lstrip("\ufeff").strip()
    if not turn:
        return Request("", skip=Reason.EMPTY)
    text = without_context(turn)
    if skill := expanded_skill(text):
        return Request("", invoked=frozenset([skill]), skip=Reason.SKILL_INVOKED)
    text = without_notes(text)
    if not text:
        return Request("", skip=Reason.HOST_MESSAGE)
    if text.startswith("/") and (command := re.match(_SLASH_COMMAND, text)):
        return Request("", invoked=frozenset([command[1]]), skip=Reason.SLASH_COMMAND)
    if carries_hint(turn if "<hook_context>" in turn else text):  # Gemini CLI wraps a hint so.
        return Request("", skip=Reason.ALREADY_HINTED)

    said, paste = separate(text)
    if most_chars and len(said) > most_chars:
        return Request("", skip=Reason.TOO_LONG)
    if not said:  # With nothing else to go by, the paste leads.
        return Request(_ends(paste), message=paste)
    request = read_clauses(said, names)
    if request.skip:
        return request
    return request._replace(
        paste=_ends(paste),
        file_types=_file_types(request.words),
        message=f"{said}\n\n{paste}" if paste else said,
    )


def _ends(paste: str) -> str:
    """What was run is at the start of a log, and what went wrong is at its end."""
    half = PASTE_CHARS // 2
    return paste if len(paste) <= PASTE_CHARS else f"{paste[:half]}\n{paste[-half:]}"


def _file_types(words: str) -> tuple[str, ...]:
    found = re.findall(_FILE_TYPE, words) if "." in words[:-1] else []
    # "done.Now" lacks a space; a type is written in one letter case.
    endings = (end.lower() for end in found if end.islower() or end.isupper())
    return tuple(ending for ending in dict.fromkeys(endings) if ending not in _NO_FILE_TYPES)
