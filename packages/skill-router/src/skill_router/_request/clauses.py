"""Read a person's words a clause at a time: what they refuse, and the skills that they mention.

"Don't deploy yet" is an instruction, and is cut. "The PDF won't open" and "I don't know how to
deploy" describe a problem, and stay. The patterns here find such clauses, whatever they are about;
those in `mentions` look only at the words around a skill's name. None is compiled without a cue.
"""

import re
from collections.abc import Collection

from .._models import Reason, Request
from .mentions import HARMLESS, Wish, invoked_skills, plain_words, spoken_names, wishes, without

_CUE_WORDS = """
    not no never nor neither dont cant cannot didnt shouldnt mustnt neednt isnt doesnt wont without
    instead rather avoid skip stop forget refrain hold leave against early wait nothing"""
_CUES = frozenset(_CUE_WORDS.split())
# A list is no end of a clause: "don't commit, push or deploy", "don't commit and deploy yet".
_CLAUSE_END = r"""(?xi) (
      [.!?;:]+ (?: \s+ | $ ) | ,\s (?! (?: [\w-]+ ,?\s ){0,5} n?or\s ) | [\n()。，；—] | \s[-–]+\s
    | \s (?= (?: (?<!anything\s) but | and (?! \s\w+\syet ) | then | so | because | just | only
               | until | unless | when | while ) \s )
    )"""
_ASIDE = r"(?i)\b(not|never|don'?t), [^,.\n]{1,40},(?= (?:use|load|run) )"

_SHORT = r"(?=(?: [^\W\d][\w-]*){0,3}(?: yet| please| now| for now| for this one| this time)?\W*$)"

# An instruction not to do something, which runs to the end of its clause. These open the clause.
_REFUSAL_FIRST = (
    rf"(?:do not|don'?t|(?<!and )never)(?! (?:{HARMLESS}|you|they|we)\b)|never mind",
    r"let'?s (?:not|skip|hold off)|hold off|refrain from|forget about|wait before",
    # With a longer object these are tasks: "skip the first 10 seconds of this video".
    rf"(?:skip(?! to\b)|stop \w+ing|nothing (?:in|on|to|with)){_SHORT}",
    r"leave(?: [\w-]+){1,5} (?:alone|out|for later|as it is|as they are)|without doing",
    r"(?:you|we) (?:(?:should|must|need|may)(?:n'?t| not| never)|(?:do not|don'?t) have to)",
    r"(?:we|i)(?:'?re| are|'?m| am) not (?:ready to|(?!seeing|getting|having|finding)\w+ing)",
    r"not (?:a(?! single)|an|the|as|in|with|to|via|asking)",
    rf"(?:no|not)(?=(?: (?!{HARMLESS}\b)[\w-]+){{1,2}}(?: yet| please| now| needed| for \w+)*\W*$)",
)
# These may stand anywhere in it.
_REFUSAL_ANYWHERE = (
    r"(?:do not|don'?t|no longer) (?:really )?(?:want|need)(?! to lose)"
    rf"(?:(?= (?:to|you|an?|any\w*)\b)|{_SHORT})",
    rf"(?:please|sure you) (?:do not|don'?t)(?! {HARMLESS}\b)",
    r"(?<!\bi )(?:do not|don'?t) use|(?:without|avoid|stop) using",
    r"(?:remember|try|prefer|sure|careful) not to|too early to|decided against",
    r"instead of(?! (?!using)\w+ing)|rather (?:than|not|you not|you didn'?t)",
    r"no need|under no circumstances",
)
_OPENERS = "but|and|so|then|just|also|now|ok|okay|oh|no|actually|wait|please|pls|definitely|for now"
_REFUSAL = (
    rf"(?i)(?:^\W*(?:(?:{_OPENERS}) +)*(?:{'|'.join(_REFUSAL_FIRST)})"
    rf"|\b(?:{'|'.join(_REFUSAL_ANYWHERE)}))\b"
)
# After "don't use X", what X was to be used for is still the task.
_TOOL = r"(?i)\bus(?:e|ing) .*?(?= (?:to|for|on) )"
_NO_SKILL = (
    r"\b(?:without(?: using)?|(?:not|dont|never) (?:use|load)) (?:any |a )?skills? "
    r"|(?<!have )(?<!got )\bno skills? (?:please |needed |for this |$)"
)


def read_clauses(said: str, names: Collection[str]) -> Request:
    """The words less their refusals, and the skills that are named, refused or invoked."""
    said = said.replace("’", "'")
    plain = plain_words(said)
    spoken = spoken_names(plain, names)
    if invoked := invoked_skills(said, spoken):
        return Request("", invoked=invoked, skip=Reason.SKILL_INVOKED)
    may_refuse = not _CUES.isdisjoint(plain.split())
    if not (may_refuse or spoken):
        return Request(said)

    clauses = re.split(_CLAUSE_END, re.sub(_ASIDE, r"\1", said))
    wished = wishes(clauses, spoken) if spoken else {}
    refused = {name for name, wish in wished.items() if wish is Wish.REFUSED}
    named = tuple(name for name, wish in wished.items() if wish is Wish.ASKED_FOR)
    if may_refuse and not named and "skill" in plain and re.search(_NO_SKILL, plain):
        return Request("", refused=frozenset(names), skip=Reason.RULED_OUT)
    kept = "".join(map(_without_refusal, clauses) if may_refuse else clauses)
    words = without(kept, refused, spoken).strip()
    skip = None if named or plain_words(words) else Reason.RULED_OUT
    return Request(words, named=named, refused=frozenset(refused), skip=skip)


def _without_refusal(clause: str) -> str:
    refusal = re.search(_REFUSAL, clause)
    if refusal is None:
        return clause
    tool = re.search(_TOOL, clause[refusal.start() :][:200])
    return clause[: refusal.start()] + (clause[refusal.start() + tool.end() :] if tool else "")
