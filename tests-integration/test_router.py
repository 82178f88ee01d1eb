"""The installed router and client commands, together, against the mock server."""

import json
import shutil
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "packages/skill-router/examples/skills"
PROMPT = "merge these two PDF files"
TURN = json.dumps({"prompt": PROMPT})


@pytest.fixture
def run(user):
    """Run a command in a fresh home, in which Claude Code has the example skills."""
    shutil.copytree(EXAMPLES, user.home / ".claude/skills")
    return user.run


def test_suggest_works_with_no_key_and_through_two_calls_to_the_judge(run, judge):
    suggest = ("skill-router", "suggest", PROMPT, "--skills", EXAMPLES, "--json")
    local, judged = run(*suggest), run(*suggest, env=judge.env)
    assert (local["skill"], local["source"]) == ("pdf-tools", "local")
    assert (judged["skill"], judged["source"]) == ("pdf-tools", "judge")
    assert len(judge.requests) == 2


def test_the_command_that_install_writes_gives_the_hint(run, user):
    run("skill-router", "install", "claude")
    settings = json.loads((user.home / ".claude/settings.json").read_text())
    command = settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
    reply = json.loads(run("/bin/sh", "-c", command, env={"PATH": ""}, stdin=TURN))
    assert '"pdf-tools"' in reply["hookSpecificOutput"]["additionalContext"]


def test_a_saved_key_chooses_the_judge_and_the_calls_reach_the_ledger(run, judge):
    where = {"TYPESAFE_BASE_URL": judge.url}
    run("skill-router-hook", "claude", env=where, stdin=TURN)
    assert judge.requests == []
    run("typesafe", "login", env=where, stdin=judge.key)
    run("skill-router-hook", "claude", env=where, stdin=TURN)
    assert [line["source"] for line in run("skill-router", "log", "--json")] == ["local", "judge"]
    assert "skill-router" in run("typesafe", "usage")


@pytest.mark.parametrize(
    ("backend", "variable"),
    [("openrouter", "OPENROUTER_API_KEY"), ("vercel", "AI_GATEWAY_API_KEY")],
)
def test_a_gateways_key_is_used_only_once_its_backend_is_set(run, judge, backend, variable):
    key = {variable: judge.key}
    run("skill-router", "config", f"{backend}.base_url", judge.url)
    run("skill-router-hook", "claude", env=key, stdin=TURN)
    assert judge.requests == []
    run("skill-router", "config", "backend", backend)
    assert "pdf-tools" in run("skill-router-hook", "claude", env=key, stdin=TURN)
    assert [request.route for request in judge.requests] == [backend] * 2


def test_the_breaker_opens_across_hook_processes(run, judge):
    judge.fail("402", times=None)
    for _ in range(5):
        assert "pdf-tools" in run("skill-router-hook", "claude", env=judge.env, stdin=TURN)
    assert len(judge.requests) == 3
    failures = [line["judge_failure"]["reason"] for line in run("skill-router", "log", "--json")]
    assert failures == ["judge_failed"] * 3 + ["breaker_open"] * 2
