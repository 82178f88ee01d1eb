"""The built-in ranker: which skill fits a prompt, with no key and nothing sent anywhere.

skills -> Profile -> postings, on a Shelf --.
text   -> Prompt ---------------------------+-> Shortlist -> Evidence -> Net -> scores
[local]: skills and text -> Meaning --------'
"""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from typesafe_client import SettingsError
from typesafe_client.kit.deadline import Deadline

from .._models import Candidate, Skill
from .model import Model, find_model
from .net import load_net
from .segment import Damaged
from .shelf import Progress
from .shortlist import shortlist, word_shelf

if TYPE_CHECKING:
    from .meaning import Meaning

EMBEDDING_SECONDS = 0.6  # that a turn may spend on new skills; the base tier is there meanwhile

_T = TypeVar("_T")


class Ranking(NamedTuple):
    candidates: tuple[Candidate, ...]  # best first; none until the base tier is ready
    tier: str  # "base" or "local"
    finished: bool  # if not, `Ranker.build` has work to do


class Ranker:
    def __init__(self, skills: Sequence[Skill], *, cache: Path, model: str | None = None) -> None:
        self._skills, self._cache, self._model = skills, cache, model
        self._words = word_shelf(cache / "words", skills)
        self._meaning: Meaning | None = None
        self._lock = threading.Lock()

    def rank(self, text: str, *, limit: int = 5, deadline: Deadline | None = None) -> Ranking:
        return self._mending(lambda: self._rank(text, limit, deadline))

    def build(self, progress: Callable[[str], Progress | None] = lambda tier: None) -> str:
        """Finish the index, and return the tier. Raises SettingsError for a broken model."""
        self._mending(lambda: self._words.fill(None, progress("base")))
        if (model := find_model(self._model, self._cache)) is None:
            return "base"
        meaning = self._load_meaning(model)
        self._mending(lambda: meaning.shelf.fill(None, progress("local")))
        return "local"

    def is_saved(self) -> bool:
        """False if the cache folder would not take some of the index."""
        shares = self._words.shares + (self._meaning.shelf.shares if self._meaning else [])
        return all(os.path.exists(share.segment.path) for share in shares)

    def _rank(self, text: str, limit: int, deadline: Deadline | None) -> Ranking:
        if not self._words.fill(deadline):
            return Ranking((), "base", finished=False)
        meaning = self._usable_meaning()
        brief = deadline and Deadline(min(deadline.remaining, EMBEDDING_SECONDS))
        finished = meaning is None or meaning.shelf.fill(brief)
        tier, meaning = ("local", meaning) if meaning and finished else ("base", None)
        order, rough, evidence = shortlist(text, self._words, meaning, limit)
        scores = load_net(tier).scores(evidence) if evidence else []
        # The rest keep the first pass's order, below the least of the contenders.
        scale = min(scores) / (2 * rough[order[0]]) if scores else 0
        scores += [scale * rough[place] for place in order[len(scores) :]]
        found = map(Candidate, [self._skills[place].name for place in order], scores)
        best = sorted(found, key=lambda candidate: -candidate.score)[:limit]
        return Ranking(tuple(best), tier, finished)

    def _usable_meaning(self) -> "Meaning | None":
        if self._meaning is None and (model := find_model(self._model, self._cache)):
            with suppress(SettingsError):  # The base tier stands in, and `index` says why.
                self._load_meaning(model)
        return self._meaning

    def _load_meaning(self, model: Model) -> "Meaning":
        try:
            from .meaning import Meaning, load_encoder

            encoder = load_encoder(model, model.identity(), self._cache)
        except Exception as error:  # onnxruntime's and tokenizers' have no other common base.
            raise SettingsError(
                f"the model in {model.tokenizer.parent} can't be run ({error}). Delete it to have "
                "it downloaded again, or change the embedding_model setting"
            ) from None
        self._meaning = Meaning(encoder, self._cache / "vectors", self._skills)
        return self._meaning

    def _mending(self, work: Callable[[], _T]) -> _T:
        """Do `work`, and again without each damaged file that it meets."""
        with self._lock:
            while True:
                try:
                    return work()
                except Damaged as damage:
                    self._words.forget(damage.path)
                    if self._meaning:
                        self._meaning.shelf.forget(damage.path)
