"""The router: all the reading, asking and remembering that one turn takes."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from typesafe_client import SettingsError
from typesafe_client.kit.deadline import Deadline
from typesafe_client.kit.folders import cache_folder, state_folder

from ._cache import Cache
from ._conversation import Conversation
from ._discovery import ListedSkill, OutOfTime, Roster, Scope, Watch, load_roster
from ._examples import Examples
from ._hint import by_reading, hint_line
from ._hosts import HOSTS, Host, default_hosts
from ._judge import Judge
from ._models import Candidate, Decision, Reason, Request, Skill, Verdict
from ._policy import decide, without_repeats
from ._ranker import Ranker
from ._request import read_request
from ._settings import APP, load_settings, whole_path

_Path = str | os.PathLike[str]


class _Index(NamedTuple):
    """What is routed over, and how to tell that it is out of date."""

    roster: Roster
    ranker: Ranker
    watch: Watch
    examples_stamp: str

    def best(self, request: Request, limit: int, deadline: Deadline) -> tuple[Candidate, ...]:
        return self.ranker.rank(request, limit=limit, deadline=deadline).candidates


class Router:
    """Names the skill that fits a prompt. Keep one: it notices changed skills by itself.

    Args:
        skills: folders that are the whole roster, searched at any depth with no host's rules.
            By default the roster is what `host` can load, or what any host can.
        host: an agent, such as "claude" or "codex". The hint says how to load a skill there.
        cwd: where the host looks for a project's skills; by default the working folder.
            Given this or `host`, no judge is asked if the project's files say where text goes.
        platform: Hermes's platform, such as "telegram", for the skills disabled on it.
        within: a folder out of which no link in `skills` is followed.
        listing: the host's own list of its skills, as (name, description, path). It overrules
            what the host's files say.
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
        # An agent may have started this process, with variables from its project's files.
        self._judge = Judge(self.settings, whole_path(cwd or "") if host or cwd else None)
        self._index: _Index | None = None
        self._listing = None if listing is None else [ListedSkill(*each) for each in listing]
        self._hosts: list[Host] = []
        exclude = self.settings.exclude
        if skills is None:
            self._hosts = [self._host] if self._host else default_hosts()
            self._scope = Scope(self.settings.folders, exclude, whole_path(cwd or ""), platform)
        else:
            folders = [skills] if isinstance(skills, str | os.PathLike) else skills
            fence = os.path.realpath(within) if within else None
            self._scope = Scope(tuple(map(whole_path, folders)), exclude, within=fence)
        # With these, another process makes a Router that has the same roster and index.
        self._arguments = {
            "skills": None if skills is None else self._scope.folders,
            "host": host,
            "cwd": self._scope.cwd,
            "platform": platform,
            "within": self._scope.within,
            "listing": self._listing,
            "folders": self.settings.folders,
            "exclude": exclude,
            "embedding_model": self.settings.embedding_model,
        }

    def route(
        self, text: str, *, conversation: str | None = None, loaded: Iterable[str] = ()
    ) -> Decision:
        """Decide on one prompt, within the `timeout` setting. Trouble is a reason, not an error.

        Args:
            text: the prompt, with whatever the host has put around it.
            conversation: an id that is the same for each turn of one conversation, so that a
                skill is not named again too soon.
            loaded: the skills that the agent has loaded already, by name or by path.
        """
        if self.settings.mode == "off":
            return Decision(Reason.OFF)
        try:
            if not text.strip():
                return Decision(Reason.EMPTY)
            return self._route(text, Conversation(self._conversations, conversation), loaded)
        except OutOfTime:
            self._finish_elsewhere()
            return Decision(Reason.INDEXING)
        except Exception as error:
            return Decision(Reason.ERROR, detail=where_it_failed(error))

    def roster(self) -> Roster:
        """The skills that are routed over now, and each file that was left out, with why."""
        return self._load(None).roster

    def ranker(self) -> Ranker:
        """The built-in ranker over the present roster and examples, for `index` and `eval`."""
        return self._load(None).ranker

    def rank(self, texts: Iterable[str]) -> Iterator[tuple[Request, tuple[Candidate, ...]]]:
        """Each prompt's request and the built-in ranker's best, before any threshold is applied.

        Args:
            texts: the prompts. All are ranked over the skills as they are at the first.
        """
        index = self._load(None)
        for text in texts:
            request = self._read(text, index.roster)
            yield request, () if request.skip else index.ranker.rank(request).candidates

    def verdict(self, text: str) -> Verdict:
        """Put both rounds to the judge, whatever the gate, so that any thresholds can be tried.

        There is no breaker and no stand-in: this raises TypeSafeError.

        Args:
            text: the prompt.
        """
        index = self._load(None)
        return self._judge.verdict(
            self._read(text, index.roster), index.roster.distinct, index.best
        )

    def _route(self, text: str, conversation: Conversation, loaded: Iterable[str]) -> Decision:
        settings, deadline = self.settings, Deadline(self.settings.timeout)
        index = self._load(Deadline(deadline.remaining * 0.6))
        request = self._read(text, index.roster)
        conversation.record_invoked(request.invoked)
        if request.skip:
            return Decision(request.skip)
        if not index.roster.skills:
            causes = (f"{file.path}: {file.why}" for file in index.roster.left_out)
            return Decision(Reason.NO_SKILLS, detail=next(causes, None))

        # Ranked first, so that it is there to stand in however long the judge takes.
        ranked = self._rank(index.ranker, request, Deadline(deadline.remaining * 0.7))
        skills, previous = index.roster.distinct, conversation.previous
        judged = self._judge.consult(request, skills, index.best, previous, deadline)
        decision = without_repeats(
            decide(request, ranked, judged, settings),
            loaded=index.roster.names_of(conversation.invoked.union(loaded)),
            # Whoever asks for a skill by name is told of it, however recently they were before.
            hinted=conversation.hinted(settings.repeat_after).difference(request.named),
            confidence=settings.confidence,
        )
        message = self._judge.context_from(request)
        conversation.record_turn(decision.skills, turns=settings.repeat_after, message=message)
        return decision._replace(hint=self._hint(index.roster, decision.skills))

    def _load(self, deadline: Deadline | None) -> _Index:
        """Raises OutOfTime."""
        index, examples = self._index, Examples()
        if index is None or index.examples_stamp != examples.stamp or not index.watch.holds():
            cache, model = Cache(self.cache), self.settings.embedding_model
            roster, watch = load_roster(self._scope, self._hosts, cache, deadline, self._listing)
            ranker = Ranker(roster.distinct, examples, cache=cache, model=model)
            index = self._index = _Index(roster, ranker, watch, examples.stamp)
        return index

    def _read(self, text: str, roster: Roster) -> Request:
        names = [skill.name for skill in roster.skills]
        request = read_request(text, names, most_chars=self.settings.suggest_chars)
        invoked = request.invoked
        if self._host and not self._host.expands_dollar_names:  # Nothing was loaded, then.
            invoked = frozenset(n for n in invoked if f"${n.rpartition(':')[2]}" not in text)
        # Whichever of two twins the person mentions, it is the first that is routed to.
        return request._replace(
            named=tuple(dict.fromkeys(roster.twins.get(name, name) for name in request.named)),
            refused=roster.names_of(request.refused),
            invoked=roster.names_of(invoked),
        )

    def _rank(
        self, ranker: Ranker, request: Request, deadline: Deadline
    ) -> tuple[Candidate, ...] | None:
        """None while the index is not ready."""
        ranking = ranker.rank(request, deadline=deadline)
        if not ranking.finished:
            self._finish_elsewhere()
        return ranking.candidates if ranking.candidates or ranking.finished else None

    def _hint(self, roster: Roster, names: tuple[str, ...]) -> str | None:
        def how_to_load(skill: Skill) -> str:
            # The host's own tool can't load a skill from one of our extra folders.
            if self._host is None or (self._hosts and skill.name in roster.by_path):
                return by_reading(skill)
            return self._host.how_to_load(skill)

        skills = {skill.name: skill for skill in roster.skills if skill.name in names}
        return hint_line([skills[name] for name in names], how_to_load) if names else None

    def _finish_elsewhere(self) -> None:
        from subprocess import DEVNULL, PIPE, Popen

        # -P: the working folder is some project's, and must not supply modules.
        command = [sys.executable, "-P", "-m", f"{__package__}._finish"]
        with suppress(OSError):
            process = Popen(
                command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True
            )
            assert process.stdin
            with process.stdin as pipe:
                pipe.write(json.dumps(self._arguments).encode())


def where_it_failed(error: BaseException) -> str:
    """An unforeseen error's kind and place. Its message could hold the prompt."""
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {os.path.basename(frame.filename)}, line {frame.lineno}"
