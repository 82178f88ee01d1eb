"""The values that the router's parts hand to each other, and to its callers."""

from enum import StrEnum
from typing import Any, Literal, NamedTuple

from typesafe_client import InputError

from ._front_matter import read_bytes, split

NAMED_OPENS = 0.5  # A request that names its tool is re-read, whatever the `gate` setting.


class Reason(StrEnum):
    """Why a skill was named, or why none was."""

    FITS = "fits"

    NOTHING_FITS = "nothing_fits"
    NO_SKILL_NEEDED = "no_skill_needed"
    RULED_OUT = "ruled_out"
    RECENTLY_HINTED = "recently_hinted"
    ALREADY_LOADED = "already_loaded"

    OFF = "off"
    EMPTY = "empty"
    HOST_MESSAGE = "host_message"
    SLASH_COMMAND = "slash_command"
    SKILL_INVOKED = "skill_invoked"
    TOO_LONG = "too_long"
    ALREADY_HINTED = "already_hinted"
    NO_SKILLS = "no_skills"
    INDEXING = "indexing"

    NO_JUDGE = "no_judge"
    BREAKER_OPEN = "breaker_open"
    JUDGE_TIMEOUT = "judge_timeout"
    JUDGE_REFUSED = "judge_refused"
    JUDGE_FAILED = "judge_failed"

    BAD_SETTINGS = "bad_settings"
    BAD_INPUT = "bad_input"
    TIMEOUT = "timeout"
    ERROR = "error"

    @property
    def meaning(self) -> str:
        """The reason in plain words."""
        return _MEANINGS[self]


_MEANINGS = {
    Reason.FITS: "a skill fits",
    Reason.NOTHING_FITS: "no skill fits well enough",
    Reason.NO_SKILL_NEEDED: "the judge thinks that the prompt calls for no skill",
    Reason.RECENTLY_HINTED: "the skill that fits was named a few turns ago",
    Reason.RULED_OUT: "the prompt says what not to do or use, and nothing else fits",
    Reason.ALREADY_LOADED: "the skill that fits is already loaded in this conversation",
    Reason.HOST_MESSAGE: "the host wrote this turn, and no person did",
    Reason.SKILL_INVOKED: "the prompt invokes a skill itself",
    Reason.OFF: "the mode is off",
    Reason.EMPTY: "the prompt is empty",
    Reason.SLASH_COMMAND: "the prompt is a slash command",
    Reason.TOO_LONG: "the prompt's own words are longer than suggest_chars",
    Reason.ALREADY_HINTED: "the prompt already carries a hint",
    Reason.NO_SKILLS: "no skills were found",
    Reason.INDEXING: "the skills are still being read in the background",
    Reason.NO_JUDGE: "there is no judge to ask",
    Reason.BREAKER_OPEN: "the judge keeps failing, and is left alone for now",
    Reason.JUDGE_TIMEOUT: "the judge did not answer in time",
    Reason.JUDGE_REFUSED: "the judge refused this prompt's content",
    Reason.JUDGE_FAILED: "the judge failed",
    Reason.BAD_SETTINGS: "a setting can't be used",
    Reason.BAD_INPUT: "the hook's arguments or input can't be used",
    Reason.TIMEOUT: "the hook ran out of time",
    Reason.ERROR: "the router failed",
}


class Skill(NamedTuple):
    """One skill of a roster.

    Attributes:
        name: what the host's model calls it.
        description: what it is for, from its front matter.
        tags: its front matter's tags.
        path: its SKILL.md, absolute. Empty for a skill that is built into the host.
        stamp: changes whenever the file's content does.
    """

    name: str
    description: str
    tags: tuple[str, ...]
    path: str
    stamp: str

    def body(self) -> str:
        """The Markdown after the front matter; empty if the file can't be read."""
        try:
            return split(read_bytes(self.path)).body
        except (InputError, OSError):
            return ""


class Request(NamedTuple):
    """What the person asked, with all that the host added taken away.

    Attributes:
        words: the person's own words, less the clauses that refuse something.
        paste: the start and end of the logs, traces and files that they pasted.
        file_types: the endings of the files that they mention, in lower case, such as "pdf".
        named: the skills that they ask for by name, in order.
        refused: the skills that they ask not to use.
        invoked: the skills that they invoked themselves, which the host loads with no hint.
        message: for a judge: all their words, refusals included, and then the whole paste.
        skip: why the turn is not to be routed at all, if it is not.
    """

    words: str
    paste: str = ""
    file_types: tuple[str, ...] = ()
    named: tuple[str, ...] = ()
    refused: frozenset[str] = frozenset()
    invoked: frozenset[str] = frozenset()
    message: str = ""
    skip: Reason | None = None


class Example(NamedTuple):
    """A prompt that the router was taught.

    Attributes:
        text: the prompt.
        skill: the name of the skill that fits it, or None if it needs no skill.
    """

    text: str
    skill: str | None


class Candidate(NamedTuple):
    """A skill that was considered.

    Attributes:
        name: the skill's.
        score: how well it fits, from 0 to 1.
    """

    name: str
    score: float


class Failure(NamedTuple):
    """Why the judge gave no verdict.

    Attributes:
        reason: the kind of failure.
        message: may quote the server, which may quote the prompt.
        status: the server's HTTP status, if it answered with an error.
    """

    reason: Reason
    message: str
    status: int | None = None


class Verdict(NamedTuple):
    """What the judge said about one prompt, before any threshold is applied.

    Attributes:
        need: how much the prompt calls for a skill; the mean of three questions.
        named: the probability that it asks for a named tool, format or method.
        candidates: best first; by fit if they were re-read, else as first ranked.
        winner: the skill that the judge chose on re-reading, with its fit.
        real_probabilities: False if some answer was only a yes, a no or a name.
    """

    need: float
    named: float
    candidates: tuple[Candidate, ...]
    winner: Candidate | None = None
    real_probabilities: bool = True

    def gate_is_open(self, gate: float) -> bool:
        """Whether the prompt calls for a skill, at this value of the `gate` setting."""
        return self.need >= gate or self.named >= NAMED_OPENS

    def decide(self, *, gate: float, fits: float) -> tuple[str | None, Reason]:
        """The skill to name, if any, and why, at these values of `gate` and `fits`."""
        if not self.gate_is_open(gate):
            return None, Reason.NO_SKILL_NEEDED
        if self.winner is None or self.winner.score < fits:
            return None, Reason.NOTHING_FITS
        return self.winner.name, Reason.FITS


class Decision(NamedTuple):
    """The router's answer for one prompt.

    Attributes:
        reason: why skills were named, or why none was.
        source: "judge", or "local" for the built-in ranker.
        candidates: the skills that were considered, best first.
        skill: the one skill that it is sure of, or None.
        hint: the line for the agent's model, or None.
        detail: more about the reason. It never holds the prompt's text.
        judge_failure: why the judge gave no verdict, also when the built-in ranker stood in.
        skills: every name in the hint, best first; empty when there is no hint.
    """

    reason: Reason
    source: Literal["judge", "local"] = "local"
    candidates: tuple[Candidate, ...] = ()
    skill: str | None = None
    hint: str | None = None
    detail: str | None = None
    judge_failure: Failure | None = None
    skills: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        """The decision as `suggest --json` prints it."""
        return {
            "skill": self.skill,
            "skills": list(self.skills),
            "reason": self.reason.value,
            "source": self.source,
            "candidates": [
                {"name": name, "score": round(score, 3)} for name, score in self.candidates
            ],
            "hint": self.hint,
            "detail": self.detail,
            "judge_failure": self.judge_failure._asdict() if self.judge_failure else None,
        }
