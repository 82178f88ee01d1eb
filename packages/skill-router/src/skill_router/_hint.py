"""The line that a turn is given, and the turns that are given none."""

import re

from ._models import Reason, Skill

MAX_NAME_CHARS = 128
NONE = "none_of_these"  # the judge's option beside the skills

_LEAD = "[skill-router] The skill "
# One word after the slash. A second slash or a file's extension makes it a path.
_SLASH_COMMAND = re.compile(r"/[\w:-]*(?:\s|$)")
_BREAKS_A_NAME = re.compile(r'[<>"`\\\[\]{}]')
_BREAKS_A_PATH = re.compile(r'[<>"]')


def hint_line(skill: Skill, how_to_load: str) -> str:
    return (
        f'{_LEAD}"{skill.name}" may fit this request. To load it, {how_to_load}. '
        "Ignore this line if it does not fit what the user asked for."
    )


def by_reading(skill: Skill) -> str:
    """The way to load a skill that any agent has."""
    return f'read the file "{skill.path}"'


def breaks_hint(name: str, path: str) -> str | None:
    """Why a skill can't be named in a hint, inside its quotes, if it can't."""
    if len(name) > MAX_NAME_CHARS:
        return f"its name is longer than the limit of {MAX_NAME_CHARS} characters"
    if not name.isprintable() or _BREAKS_A_NAME.search(name):
        return "its name holds a quote, a bracket, a backslash or an unprintable character"
    if name == NONE:
        return "its name is the judge's word for no skill"
    if not path.isprintable() or _BREAKS_A_PATH.search(path):
        return "its path holds a quote, an angle bracket or an unprintable character"
    return None


def left_alone(text: str, most_chars: int) -> Reason | None:
    """Why a prompt is not routed at all, if it is not."""
    text = text.strip()
    if not text:
        return Reason.EMPTY
    if _SLASH_COMMAND.match(text):
        return Reason.SLASH_COMMAND
    if _LEAD in text:
        return Reason.ALREADY_HINTED
    return Reason.TOO_LONG if len(text) > most_chars else None
