"""`status` and `check`."""

from typing import Any

import click

from typesafe_client import Client, NoJudgeError, SettingsError
from typesafe_client.kit.cli import example, json_option, print_json, print_table
from typesafe_client.kit.consent import unused_keys

from .._examples import Examples
from .._hosts import HOSTS
from .._hosts.install import hook_state, is_present
from .._judge import breaker
from .._ranker.download import find_model, has_extra
from .._settings import load_settings, settings_path
from .install import teach_advice
from .options import roster_options, router_for

CHECK_SECONDS = 15


@click.command(epilog=example("skill-router status --host codex"))
@roster_options
@json_option
def status(skills: tuple[str, ...], host: str | None, as_json: bool) -> None:
    """Show the mode, judge, roster, thresholds, breaker and hooks. Asks no one."""
    router = router_for(skills, host)
    settings, roster = router.settings, router.roster()
    try:
        client, no_judge = settings.judge(), None
    except (NoJudgeError, SettingsError) as error:
        client, no_judge = None, str(error)
    fuse, examples = breaker(client), Examples()
    report = {
        "mode": settings.mode,
        "sends": client is not None and settings.mode in ("auto", "on"),
        **_about(client),
        "no_judge": no_judge,
        "unused_keys": unused_keys(client),
        "skills": len(roster.skills),
        "left_out": len(roster.left_out),
        "examples": len(examples.rows),
        "example_problems": examples.problems,
        "tier": "local" if find_model(settings.embedding_model, router.cache) else "base",
        "confidence": settings.confidence,
        "gate": settings.gate,
        "fits": settings.fits,
        "breaker": {"failures": fuse.failures, "open_for": round(fuse.open_for)},
        "hooks": {name: hook_state(each, settings.timeout) for name, each in HOSTS.items()},
        "settings": str(settings_path()),
    }
    if as_json:
        print_json(report)
    else:
        print_table(["", ""], _rows(report, host))
        if not examples.rows:
            click.echo(teach_advice(host))


@click.command(epilog=example("skill-router check"))
@json_option
def check(as_json: bool) -> None:
    """Try the judge's key, or say which is missing. Sends no prompt, and costs nothing."""
    try:
        client = load_settings().judge()
    except NoJudgeError as error:
        raise click.ClickException("\n".join([str(error), *unused_keys(None)])) from None
    client.check(deadline=CHECK_SECONDS)
    breaker(client).succeeded()
    about = _about(client)
    if as_json:
        print_json({"ok": True, **about})
    else:
        key = f"takes the key from {about['key_source']}" if about["key_source"] else "needs no key"
        click.echo(f"{about['backend']} at {about['base_url']} {key}")


def _about(client: Client | None) -> dict[str, str | None]:
    endpoint = client.endpoint if client else None
    return {
        "backend": endpoint.backend.name if endpoint else None,
        "base_url": endpoint.base_url if endpoint else None,
        "model": endpoint.model if endpoint else None,
        "key_source": endpoint.key.source if endpoint and endpoint.key else None,
    }


def _rows(report: dict[str, Any], host: str | None) -> list[tuple[str, str]]:
    sends = "prompts go to the judge" if report["sends"] else "nothing is sent"
    fuse = report["breaker"]
    state = f"open for {fuse['open_for']} s" if fuse["open_for"] else "closed"
    judge = "{backend}, {model} at {base_url}".format_map(report)
    waiting = ", until `skill-router index` is run" * (report["tier"] == "base" and has_extra())
    thresholds = "confidence {confidence:.2f}, gate {gate:.2f}, fits {fits:.2f}"
    hooks = {n: state for n, state in report["hooks"].items() if n == host or is_present(HOSTS[n])}
    return [
        ("mode", f"{report['mode']}: {sends}"),
        ("backend", report["no_judge"] or judge),
        ("key", report["key_source"] or "none"),
        *(("", sentence) for sentence in report["unused_keys"]),
        ("roster", "{skills} skills, {left_out} left out".format_map(report)),
        ("examples", f"{report['examples']:,} taught"),
        *(("", problem) for problem in report["example_problems"]),
        ("ranker", f"{report['tier']} tier" + waiting),
        ("thresholds", thresholds.format_map(report)),
        ("breaker", f"{state}; failures in a row: {fuse['failures']}"),
        *((f"{name} hook", state) for name, state in hooks.items()),
        *([] if hooks else [("hooks", "no agent was found")]),
        ("settings", report["settings"]),
    ]
