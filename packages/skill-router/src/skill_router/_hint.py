"""The line that a turn is given."""

import re
from collections.abc import Callable, Sequence

from ._models import Skill

MAX_NAME_CHARS = 128
SUMMARY_CHARS = 100  # of each description in a short list
NONE = "none_of_these"  # the judge's option beside the skills

_LEAD = "[skill-router] "
_LAST = "Ignore this line if it does not fit what the user asked for."


def hint_line(skills: Sequence[Skill], how_to_load: Callable[[Skill], str]) -> str:
    """One line that names `skills`. `how_to_load` ends the sentence "To load it, ..."."""
    if len(skills) == 1:
        name, how = skills[0].name, how_to_load(skills[0])
        return f'{_LEAD}The skill "{name}" may fit this request. To load it, {how}. {_LAST}'
    # Hosts drop descriptions from a long list, so the model may have only these to choose by.
    entries = " ".join(
        f'"{skill.name}"{_summary(skill)}: to load it, {how_to_load(skill)}.' for skill in skills
    )
    return f"{_LEAD}These skills may fit this request. Load only those that do. {entries} {_LAST}"


def carries_hint(text: str) -> bool:
    """Whether a hint has been added to `text` already."""
    return f"{_LEAD}The skill " in text or f"{_LEAD}These skills " in text


def hinted_names(text: str) -> list[str]:
    """The names in the hints that `text` holds."""
    return re.findall(
        r'"([^"\n]+)"(?= may fit this request| \([^()\n]*\): to load|: to load)', text
    )


def by_reading(skill: Skill) -> str:
    """The way to load a skill that any agent has."""
    return f'read the file "{skill.path}"'


def breaks_hint(name: str, path: str) -> str | None:
    """Why a skill can't be named in a hint, inside its quotes, if it can't."""
    if len(name) > MAX_NAME_CHARS:
        return f"its name is longer than the limit of {MAX_NAME_CHARS} characters"
    if not name.isprintable() or re.search(r'[<>"`\\\[\]{}]', name):
        return "its name holds a quote, a bracket, a backslash or an unprintable character"
    if name == NONE:
        return "its name is the judge's word for no skill"
    if not path.isprintable() or re.search(r'[<>"]', path):
        return "its path holds a quote, an angle bracket or an unprintable character"
    return None


def _summary(skill: Skill) -> str:
    """The opening of a description, in brackets that nothing in it can close.

    Only letters, digits and mild punctuation stay: hosts read `<`, `@`, `$` and `/` as markup.
    """
    characters = (
        char if char.isalnum() or char in ",.'-+#&" or _is_accent(char) else " "
        for char in skill.description[: 4 * SUMMARY_CHARS]
    )
    text = " ".join("".join(characters).split())
    for opening in ("Use this skill ", "Use ", "This skill should be used ", "You MUST use this "):
        if text.startswith((f"{opening}when", f"{opening}before", f"{opening}for ")):
            text = text.removeprefix(opening)
    if len(text) > SUMMARY_CHARS:
        text = text[:SUMMARY_CHARS].rsplit(" ", 1)[0].rstrip(",.") + "..."
    else:
        text = text.rstrip(".")
    return f" ({text})" if text else ""


def _is_accent(char: str) -> bool:
    """Many scripts write their vowels as marks, which are not letters to `isalnum`."""
    return f"a{char}".isidentifier() and char.isprintable()
