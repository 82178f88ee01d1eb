"""Find the skills that a person mentions by name, and whether they want each or not.

The patterns here are for `plain_words`: lower case, no apostrophes, a space after every word.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

# The skills by each form of their names, such as "pdf tools".
Spoken = Mapping[str, list[str]]

# What may follow a negation without making it a refusal: "don't forget", "not sure".
HARMLESS = (
    "(?:forget|hesitate|know|understand|see|seen|get|remember|have|had|seem|sure|idea|clue|let"
    "|work|works|working|found|matter|only|mind|problem|worries|rush|too much)"
)

_SEPARATORS = str.maketrans("-_:/.", "     ")
_NEGATED = (
    # These reach over a few words: "I don't think we need pdf-tools".
    r"(?<!why )\b(?:not|no|never|nor|neither|dont|cant|cannot|didnt|shouldnt|mustnt|wont|without"
    r"|except|besides|instead of|rather than|other than|anything but|refrain"
    rf"|nicht|keine?|ohne|pas|sans|sin|senza|non|não) (?!{HARMLESS} |open )(?:\w+ ){{0,6}}$"
    # These don't: "drop the last page with pdf-tools".
    r"|\b(?:avoid|skip|stop|ignore|forget|disable|exclude|drop|leave|hold|away|clear)(?:p?ing)? "
    r"(?:(?:using|about|from|of|off|on|out|the|skill) )*$"
)
_REFUSED_AFTER = (
    r"(?:skill )?(?:(?:is|are|was|would be) (?:not|no|the wrong|wrong|overkill|unnecessary|off"
    r"|useless|irrelevant|pointless)"
    r"|isnt|not|out of (?:it|this)|(?:should|must|need) ?(?:not|nt)|wont (?:help|do)"
    r"|(?:doesnt|does not) (?:apply|fit|help)) (?!working|loading|found)"
)
# A whole clause that refuses the skill in the one before.
_IT_REFUSED = (
    r"(?:(?:so|and|but|please) )*(?:no thanks|nope|leave it out|(?:skip|avoid|ignore) it"
    r"|(?:dont|do not|never) (?:use|load) (?:it|that)) "
)
_USED = r"\b(?:use|using|load|invoke|activate|without|skip|instead of) (?:your )?$"
# With a subject, as in "customers use slack", it is no instruction.
_DESCRIBED = (
    r"\b(?:we|i|they|people|how to|(?!lets |pls |yes |thanks |worries )\w+s) "
    r"(?:use|load|run) (?:\w+ )?$"
)
_ASKED = (
    r"\b(?:use|using|load|invoke|activate|run|try|apply|follow|call) "
    r"(?:(?:the|my|our|your|skill) )*$"
)
_ASKED_AS_SKILL = r"\b(?:with|via|per) (?:(?:the|my|our|your) )?$"
_DOLLAR_NAME = r"(?<![\w$\\])\$([a-z][\w:-]*\w)"
_BEFORE_A_DOLLAR = r"(?i)(?:^\W*|\[|[.,;\n]\s*|\b(?:use|using|with|run|via|then) )$"
_ENDS_A_NAME = r"$|(?:to|for|on|or|here|now|please|first|before|instead|again|with) "


class Wish(Enum):
    """What the person wants done with a skill."""

    ASKED_FOR = auto()
    REFUSED = auto()


class _Mention(NamedTuple):
    name: str
    before: str  # the clause's plain words before it
    after: str
    is_marked: bool  # as a skill, and no ordinary word: "pdf-tools", "/deploy", "the pdf skill"


def plain_words(text: str) -> str:
    """The words of `text` in lower case, each with a space after it."""
    return "".join(f"{word} " for word in re.findall(r"[^\W_]+", text.lower().replace("'", "")))


def spoken_names(plain: str, names: Collection[str]) -> Spoken:
    """The skills whose names are among the `plain` words, with a plugin's prefix or without."""
    spoken: dict[str, list[str]] = {}
    # In one go, which is many times as quick for a large roster. No name holds a line break.
    shorts = "\n".join([name.rpartition(":")[2] for name in names]).lower().translate(_SEPARATORS)
    for name, short in zip(names, shorts.split("\n"), strict=False):
        if short in plain and f" {short} " in f" {plain}":
            for form in {short, name.lower().translate(_SEPARATORS)}:
                spoken.setdefault(form, []).append(name)
    return spoken


