"""The steps of one judgment: check the state, look in the cache, ask, and record the cost."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Generic

from . import _usage
from ._answers import Judgment, Usage, Value
from ._backends import WIRE_FORMATS, check_supported
from ._backends.base import Request
from ._cache import Cache, cache_keys
from ._config.endpoint import Endpoint
from ._errors import InputError
from ._http.retry import Call, Pace
from ._questions import Box, Question, Questions, parse_questions
from ._state import MAX_IMAGE_BYTES, Image, State, state_to_json, to_json
from ._typed import instance_of, questions_of
from .kit.deadline import Deadline


class PreparedQuestions(Generic[Value]):
    """Checked questions, bound to a judge. `Client.prepare` makes them.

    Attributes:
        questions: each as a typed object, by name.
        endpoint: where they go.
    """

    def __init__(
        self,
        questions: Questions | type[Value],
        endpoint: Endpoint,
        start_call: Callable[[Deadline | None, Pace | None], Call],
        *,
        cache: Cache | None,
        ledger: str | None,
        extras: list[Mapping[str, Any]],
    ) -> None:
        self._class = questions if isinstance(questions, type) else None
        given = questions_of(questions) if isinstance(questions, type) else questions
        self.questions: dict[str, Question] = parse_questions(given)
        self.endpoint = endpoint
        check_supported(endpoint, self.questions)
        self._start_call = start_call
        self._cache = cache
        self._ledger = ledger
        # Extra headers and fields may sway an answer, so they are part of the cache's key.
        self._extras = extras if any(extras) else []
        self._images: dict[str, dict[str, Image]] = {name: {} for name in self.questions}
        self._wire = {
            name: to_json(question.to_wire(), f"question {name!r}", self._images[name])
            for name, question in self.questions.items()
        }

    def judge(
        self, state: State, pacer: Pace | None = None, *, deadline: float | None = None
    ) -> Judgment[Value]:
        """Answer the questions about one state.

        Args:
            state, deadline: as for `Client.judge`.
            pacer: what spaces out the requests, in a batch.
        """
        limit = None if deadline is None else Deadline(deadline)
        images: dict[str, Image] = {}
        plain = state_to_json(state, images)

        def ask(names: list[str]) -> Judgment:
            return self._ask(self._request(plain, images, names), limit, pacer)

        if self._cache:
            judgment = self._through(self._cache, plain, ask, limit)
        else:
            judgment = ask(list(self.questions))
        if self._class:
            return replace(judgment, _value=instance_of(self._class, judgment.answers))
        return judgment

    def ensure_ready(self) -> None:
        """Raise the NoJudgeError or SettingsError that `judge` would, asking no one."""
        self._start_call(None, None)

    def _through(
        self, cache: Cache, state: Any, ask: Callable[[list[str]], Judgment], limit: Deadline | None
    ) -> Judgment:
        """Ask only the questions whose answers the cache lacks."""
        endpoint = self.endpoint
        about = [endpoint.backend.name, endpoint.base_url, endpoint.model, state, *self._extras]
        keys = cache_keys(about, self._wire)
        held = cache.look_up(keys, self.questions, endpoint.model, _seconds(limit) / 4)
        if missing := [name for name in self.questions if name not in held]:
            fresh = ask(missing)
            cache.store(keys, fresh, _seconds(limit))
        else:
            fresh = Judgment({}, next(iter(held.values())).model, Usage(0, 0, 0.0), {})
        answers = {name: held[name].answer if name in held else fresh[name] for name in self._wire}
        return replace(fresh, answers=answers, questions=self.questions, from_cache=frozenset(held))

    def _request(self, state: Any, state_images: dict[str, Image], names: list[str]) -> Request:
        images = dict(state_images)
        for name in names:
            images |= self._images[name]
            if isinstance(self.questions[name], Box) and not (state_images or self._images[name]):
                raise InputError(f"question {name!r}: a box needs an Image in the state")
        if sum(len(image.data) for image in images.values()) > MAX_IMAGE_BYTES:
            raise InputError(f"the images together pass the limit of {MAX_IMAGE_BYTES:,} bytes")
        questions = {name: self.questions[name] for name in names}
        return Request(state, questions, {name: self._wire[name] for name in names}, images)

    def _ask(self, request: Request, limit: Deadline | None, pacer: Pace | None) -> Judgment:
        judge = WIRE_FORMATS[self.endpoint.backend.wire_format]
        judgment = judge(self._start_call(limit, pacer), request)
        judgment = _usage.priced(judgment, request.state, self.endpoint.price)
        if self._ledger:
            _usage.record(self._ledger, judgment.model, judgment.usage)
        return judgment


def _seconds(limit: Deadline | None) -> float:
    return limit.remaining if limit else math.inf
