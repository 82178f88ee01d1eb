"""Read a person's words a clause at a time: what they refuse, and the skills that they mention.

"Don't deploy yet" is an instruction, and is cut. "The PDF won't open" and "I don't know how to
deploy" describe a problem, and stay. The patterns are compiled only for words that hold a cue.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from .._models import Reason, Request

_WORD = re.compile(r"[^\W_]+")
_SEPARATORS = str.maketrans("-_:/.", "     ")
_NEGATION_WORDS = """
    not no never nor neither nothing dont didnt shouldnt wont without except besides instead rather
    other avoid avoiding skip skipping stop ignore forget refrain disable exclude drop hold leave
    nicht kein keine ohne pas sans sin senza non não"""
_NEGATIONS = frozenset(_NEGATION_WORDS.split())
_CLAUSE_END = r"""(?xi) (
      [.!?;:,]+ (?: \s+ | $ ) | [\n()。，；—] | \s[-–]+\s
    | \s (?= (?: (?<!anything\s) but | then | so | because | just | only | until | unless | when
               | while | and\s (?: do\snot | don'?t | use ) ) \s )
    )"""

# An instruction not to do something, which runs to the end of its clause. These open the clause.
_REFUSAL_FIRST = (
    r"(?:do not|don'?t|never)(?! (?:$harmless|you|they|we)\b)",
    r"let'?s (?:not|skip|hold off)|skip|hold off|refrain from|forget about",
    r"stop \w+ing(?!.* and )|leave(?: [\w-]+){1,5} (?:alone|out|for later)|without doing",
    r"(?:you|we) (?:(?:should|must|need)(?:n'?t| not| never)|(?:do not|don'?t) have to)",
    r"(?:we|i)(?:'?re| are|'?m| am) not (?:going to|ready to|asking|looking|\w+ing(?=.* yet))",
    r"not (?:a|an|the|as|in|with|to|via)",
    r"(?:no|not)(?=(?: (?!$harmless\b)[\w-]+){1,2}(?: yet| please| today| needed| for \w+)*\W*$)",
)
# These may stand anywhere in it.
_REFUSAL_ANYWHERE = (
    r"(?:do not|don'?t|no longer) (?:really )?(?:want|need)(?! to lose)",
    r"please (?:do not|don'?t)(?! $harmless\b)",
    r"(?<!\bi )(?:do not|don'?t) use|(?:without|avoid|stop) using",
    r"instead of(?! (?!using)\w+ing)|decided against",
    r"no need|rather (?:than|not|you not|you didn'?t)|under no circumstances",
)
_OPENERS = "but|and|so|then|just|also|now|ok|okay|oh|no|actually|wait|please|pls|definitely|for now"
# What may follow a negation without making it a refusal.
_HARMLESS = (
    "(?:forget|hesitate|know|understand|see|get|remember|have|seem|sure|idea|clue|work|works"
    "|let|working|open|found|matter|only|mind)"
)
_REFUSAL = (
    rf"(?i)(?:^\W*(?:(?:{_OPENERS}) +)*(?:{'|'.join(_REFUSAL_FIRST)})"
    rf"|\b(?:{'|'.join(_REFUSAL_ANYWHERE)}))\b"
).replace("$harmless", _HARMLESS)
# After "don't use X", what X was to be used for is still the task.
_PURPOSE = r"(?i)\bus(?:e|ing) .*?(?= (?:to|for|on) )"

# What stands before or after a skill's name, with the words in lower case and a space after each.
_ASKS_BEFORE = r"(?<!\bwe )(?<!\bi )(?<!they )(?<!how to )\b(?:use|using|load|invoke|activate) $"
_MAY_ASK_BEFORE = (
    r"\b(?:use|using|load|invoke|activate|run|try|apply|follow|call|with|via|per) "
    r"(?:(?:the|my|our|your) )?$"
)
_ENDS_A_NAME = r"$|(?:to|for|on|and|here|now|please|first|before|instead|again|with) "
_REFUSES_AFTER = (
    r"(?:skill )?(?:(?:is|are|was|would be) (?:not|no|the wrong|wrong|overkill|unnecessary|off)"
    r"|isnt|not|(?:should|must|need) ?(?:not|nt)|wont (?:help|do)|doesnt (?:apply|fit|help)"
    r"|does not (?:apply|fit|help)) (?!working|loading|found)"
)
_NO_SKILL_AT_ALL = (
    r"\b(?:no|without(?: using)?|(?:not|dont|never) (?:use|load)) (?:any |a )?skills? $"
)
_DOLLAR_NAME = r"(?<![\w$\\])\$([a-z][\w:-]*\w)"


class _Mention(NamedTuple):
    name: str
    before: str  # the clause's words before it
    after: str
    is_marked: bool  # as a skill and no ordinary word: "pdf-tools", "/deploy", "the pdf skill"


def read_clauses(said: str, names: Collection[str]) -> Request:
    """The words less their refusals, and the skills that are named, refused or invoked."""
    said = said.replace("’", "'")
    plain = _plain(said)
    spoken = _spoken_names(plain, names)
    if "$" in said and (invoked := _invoked(said, spoken)):
        return Request("", invoked=invoked, skip=Reason.SKILL_INVOKED)
    may_refuse = not _NEGATIONS.isdisjoint(plain.split())
    if not (may_refuse or spoken):
        return Request(said)

    kept: list[str] = []
    named: list[str] = []
    refused: set[str] = set()
    for clause in re.split(_CLAUSE_END, said):
        mentions = list(_mentions(clause, spoken))
        refusals = {mention.name for mention in mentions if _is_refused(mention)}
        if may_refuse and re.search(
            _NO_SKILL_AT_ALL, re.sub(r"(?<=skill)s? .*", " ", _plain(clause))
        ):
            refusals.update(names)
        refused |= refusals
        rest = _without_refusal(clause) if may_refuse else clause
        if any(map(_is_asked_for, mentions)):  # "use a-b and c-d" asks for both.
            named += [each.name for each in mentions if each.is_marked or _is_asked_for(each)]
        kept.append(_without_names(rest, refusals, spoken))
    words = "".join(kept).strip()
    wanted = tuple(name for name in dict.fromkeys(named) if name not in refused)
    is_all_refusal = bool(plain) and not wanted and not _WORD.search(words)
    skip = Reason.RULED_OUT if is_all_refusal else None
    return Request(words, named=wanted, refused=frozenset(refused), skip=skip)


def _plain(text: str) -> str:
    """The words in lower case, each with a space after it."""
    return "".join(f"{word} " for word in _WORD.findall(text.lower().replace("'", "")))


def _spoken_names(plain: str, names: Collection[str]) -> dict[str, list[str]]:
    """The skills by each form of their names that `plain` holds, with a plugin's prefix or not."""
    spoken: dict[str, list[str]] = {}
    padded = f" {plain}"
    for name in names:
        short = name.rpartition(":")[2].lower().translate(_SEPARATORS)
        if f" {short} " in padded:
            for form in {short, name.lower().translate(_SEPARATORS)}:
                spoken.setdefault(form, []).append(name)
    return spoken


def _invoked(said: str, spoken: dict[str, list[str]]) -> frozenset[str]:
    """The skills chosen with `$name`. No variable has a hyphen, so that is one off the roster."""
    return frozenset(
        name
        for word in re.findall(_DOLLAR_NAME, said)
        for name in spoken.get(word.translate(_SEPARATORS), [word] if "-" in word else [])
    )


def _mentions(clause: str, spoken: dict[str, list[str]]) -> Iterator[_Mention]:
    plain = _plain(clause) if spoken else ""
    places = {form: f" {plain}".find(f" {form} ") for form in spoken}
    for form in sorted((form for form in places if places[form] >= 0), key=places.__getitem__):
        found = re.search(_written(form), clause)
        if found is None:  # It is only part of a path or of a longer name.
            continue
        before, after = _plain(clause[: found.start()][-200:]), _plain(clause[found.end() :][:200])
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


def _is_refused(mention: _Mention) -> bool:
    before = " ".join(mention.before.split()[-8:]) + " "
    before = re.sub(rf"\b(?:why (?:not|dont|didnt)|(?:not|no|dont) {_HARMLESS}) ", "", before)
    before = re.sub(r"\binstead (?!of)|\brather (?!than)|\bother (?!than)", "", before)
    is_negated = not _NEGATIONS.isdisjoint(before.split()) or "anything but " in before
    if mention.is_marked:
        return is_negated or bool(re.match(_REFUSES_AFTER, mention.after))
    # An ordinary word, such as "pdf", is the skill only where it is what would be used.
    is_used = re.search(r"\b(?:use|using|load|without|skip|instead of) $", before)
    return is_negated and bool(is_used and re.match(_ENDS_A_NAME, mention.after))


def _is_asked_for(mention: _Mention) -> bool:
    if mention.is_marked:
        return bool(re.search(_MAY_ASK_BEFORE, mention.before.removesuffix("skill ")))
    return bool(re.search(_ASKS_BEFORE, mention.before) and re.match(_ENDS_A_NAME, mention.after))


def _without_refusal(clause: str) -> str:
    refusal = re.search(_REFUSAL, clause)
    if refusal is None:
        return clause
    tool = re.search(_PURPOSE, clause[refusal.start() :][:200])
    return clause[: refusal.start()] + (clause[refusal.start() + tool.end() :] if tool else "")


def _without_names(clause: str, refused: set[str], spoken: dict[str, list[str]]) -> str:
    """A refused skill's name would draw its neighbours."""
    for form, names in spoken.items():
        if refused.intersection(names):
            clause = re.sub(_written(form), "", clause)
    return clause
