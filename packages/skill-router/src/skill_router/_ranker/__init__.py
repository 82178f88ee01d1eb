"""The built-in ranker: which skills fit a request, with no key and nothing sent anywhere.

skills, examples -> Document -> WordIndex --.
request          -> Query ------------------+-> features -> Model -> scores
[local]: skills, examples -> EmbeddingIndex-'
"""

import re
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from typesafe_client import SettingsError
from typesafe_client.kit.deadline import Deadline

from .._cache import Cache
from .._examples import Examples
from .._models import Candidate, Request, Skill
from .download import find_model
from .features import gather
from .index import Evicted, Progress, WordIndex
from .model import load_model
from .query import read_query
from .tokens import stems

if TYPE_CHECKING:
    from .embeddings import EmbeddingIndex

EMBEDDING_SECONDS = 0.6  # that a turn may spend on new skills; the base tier is there meanwhile
SURE = 0.5  # a score that stands by itself, at the default `confidence`
HOPELESS = 0.05  # Scores that come to less are not worth a closer look.
SETTLED = 0.9  # a score that no paste changes
PASTE_GAIN = 4  # the most that a paste multiplies a score by, where the words have a subject
MOST_TASKS = 4  # A request in more parts than this is a story, and no list of tasks.

_TROUBLE = """broke broken check debug error explain fail failure fix get getting going got happen
    help idea issue keep look mean problem see solve take wrong"""
_BETWEEN_TASKS = r"[;.?] |\n| (?:and|then|also|plus) "


class Ranking(NamedTuple):
    """The ranker's answer.

    Attributes:
        candidates: best first; none until the base tier is ready.
        tier: the one that gave the scores, "base" or "local".
        finished: if False, `Ranker.build` has work to do.
    """

    candidates: tuple[Candidate, ...]
    tier: str
    finished: bool


class Ranker:
    """Scores a roster's skills for a request. Threads may share one.

    Args:
        skills: the roster.
        examples: the prompts that the user taught.
        cache: where the index is kept, and where the `[local]` extra's model is looked for.
        model: the `embedding_model` setting.
    """

    def __init__(
        self,
        skills: Sequence[Skill],
        examples: Examples,
        *,
        cache: Cache,
        model: str | None = None,
    ) -> None:
        self._skills, self._examples, self._cache, self._model = skills, examples, cache, model
        self._words = WordIndex(skills, examples, cache)
        self._embeddings: EmbeddingIndex | None = None
        self._lock = threading.Lock()

    def rank(
        self, request: Request, *, limit: int = 5, deadline: Deadline | None = None
    ) -> Ranking:
        """The skills that fit best.

        Args:
            request: what the person asked.
            limit: how many candidates to give.
            deadline: for building what the index lacks.
        """
        with self._lock:
            for _ in ("words", "embeddings"):  # Each index may turn out to have lost a piece.
                with suppress(Evicted):
                    return self._rank(request, limit, deadline)
            return self._rank(request, limit, deadline)

    def build(self, progress: Callable[[str], Progress | None] = lambda tier: None) -> str:
        """Make all that the index lacks, and return the tier.

        Args:
            progress: is told each tier as work on it starts, and may give a function to report to.

        Raises SettingsError for a broken embedding model.
        """
        with self._lock:
            self._words.prepare(progress=progress("base"))
            if (embeddings := self._load_embeddings()) is None:
                return "base"
            embeddings.prepare(progress=progress("local"))
            return "local"

    def is_saved(self) -> bool:
        """False if the cache would not take some of the index."""
        return self._cache.all_saved

    def _rank(self, request: Request, limit: int, deadline: Deadline | None) -> Ranking:
        if not self._words.prepare(deadline):
            return Ranking((), "base", finished=False)
        scores = _read_fully(request, lambda part: self._score(part, None, limit))
        embeddings, finished = None, True
        # The model is slow to load, so it is asked only where the base tier is in some doubt.
        if sum(scores.values()) >= HOPELESS and max(scores.values()) <= 1 - HOPELESS:
            embeddings, finished = self._ready_embeddings(deadline)
        if embeddings:
            scores = _read_fully(request, lambda part: self._score(part, embeddings, limit))
        best = sorted(scores, key=scores.__getitem__, reverse=True)[:limit]
        candidates = tuple(Candidate(self._skills[place].name, scores[place]) for place in best)
        return Ranking(candidates, "local" if embeddings else "base", finished)

    def _score(
        self, request: Request, embeddings: "EmbeddingIndex | None", limit: int
    ) -> dict[int, float]:
        """By place in the roster. Those behind the contenders keep their order, and score 0."""
        model = load_model("local" if embeddings else "base")
        query = read_query(request, self._words, model.ordinary)
        embedded = embeddings.embed(query.text) if embeddings else None
        evidence = gather(query, self._words, embedded, limit)
        scores = zip(evidence.order, model.scores(evidence), strict=False)
        return dict.fromkeys(evidence.order, 0.0) | dict(scores)

    def _ready_embeddings(self, deadline: Deadline | None) -> tuple["EmbeddingIndex | None", bool]:
        """The embeddings if they can be used now, and whether they need no more work."""
        embeddings = None
        with suppress(SettingsError):  # The base tier stands in, and `index` says why.
            embeddings = self._load_embeddings()
        brief = deadline and Deadline(min(deadline.remaining, EMBEDDING_SECONDS))
        finished = embeddings is None or embeddings.prepare(brief)
        return embeddings if finished else None, finished

    def _load_embeddings(self) -> "EmbeddingIndex | None":
        """None if there is no model. Raises SettingsError for one that can't be run."""
        if self._embeddings is None and (files := find_model(self._model, self._cache.folder)):
            try:
                from .embeddings import EmbeddingIndex, load_encoder

                encoder = load_encoder(files, files.identity(), self._cache.folder)
            except Exception as error:  # onnxruntime's and tokenizers' have no other common base.
                raise SettingsError(
                    f"the model in {files.tokenizer.parent} can't be run ({error}). Delete it to "
                    "have it downloaded again, or change the embedding_model setting"
                ) from None
            self._embeddings = EmbeddingIndex(self._skills, self._examples, self._cache, encoder)
        return self._embeddings