def invoked_skills(said: str, spoken: Spoken) -> frozenset[str]:
    """The skills chosen with `$name`. "Why is $commit empty?" is about a variable."""
    invoked: set[str] = set()
    for found in re.finditer(_DOLLAR_NAME, said) if "$" in said else ():
        word, before = found[1], said[max(0, found.start() - 20) : found.start()]
        is_marked = "-" in word or ":" in word
        if is_marked or re.search(_BEFORE_A_DOLLAR, before):
            # At the very start, it may be a skill that only the person can invoke.
            off_the_roster = [word] if is_marked and not before else []
            invoked.update(spoken.get(word.translate(_SEPARATORS), off_the_roster))
    return frozenset(invoked)


def wishes(clauses: Iterable[str], spoken: Spoken) -> dict[str, Wish]:
    """What is wanted of each skill that the clauses ask for or refuse. The last word holds."""
    found: dict[str, Wish] = {}
    last: _Mention | None = None
    for clause in clauses:
        plain = plain_words(clause)
        if last and last.is_marked and re.match(_IT_REFUSED, plain):
            found[last.name] = Wish.REFUSED
        mentions = [*_mentions(clause, plain, spoken)]
        for mention in mentions:
            # In "use a, b or c", the later names share the first one's wish.
            goes_on = re.search(r"(?:^(?:and )?|\bn?or )(?:the )?$", mention.before)
            shared = None
            if last and goes_on and _ends_there(mention) and (last in mentions or not last.after):
                shared = found.get(last.name)
            if wish := _wish(mention) or shared:
                found[mention.name] = wish
            last = mention
        if plain and not mentions:
            last = None
    return found


def without(text: str, refused: Collection[str], spoken: Spoken) -> str:
    """`text` less the names of `refused` skills, which would draw their neighbours."""
    for form, names in spoken.items():
        if any(name in refused for name in names):
            text = re.sub(_written(form), "", text)
    return text


def _mentions(clause: str, plain: str, spoken: Spoken) -> Iterator[_Mention]:
    forms = (form for form in spoken if f" {form} " in f" {plain}")
    # A form is not found where it is only part of a path, or of a longer name.
    places = [(found, form) for form in forms if (found := re.search(_written(form), clause))]
    for found, form in sorted(places, key=lambda place: place[0].start()):
        before = plain_words(clause[: found.start()][-200:])
        after = plain_words(clause[found.end() :][:200])
        is_marked = (
            bool(re.search(r"^[/`]|[-_:]", found[0]))
            or after.startswith("skill ")
            or before.endswith("skill ")
        )
        for name in spoken[form]:
            yield _Mention(name, before, after, is_marked)


def _written(form: str) -> str:
    """The pattern of a name as people write it, where it stands alone."""
    name = r"[-_:/. ]".join(map(re.escape, form.split(" ")))
    return rf"(?ia)(?<![\w/.:@-])[/`]?{name}(?![\w/-]|[.:]\w)"


def _wish(mention: _Mention) -> Wish | None:
    before, after = mention.before, mention.after
    if not before and after in ("please ", "skill please "):
        return Wish.ASKED_FOR
    # An ordinary word, such as "pdf", is the skill only where it is what would be used.
    if not (mention.is_marked or (re.search(_USED, before) and _ends_there(mention))):
        return None
    if re.search(_NEGATED, before) or re.match(_REFUSED_AFTER, after):
        return Wish.REFUSED
    if after.startswith("skill ") and re.search(_ASKED_AS_SKILL, before):
        return Wish.ASKED_FOR
    is_asked = re.search(_ASKED, before) and not re.search(_DESCRIBED, before)
    return Wish.ASKED_FOR if is_asked else None


def _ends_there(mention: _Mention) -> bool:
    """Whether no more of a phrase follows, as "params" does in "use search params"."""
    return bool(re.match(_ENDS_A_NAME, mention.after.removeprefix("skill ")))
