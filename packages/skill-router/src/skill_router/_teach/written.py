"""Examples that a model writes: what to ask about, and the asking."""

import hashlib
import multiprocessing
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.pool import IMapIterator, ThreadPool
from typing import NamedTuple

from typesafe_client import TypeSafeError
from typesafe_client.kit.text import one_line

from .._examples import Examples, Row, save_examples
from .._models import Skill
from .prompt import EXAMPLE_TOKENS, EXAMPLES, Excerpt, prompt_for, read_reply
from .teachers import Ask, Teacher

FAILURES_IN_A_ROW = 3


class Plan(NamedTuple):
    """What a teacher is to be asked.

    Attributes:
        batches: the skills of each request.
        stamps: by name, what stands for each of those skills' present text.
    """

    batches: list[Sequence[Excerpt]]
    stamps: dict[str, str]

    @property
    def prompts(self) -> list[str]:
        """The text of each request."""
        return [prompt_for(batch) for batch in self.batches]

    @property
    def prompt_tokens(self) -> int:
        """About how many tokens the model will read, at four bytes each."""
        return sum(len(prompt.encode(errors="replace")) for prompt in self.prompts) // 4

    @property
    def reply_tokens(self) -> int:
        """About how many tokens the model will write."""
        return len(self.stamps) * EXAMPLES * EXAMPLE_TOKENS


class _Answer(NamedTuple):
    examples: dict[str, list[str]]
    trouble: str | None = None  # why a skill that was asked about has none


def plan_for(skills: Sequence[Skill], teacher: Teacher) -> Plan:
    """A plan for those `skills` that no model has written about since they last changed."""
    taught = {(row.gold, row.stamp) for row in Examples().rows}
    stamps = {s.name: stamp for s in skills if (s.name, stamp := _stamp(s)) not in taught}
    excerpts = [Excerpt.of(skill) for skill in skills if skill.name in stamps]
    return Plan(_batched(excerpts, teacher.batch_size), stamps)


def carry_out(
    plan: Plan, teacher: Teacher, advance: Callable[[int], None]
) -> tuple[int, str | None]:
    """Ask, and save each reply as it comes. Returns the skills taught, and the latest trouble.

    Args:
        plan: what to ask.
        teacher: whom to ask.
        advance: is told how many more skills have been taught.
    """
    save_examples([])  # If the file can't be read or written, say so before tokens are spent.
    left = {each.name: each for batch in plan.batches for each in batch}
    trouble, failures = None, 0
    # Unlike an executor, this pool does not wait for its threads, so Ctrl-C ends the run at once.
    with teacher.session() as ask, ThreadPool(teacher.at_once) as pool:
        answer = partial(_answer, ask)

        def ask_about(batches: Iterable[Sequence[Excerpt]]) -> Iterator[list[_Answer]]:
            waiting = iter(batches)
            for batch in waiting:  # One at a time until one works: the user may not be signed in.
                yield [first := answer(batch)]
                if first.examples:
                    break
            yield from _as_they_come(pool.imap_unordered(answer, waiting))

        def arrivals() -> Iterator[list[_Answer]]:
            yield from ask_about(plan.batches)
            # A shorter request helps a model that lost its way, and parts a skill that it refuses
            # from the others.
            size = max(1, min(teacher.batch_size, len(left)) // 3)
            yield from ask_about(_batched(list(left.values()), size))

        for answers in arrivals():
            examples: dict[str, list[str]] = {}
            for each in answers:
                examples |= each.examples
                trouble = each.trouble or trouble
                failures = 0 if each.examples else failures + 1
            _save(examples, teacher.name, plan.stamps)
            advance(len(examples))
            for name in examples:
                del left[name]
            if failures >= FAILURES_IN_A_ROW:
                break
    return len(plan.stamps) - len(left), trouble


def _as_they_come(answers: "IMapIterator[_Answer]") -> Iterator[list[_Answer]]:
    """Each answer with any that are waiting behind it, since a save rewrites the whole file."""
    for first in answers:
        ready = [first]
        with suppress(multiprocessing.TimeoutError, StopIteration):
            while True:
                ready.append(answers.next(timeout=0))
        yield ready


def _answer(ask: Ask, batch: Sequence[Excerpt]) -> _Answer:
    try:
        reply = ask(prompt_for(batch))
    except TypeSafeError as error:
        return _Answer({}, str(error))
    examples = read_reply(reply, batch)
    if missing := [each.name for each in batch if each.name not in examples]:
        quoted = "" if examples else f' (it began "{one_line(reply[:200])}")'
        return _Answer(examples, f"the reply had too few usable examples for {missing[0]}{quoted}")
    return _Answer(examples)


def _save(examples: dict[str, list[str]], source: str, stamps: dict[str, str]) -> None:
    """Save `examples` in place of what a model wrote for those skills before."""
    rows = [Row(name, text, source, stamps[name]) for name in examples for text in examples[name]]
    if rows:
        save_examples(rows, drop=lambda old: bool(old.stamp) and old.gold in examples)


def _stamp(skill: Skill) -> str:
    """Unlike `Skill.stamp`, this must stay the same in later releases and on other machines."""
    words = " ".join(f"{skill.description} {skill.body()}".split())
    return hashlib.sha256(words.encode(errors="replace")).hexdigest()[:12]


def _batched(excerpts: Sequence[Excerpt], size: int) -> list[Sequence[Excerpt]]:
    return [excerpts[start : start + size] for start in range(0, len(excerpts), size)]
