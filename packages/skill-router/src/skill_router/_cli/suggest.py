"""`suggest` and `skills`."""

import sys
import time

import click

from typesafe_client.kit.cli import example, json_option, print_json, print_table
from typesafe_client.kit.files import decode
from typesafe_client.kit.text import one_line

from .. import _log
from .._models import Decision
from .._settings import MODES
from .options import roster_options, router_for, shortened

MAX_STDIN_BYTES = 16 << 20  # as much as the hook takes


@click.command(epilog=example('skill-router suggest "merge these PDFs" --skills ~/.claude/skills'))
@click.argument("text")
@roster_options
@click.option("--mode", type=click.Choice(MODES), help="In place of the setting.")
@json_option
def suggest(
    text: str, skills: tuple[str, ...], host: str | None, mode: str | None, as_json: bool
) -> None:
    """Name the skill that fits TEXT, or a short list, or say why none is named.

    With - as TEXT, read it from stdin.
    """
    if text == "-":
        data = sys.stdin.buffer.read(MAX_STDIN_BYTES + 1)
        text = decode(data, "the prompt", limit=MAX_STDIN_BYTES)
    started = time.monotonic()
    router = router_for(skills, host, mode=mode)
    decision = router.route(text)
    _log.record(decision, "suggest", started)
    if as_json:
        print_json(decision.to_json())
    else:
        _show(decision)


def _show(decision: Decision) -> None:
    ranker = "the judge" if decision.source == "judge" else "the built-in ranker"
    failure = decision.judge_failure
    rows = [
        ("skills" if len(decision.skills) > 1 else "skill", ", ".join(decision.skills) or "none"),
        ("reason", f"{decision.reason}: {decision.reason.meaning}"),
        ("detail", decision.detail),
        ("judge", failure and f"{failure.reason}: {failure.message}"),
        ("by", decision.candidates and ranker),
        *(
            ("" if place else "scores", f"{score:.2f}  {name}")
            for place, (name, score) in enumerate(decision.candidates)
        ),
        ("hint", decision.hint),
    ]
    for label, value in rows:
        if value:
            click.echo(f"{label:8}{one_line(str(value))}")


@click.command(epilog=example("skill-router skills --host codex"))
@roster_options
@json_option
def skills(skills: tuple[str, ...], host: str | None, as_json: bool) -> None:
    """List the roster, and say why any file was left out."""
    roster = router_for(skills, host).roster()
    if as_json:
        print_json(roster.to_json())
        return
    if roster.skills:
        rows = ((skill.name, shortened(skill.description)) for skill in roster.skills)
        print_table(["skill", "description"], rows)
    else:
        click.echo(
            "No skills were found. Name their folder with --skills, or in the folders setting."
        )
    if roster.left_out:
        click.echo()
        print_table(["left out", "why"], roster.left_out)
