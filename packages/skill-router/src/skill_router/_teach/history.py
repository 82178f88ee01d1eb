"""Examples from the user's transcripts: the prompts after which an agent loaded a skill."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from typesafe_client.kit.redact import MASK, redact
from typesafe_client.kit.text import one_line

from .._examples import Row
from .._ranker.tokens import stems
from .._request import read_request
from .._transcripts import PastTurn

MOST_EXAMPLES = 30  # for one skill: the latest
MOST_LOADS = 2  # An agent that loads more in a turn is looking around, or editing skills.
MOST_CHARS = 1000

# "Yes, go ahead" may come before any skill at all, and says nothing about it.
_ASSENT = frozenset(
    stems(
        "yes yeah yep ok okay sure fine good great perfect right correct thanks thank please go"
        " ahead continue proceed carry keep going next again retry try sounds looks lgtm option"
        " first second one two step plan approved approve done start implement now"
    )
)


def examples_in(turns: Iterable[PastTurn], names: Collection[str]) -> list[Row]:
    """The examples that `turns`, oldest first, give for the skills in `names`."""
    prompts: dict[str, list[str]] = defaultdict(list)
    for turn in turns:
        if len(turn.loaded) <= MOST_LOADS:
            # To learn from a load that followed a hint would only harden the router's mistakes.
            for name in turn.unhinted:
                if name in names and (words := _own_words(turn.prompt, name, names)):
                    prompts[name] = [*prompts[name], words][-MOST_EXAMPLES:]
    return [
        Row(name, text, "history")
        for name, texts in sorted(prompts.items())
        for text in dict.fromkeys(texts)
    ]


def _own_words(prompt: str, loaded: str, names: Collection[str]) -> str | None:
    """What the person typed, with its secrets masked, if that says what they wanted."""
    request = read_request(redact(prompt), names)
    if request.skip or request.named or len(request.words) > MOST_CHARS:
        return None
    telling = set(stems(request.words.replace(MASK, ""))) - _ASSENT
    # An agent also reads a skill when it is asked to work on that skill.
    is_about_a_skill = "skill" in telling and "skill" not in loaded
    return one_line(request.words) if len(telling) >= 2 and not is_about_a_skill else None
