"""Ask the judge about one prompt: rank the roster, then re-read the best few."""

import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import lru_cache
from itertools import chain

from typesafe_client import Bool, BoolAnswer, Choice, Client, Judgment, Question, State
from typesafe_client.kit.deadline import Deadline
from typesafe_client.kit.redact import redact

from .._hint import NONE
from .._models import Candidate, Skill, Verdict

MAX_SKILLS = 1000  # Past this many, the built-in ranker chooses which are offered.
MAX_OPTIONS = 240
MAX_REREAD = 60  # Each is a question of its own, and local servers take 64.
# Under the judge's 32,000 tokens even at two bytes a token, and under Ollama's 64 KiB.
MAX_REQUEST_BYTES = 60_000
DESCRIPTION_CHARS = 1024
LONGEST_SECRET = 8000
SIDE_BY_SIDE = 16

_TURN: dict[str, Question] = {
    "acts": Bool("Does the user ask for an action on their computer, files or accounts?"),
    "procedure": Bool("Would a written step-by-step procedure help to do what the user asks?"),
    "prose": Bool("Is a plain written answer from general knowledge all that the user needs?"),
    "named": Bool("Does the user ask for a specific tool, format or method by name?"),
}
_RANK = "Which skill is the most useful for what the user asks?"
_REREAD = "Each option gives a skill's own text. Which skill does what the user asks?"
_FITS = 'Does the skill "{name}" do what the user asks? The skill\'s own text follows.\n\n{text}'
_NONE_RUBRIC = "No skill in this list does what the user asks."


class Rounds:
    """The two rounds of questions about one prompt, which is masked by then, as skills are here."""

    def __init__(
        self, client: Client, message: str, previous: str | None, deadline: Deadline
    ) -> None:
        self._client = client
        self._deadline = deadline
        self._state: State = message
        if previous:
            self._state = {"previous_user_message": redact(previous), "user_message": self._state}
        self._real = True

    def verdict(
        self,
        skills: Sequence[Skill],
        ranked: Sequence[Candidate],
        *,
        shortlist: int,
        excerpt: int,
        gate: float,
    ) -> Verdict:
        """Two round trips, or one if the turn falls short of `gate`. Raises TypeSafeError.

        `ranked` is the built-in ranker's best, up to MAX_SKILLS of them.
        """
        if not skills:  # The person has refused them all.
            return Verdict(0, 0, ())
        places = {name: place for place, (name, _) in enumerate(ranked)}
        if len(skills) > MAX_SKILLS:
            skills = [skill for skill in skills if skill.name in places] or skills[:MAX_SKILLS]
        by_name = {skill.name: skill for skill in skills}

        rubrics = {
            skill.name: _masked_skill(skill.description, DESCRIPTION_CHARS) for skill in skills
        }
        chunks = self._chunks(rubrics, MAX_OPTIONS, lambda name: _size([name, rubrics[name]]))
        requests: list[dict[str, Question]] = [{"rank": _choice(_RANK, c)} for c in chunks]
        requests[0] |= _TURN
        replies = self._ask(requests)

        acts, procedure, prose, named = (_yes(replies[0][name]) for name in _TURN)
        shares = dict.fromkeys(by_name, 0.0)
        for reply in replies:
            shares |= reply["rank"].probabilities or {reply["rank"].choice: 1.0}
        # Probabilities are rounded, so most are tied at zero.
        order = sorted(by_name, key=lambda name: (-shares[name], places.get(name, len(places))))
        best = tuple(Candidate(name, shares[name]) for name in order[:shortlist])
        # Rounded, or 0.3 three times over would fall short of a gate of 0.3.
        first = Verdict(round((acts + procedure + 1 - prose) / 3, 6), named, best, None, self._real)
        if not first.gate_is_open(gate):
            return first

        finalists = [
            *order[:shortlist],
            *(reply["rank"].choice for reply in replies),  # Each chunk's winner.
            *(name for name, score in ranked[:1] if score > 0),
        ]
        fits, winner = self._reread([by_name[n] for n in finalists if n in by_name], excerpt)
        return Verdict(first.need, named, fits, winner, self._real)

    def _reread(
        self, skills: Sequence[Skill], excerpt: int
    ) -> tuple[tuple[Candidate, ...], Candidate | None]:
        texts = {skill.name: _own_text(skill, excerpt) for skill in dict.fromkeys(skills)}
        chunks = self._chunks(texts, MAX_REREAD, lambda name: 2 * _size([name, texts[name], _FITS]))
        requests: list[dict[str, Question]] = [
            {
                "best": _choice(_REREAD, chunk),
                **{
                    f"fits_{place}": Bool(_FITS.format(name=name, text=text))
                    for place, (name, text) in enumerate(chunk.items())
                },
            }
            for chunk in chunks
        ]
        replies = self._ask(requests)
        fits = [
            Candidate(name, _yes(reply[f"fits_{place}"]))
            for chunk, reply in zip(chunks, replies, strict=True)
            for place, name in enumerate(chunk)
        ]
        chosen = {reply["best"].choice for reply in replies}
        fits.sort(key=lambda fit: (fit.name not in chosen, -fit.score))
        return tuple(fits), fits[0] if fits[0].name in chosen else None

    def _chunks(
        self, texts: Mapping[str, str], most: int, size: Callable[[str], int]
    ) -> list[dict[str, str]]:
        """`texts` in order, cut wherever a request would have too many options or bytes."""
        most = min(most, self._client.endpoint.max_options - 1)  # One option is `NONE`.
        room = max(MAX_REQUEST_BYTES - _size(self._state), MAX_REQUEST_BYTES // 4)
        chunks: list[dict[str, str]] = []
        used = 0
        for name, text in texts.items():
            if not chunks or len(chunks[-1]) == most or used + size(name) > room:
                chunks.append({})
                used = 0
            chunks[-1][name] = text
            used += size(name)
        return chunks

    def _ask(self, requests: Sequence[Mapping[str, Question]]) -> list[Judgment]:
        def ask(questions: Mapping[str, Question]) -> Judgment:
            return self._client.judge(self._state, questions, deadline=self._deadline.remaining)

        pool = ThreadPoolExecutor(SIDE_BY_SIDE)
        try:
            calls = [pool.submit(ask, questions) for questions in requests]
            for call in as_completed(calls):
                call.result()  # The first failure ends the wait for the rest.
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        replies = [call.result() for call in calls]
        answers = chain.from_iterable(reply.answers.values() for reply in replies)
        self._real &= all(answer.real_probabilities for answer in answers)
        return replies


def _choice(instructions: str, rubrics: Mapping[str, str]) -> Choice[str]:
    options = {name: rubric or None for name, rubric in rubrics.items()}
    return Choice(instructions, options | {NONE: _NONE_RUBRIC})


def _yes(answer: BoolAnswer) -> float:
    """An answer with no real probability is a plain yes or no: its figure means nothing."""
    return answer.probability if answer.real_probabilities else float(answer.probability > 0.5)


def _own_text(skill: Skill, excerpt: int) -> str:
    description = _masked_skill(skill.description, DESCRIPTION_CHARS)
    return f"{description}\n\n{masked(skill.body(), excerpt)}".strip()


def masked(text: str, chars: int) -> str:
    """The start of `text`. It is masked before it is cut, as half a secret would not be known."""
    return redact(text[: chars + LONGEST_SECRET])[:chars]


_masked_skill = lru_cache(2 * MAX_SKILLS)(masked)


def _size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace"))
