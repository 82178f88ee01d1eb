"""The router: roster, rank, decide, hint."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from typesafe_client import (
    ContentError,
    DeadlineError,
    DisabledError,
    InputError,
    NoJudgeError,
    NotChosenError,
    SettingsError,
    StatusError,
    TypeSafeError,
)
from typesafe_client.kit.breaker import Breaker
from typesafe_client.kit.deadline import Deadline
from typesafe_client.kit.folders import cache_folder, state_folder

from ._cache import Cache
from ._conversation import Conversation
from ._discovery import ListedSkill, OutOfTime, Roster, Scope, Watch, load_roster
from ._hint import by_reading, hint_line, left_alone
from ._hosts import HOSTS, Host, default_hosts
from ._models import Decision, Failure, Reason, Verdict
from ._ranker import Ranker
from ._settings import APP, load_settings, whole_path

if TYPE_CHECKING:
    from typesafe_client import Client

_Path = str | os.PathLike[str]

_FAILURES: dict[Any, Reason] = {
    NoJudgeError: Reason.NO_JUDGE,
    SettingsError: Reason.BAD_SETTINGS,
    DeadlineError: Reason.JUDGE_TIMEOUT,
    (ContentError, InputError): Reason.JUDGE_REFUSED,
    TypeSafeError: Reason.JUDGE_FAILED,
}
_WORD_ONLY = "the judge gave no real probabilities, so its answers count as a plain yes or no"


class _Loaded(NamedTuple):
    roster: Roster
    watch: Watch
    ranker: Ranker


class Router:
    """Names the one skill that fits a prompt. Keep one: it notices changed skills by itself.

    Args:
        skills: folders that are the whole roster, searched at any depth with no host's rules.
            By default the roster is what `host` can load, or what any host can.
        host: "claude", "codex", "gemini" or "hermes". The hint says how to load a skill there.
        cwd: where the host looks for a project's skills; by default the working folder.
        platform: Hermes's platform, such as "telegram", for the skills disabled on it.
        within: a folder out of which no link in `skills` is followed.
        settings: any setting, in place of the settings file's.

    Raises SettingsError for a setting or a host that can't be used.
    """

    def __init__(
        self,
        skills: Iterable[_Path] | _Path | None = None,
        *,
        host: str | None = None,
        cwd: _Path | None = None,
        platform: str = "",
        within: _Path | None = None,
        listing: Iterable[ListedSkill] | None = None,
        **settings: Any,
    ) -> None:
        if host is not None and host not in HOSTS:
            raise SettingsError(f"{host!r} is not a host; there are: {', '.join(HOSTS)}")
        self.settings = load_settings(**settings)
        self._host = HOSTS[host] if host else None
        self.cache = cache_folder(APP)
        self._conversations = state_folder(APP) / "conversations"
        self._loaded: _Loaded | None = None
        self._listing = listing
        self._hosts: list[Host] = []
        exclude = self.settings.exclude
        if skills is None:
            self._hosts = [HOSTS[host]] if host else default_hosts()
            self._scope = Scope(self.settings.folders, exclude, whole_path(cwd or ""), platform)
        else:
            folders = [skills] if isinstance(skills, str | os.PathLike) else skills
            fence = os.path.realpath(within) if within else None
            self._scope = Scope(tuple(map(whole_path, folders)), exclude, within=fence)

    def route(self, text: str, *, conversation: str | None = None) -> Decision:
        """Decide on one prompt, within the `timeout` setting. Trouble is a reason, not an error.

        Give each turn of one `conversation` the same id, and a skill is not named again so soon.
        """
        try:
            return self._route(text, conversation, Deadline(self.settings.timeout))
        except OutOfTime:
            self._finish_elsewhere()
            return Decision(Reason.INDEXING)
        except Exception as error:
            return Decision(Reason.ERROR, detail=where_it_failed(error))

    def roster(self) -> Roster:
        """The skills that are routed over now, and each file that was left out, with why."""
        return self._load(None).roster

    def ranker(self) -> Ranker:
        """The built-in ranker over the present roster, for `index` and `eval`."""
        return self._load(None).ranker

    def verdict(self, text: str) -> Verdict:
        """Put both rounds to the judge, whatever the gate, so that any thresholds can be tried.

        There is no breaker and no stand-in: this raises TypeSafeError.
        """
        if self.settings.mode in ("local", "off"):
            raise DisabledError(f"the mode is {self.settings.mode}, so nothing is sent")
        loaded = self._load(None)
        if not loaded.roster.skills:
            raise InputError(Reason.NO_SKILLS.meaning)
        return self._ask(self._client, loaded, text, None, Deadline(120), gate=0)

    def _route(self, text: str, identifier: str | None, deadline: Deadline) -> Decision:
        settings = self.settings
        if settings.mode == "off":
            return Decision(Reason.OFF)
        if reason := left_alone(text, settings.suggest_chars):
            return Decision(reason)
        roster, _, ranker = loaded = self._load(Deadline(deadline.remaining * 0.6))
        if not roster.skills:
            causes = (f"{file.path}: {file.why}" for file in roster.left_out)
            return Decision(Reason.NO_SKILLS, detail=next(causes, None))

        conversation = Conversation(self._conversations, identifier)
        previous = conversation.previous if settings.context else None
        # Ranked first, so that it is there to stand in however long the judge takes.
        decision = self._by_ranker(ranker, text, Deadline(deadline.remaining * 0.7))
        judged = self._by_judge(loaded, text, previous, deadline)
        if isinstance(judged, Decision):
            decision = judged
        elif judged and settings.mode == "on":
            decision = Decision(judged.reason, "judge", judge_failure=judged)
        elif judged:
            reason = decision.reason if decision.skill else judged.reason
            decision = decision._replace(reason=reason, judge_failure=judged)

        if decision.skill and decision.skill in conversation.hints[: settings.repeat_after]:
            decision = decision._replace(skill=None, reason=Reason.RECENTLY_HINTED)
        kept = _masked(text) if settings.context and judged else None
        conversation.record(decision.skill, turns=settings.repeat_after, previous=kept)
        if decision.skill is None:
            return decision
        return decision._replace(skills=(decision.skill,), hint=self._hint(roster, decision.skill))

    def _load(self, deadline: Deadline | None) -> _Loaded:
        loaded = self._loaded
        if loaded is None or not loaded.watch.holds():
            roster, watch = load_roster(
                self._scope, self._hosts, Cache(self.cache), deadline, self._listing
            )
            ranker = Ranker(roster.distinct, cache=self.cache, model=self.settings.embedding_model)
            loaded = self._loaded = _Loaded(roster, watch, ranker)
        return loaded

    def _by_ranker(self, ranker: Ranker, text: str, deadline: Deadline) -> Decision:
        candidates, _, finished = ranker.rank(text, deadline=deadline)
        if not finished:
            self._finish_elsewhere()
        if candidates and 0 < candidates[0].score >= self.settings.confidence:
            return Decision(Reason.FITS, "local", candidates, candidates[0].name)
        return Decision(Reason.NOTHING_FITS if candidates else Reason.INDEXING, "local", candidates)

    def _finish_elsewhere(self) -> None:
        from ._finish import start

        start(
            self._scope,
            [host.name for host in self._hosts],
            self.cache,
            self.settings.embedding_model,
        )

    @cached_property
    def _client(self) -> Client:
        """The judge that the user chose. Raises NoJudgeError or SettingsError."""
        client = self.settings.judge()
        from ._steering import ensure_unsteered

        key = client.endpoint.key
        for host in self._launchers():
            ensure_unsteered(host, self._scope.cwd or os.getcwd(), key.source if key else "")
        return client

    def _launchers(self) -> Iterable[Host]:
        """The hosts that may have started this process, with a project's variables."""
        return [self._host] if self._host else []

    def _by_judge(
        self, loaded: _Loaded, text: str, previous: str | None, deadline: Deadline
    ) -> Decision | Failure | None:
        """None where the user wants no judge."""
        settings = self.settings
        if settings.mode == "local":
            return None
        client = None
        try:
            client = self._client
            if seconds := breaker(client).open_for:
                when = f"in {seconds:.0f} s, or once `skill-router check` passes"
                return Failure(Reason.BREAKER_OPEN, f"it is asked again {when}")
            verdict = self._ask(client, loaded, text, previous, deadline, settings.gate)
        except TypeSafeError as error:
            if settings.mode == "auto" and isinstance(error, NotChosenError | DisabledError):
                return None
            breaker(client).failed(error)
            reason = next(why for kind, why in _FAILURES.items() if isinstance(error, kind))
            return Failure(
                reason, str(error), error.status if isinstance(error, StatusError) else None
            )
        breaker(client).succeeded()
        skill, reason = verdict.decide(gate=settings.gate, fits=settings.fits)
        detail = None if verdict.real_probabilities else _WORD_ONLY
        return Decision(reason, "judge", verdict.candidates, skill, detail=detail)

    def _ask(
        self,
        client: Client,
        loaded: _Loaded,
        text: str,
        previous: str | None,
        deadline: Deadline,
        gate: float,
    ) -> Verdict:
        from ._judge import MAX_SKILLS, Hearing

        ranking = loaded.ranker.rank(
            f"{previous}\n{text}" if previous else text,
            limit=MAX_SKILLS,
            deadline=Deadline(deadline.remaining * 0.2),
        )
        return Hearing(client, text, previous, deadline).verdict(
            loaded.roster.distinct,
            ranking.candidates,
            shortlist=self.settings.shortlist,
            excerpt=self.settings.excerpt,
            gate=gate,
        )

    def _hint(self, roster: Roster, name: str) -> str:
        skill = next(skill for skill in roster.skills if skill.name == name)
        # The host's own tool can't load a skill from one of our extra folders.
        if self._host is None or (self._hosts and name in roster.by_path):
            return hint_line(skill, by_reading(skill))
        return hint_line(skill, self._host.how_to_load(skill))


def breaker(client: Client | None) -> Breaker:
    server = client.endpoint.base_url if client else ""
    return Breaker(state_folder(APP) / "breaker.jsonl", server=server)


def _masked(text: str) -> str:
    from typesafe_client.kit.redact import redact

    return redact(text)


def where_it_failed(error: BaseException) -> str:
    """An unforeseen error's kind and place. Its message could hold the prompt."""
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {os.path.basename(frame.filename)}, line {frame.lineno}"