def _read_fully(request: Request, score: Callable[[Request], dict[int, float]]) -> dict[int, float]:
    """Score the person's words, then the paste if they leave doubt, then each task alone."""
    scores = score(request._replace(paste=""))
    if request.paste and max(scores.values()) < SETTLED:
        scores = _raised(scores, score(request), freely=_points_at_paste(request.words))

    # The skills for two tasks are no rivals: each keeps the score that it has for its own.
    tasks = [task for task in re.split(_BETWEEN_TASKS, request.words) if len(stems(task)) > 1]
    if not 2 <= len(tasks) <= MOST_TASKS or sum(scores.values()) < HOPELESS:
        return scores
    sure: dict[int, float] = {}
    for task in tasks:
        if task is tasks[-1] and not sure:  # One sure skill alone would change nothing.
            break
        types = tuple(end for end in request.file_types if f".{end}" in task.lower())
        sure |= {k: v for k, v in score(Request(task, file_types=types)).items() if v >= SURE}
    if len(sure) > 1 and max(scores, key=scores.__getitem__) in sure:  # or they are background
        scores |= {place: max(own, scores.get(place, 0)) for place, own in sure.items()}
    return scores


def _raised(own: dict[int, float], pasted: dict[int, float], *, freely: bool) -> dict[int, float]:
    """A paste is often about something else, so a skill loses only what its rivals gain by it."""
    if not freely:
        pasted = {k: min(v, PASTE_GAIN * own.get(k, 0)) for k, v in pasted.items()}
    higher = {k: max(own.get(k, 0), pasted.get(k, 0)) for k in own | pasted}
    scale = max(sum(own.values()), sum(pasted.values())) / (sum(higher.values()) or 1)
    return {k: v * scale for k, v in higher.items()}


def _points_at_paste(words: str) -> bool:
    """Whether the words only ask what is wrong, as "fix this" and "why?" do."""
    said = set(stems(words))
    return said <= set(stems(_TROUBLE)) and (bool(said) or "?" in words)
