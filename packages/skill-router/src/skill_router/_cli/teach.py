"""`teach`."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from typesafe_client.kit.cli import example
from typesafe_client.kit.tables import Table
from typesafe_client.kit.tables.options import table_options
from typesafe_client.kit.text import one_line

from .._examples import Examples, Row, examples_path, save_examples
from .._hosts import HOSTS
from .._labels import read_labels
from .._router import Router
from .._teach.history import examples_in
from .._teach.labelled import save_labelled
from .._teach.prompt import OPENING_CHARS
from .._teach.teachers import TEACHERS, Teacher, find_teacher
from .._teach.written import carry_out, plan_for
from .._transcripts import past_turns, transcripts_of
from .index import build_index
from .options import roster_options, router_with_skills
from .output import counted, progress_bar, tracked

SHOWN = 5  # rows that were left out


@click.command(
    epilog=example(
        "skill-router teach --with claude --dry-run",
        "skill-router teach --from prompts.csv --skills ~/.claude/skills",
        "skill-router teach --history",
    )
)
@click.option(
    "--with",
    "teacher",
    type=click.Choice(TEACHERS, case_sensitive=False),
    help="Have this agent's model, or the chat backend, write ten for each new or edited skill.",
)
@click.option(
    "--from",
    "file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Take them from a file with the columns `text` and `gold`, as `eval` does.",
)
@click.option(
    "--history", is_flag=True, help="Take them from your Claude Code and Codex transcripts."
)
@click.option("--model", metavar="NAME", help="For --with: a model other than its default.")
@click.option("--dry-run", is_flag=True, help="Print what would be sent or saved, and stop.")
@roster_options
@table_options
def teach(
    teacher: str | None,
    file: Path | None,
    history: bool,
    model: str | None,
    dry_run: bool,
    skills: tuple[str, ...],
    host: str | None,
    table: Callable[..., Table],
) -> None:
    """Give the router example prompts for your skills, so that it names them more often.

    Only --with sends anything. The examples are kept in one file, which you may edit or share.
    """
    if sum(map(bool, (teacher, file, history))) != 1:
        raise click.UsageError("pass one of --with, --from and --history")
    if model and not teacher:
        raise click.UsageError("--model goes only with --with")
    router = router_with_skills(skills, host)
    if teacher:
        _from_model(router, find_teacher(teacher, model, router.settings), dry_run)
    elif file:
        _from_file(router, table(file, ["text"]), dry_run)
    else:
        _from_history(router, host, dry_run)


def _from_model(router: Router, teacher: Teacher, dry_run: bool) -> None:
    skills = router.roster().distinct
    plan = plan_for(skills, teacher)
    if not plan.batches:
        click.echo("Every skill has been taught, and none has changed since. Nothing was sent.")
        return
    asked = len(plan.stamps)
    click.echo(
        f"{'Would send' if dry_run else 'Sending'} the name, description and first "
        f"{OPENING_CHARS:,} characters of {counted(asked, 'skill')}, with secrets masked,\n"
        f"to {teacher.destination}:\n{counted(len(plan.batches), 'request')}, of about "
        f"{plan.prompt_tokens:,} tokens in and {plan.reply_tokens:,} out.",
        err=True,
    )
    if dry_run:
        click.echo("\n".join(plan.prompts))
        return
    with _interrupted_by_sigterm(), progress_bar("Teaching", asked) as advance:
        taught, trouble = carry_out(plan, teacher, advance)
    if taught:
        build_index(router)
        click.echo(f"Taught {counted(taught, 'skill')}. The examples are in {examples_path()}.")
    if taught < asked:
        raise click.ClickException(
            f"{asked - taught:,} of {counted(asked, 'skill')} got no examples: {trouble}\n"
            "Run this again to ask about only those."
        )


@contextmanager
def _interrupted_by_sigterm() -> Iterator[None]:
    """As Ctrl-C does, so that no agent is left running."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _from_file(router: Router, table: Table, dry_run: bool) -> None:
    labelled, left_out = read_labels(table, router.roster())
    for line, why in list(left_out.items())[:SHOWN]:
        click.echo(one_line(f"Left out line {line}: {why:.200}."), err=True)
    if len(left_out) > SHOWN:
        click.echo(f"Left out {counted(len(left_out) - SHOWN, 'more such row')}.", err=True)
    rows = [Row(each.gold, each.text, "file") for each in labelled]
    if dry_run:
        _show_new(rows)
    else:
        _added(router, save_labelled(rows, router.roster()), len(rows))


def _from_history(router: Router, host: str | None, dry_run: bool) -> None:
    readable = [each for each in HOSTS.values() if each.transcripts]
    # The examples serve every host, so one whose own transcripts we can't read learns from all.
    hosts = [each for each in readable if each.name == host] or readable
    paths = {each: transcripts_of(each) for each in hosts}
    if not any(paths.values()):
        homes = " or ".join(each.home() for each in hosts)
        click.echo(f"No transcripts were found in {homes}, so there is nothing to learn from.")
        return
    roster = router.roster()
    turns = (
        turn
        for each in hosts
        for turn in past_turns(tracked(paths[each], f"Reading {each.title}"), each, roster)
    )
    rows = examples_in(turns, {skill.name for skill in roster.skills})
    read = counted(sum(map(len, paths.values())), "transcript")
    click.echo(f"Read {read}. Nothing was sent.", err=True)
    if dry_run:
        _show_new(rows)
    else:
        _added(router, save_examples(rows) if rows else 0, len(rows))


def _show_new(rows: list[Row]) -> None:
    known = {(row.gold, row.text) for row in Examples().rows}
    new = [pair for pair in dict.fromkeys((r.gold, r.text) for r in rows) if pair not in known]
    for gold, text in new:
        click.echo(one_line(f"{gold or 'no skill'}: {text}"))
    click.echo(f"Would add {counted(len(new), 'example')} to {examples_path()}.", err=True)


def _added(router: Router, new: int, found: int) -> None:
    build_index(router)
    known = f" It had the other {found - new:,} already." if found > new else ""
    click.echo(f"Added {counted(new, 'example')} to {examples_path()}.{known}")
