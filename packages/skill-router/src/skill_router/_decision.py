"""What the router answers."""

from enum import StrEnum
from typing import Any, Literal, NamedTuple


class Reason(StrEnum):
    """Why a skill was named, or why none was."""

    FITS = "fits"

    NOTHING_FITS = "nothing_fits"
    NO_SKILL_NEEDED = "no_skill_needed"
    RECENTLY_HINTED = "recently_hinted"

    OFF = "off"
    EMPTY = "empty"
    SLASH_COMMAND = "slash_command"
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
        return _MEANINGS[self]


_MEANINGS = {
    Reason.FITS: "a skill fits",
    Reason.NOTHING_FITS: "no skill fits well enough",
    Reason.NO_SKILL_NEEDED: "the judge thinks that the prompt calls for no skill",
    Reason.RECENTLY_HINTED: "the skill that fits was named a few turns ago",
    Reason.OFF: "the mode is off",
    Reason.EMPTY: "the prompt is empty",
    Reason.SLASH_COMMAND: "the prompt is a slash command",
    Reason.TOO_LONG: "the prompt is longer than suggest_chars",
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


class Candidate(NamedTuple):
    name: str
    score: float  # 0 to 1


class Failure(NamedTuple):
    """Why the judge gave no verdict."""

    reason: Reason
    message: str  # may quote the server, which may quote the prompt
    status: int | None = None  # the server's, if it answered with an error


class Decision(NamedTuple):
    reason: Reason
    source: Literal["judge", "local"] = "local"
    candidates: tuple[Candidate, ...] = ()  # best first
    skill: str | None = None
    hint: str | None = None  # the line for the model
    detail: str | None = None  # never holds the prompt's text
    judge_failure: Failure | None = None  # also when the built-in ranker stood in

    def to_json(self) -> dict[str, Any]:
        return {
            "skill": self.skill,
            "reason": self.reason.value,
            "source": self.source,
            "candidates": [
                {"name": name, "score": round(score, 3)} for name, score in self.candidates
            ],
            "hint": self.hint,
            "detail": self.detail,
            "judge_failure": self.judge_failure._asdict() if self.judge_failure else None,
        }
