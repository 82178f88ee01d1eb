"""The installed router and client commands, together, against the mock server."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from typesafe_client.testing import MockServer

EXAMPLES = Path(__file__).parents[1] / "packages/skill-router/examples/skills"
PROMPT = "merge these two PDF files"
TURN = json.dumps({"prompt": PROMPT})


@pytest.fixture
def judge():
    with MockServer() as server:
        yield server


@pytest.fixture
def run(tmp_path):
    """Run a command in a fresh home, in which Claude Code has the example skills."""
    shutil.copytree(EXAMPLES, tmp_path / ".claude/skills")
    base = {"HOME": str(tmp_path), "PATH": os.path.dirname(sys.executable)}

    def run(*command, env=None, stdin="", **options):
        options |= {"env": base | (env or {}), "cwd": tmp_path, "input": stdin, "timeout": 60}
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if "--json" in command else done.stdout

    return run


def test_suggest_works_with_no_key_and_through_two_calls_to_the_judge(run, judge):
    suggest = ("skill-router", "suggest", PROMPT, "--skills", EXAMPLES, "--json")
    local, judged = run(*suggest), run(*suggest, env=judge.env)
    assert (local["skill"], local["source"]) == ("pdf-tools", "local")
    assert (judged["skill"], judged["source"]) == ("pdf-tools", "judge")
    assert len(judge.requests) == 2


def test_the_command_that_install_writes_gives_the_hint(run, tmp_path):
    run("skill-router", "install", "claude")
    settings = json.loads((tmp_path / ".claude/settings.json").read_text())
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


@pytest.mark.skipif(sys.platform != "linux", reason="a memory cap")
def test_input_far_past_the_limits_is_refused_under_a_memory_cap(run, tmp_path):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20))

    laughs = "".join(f"l{n + 1}: &l{n + 1} [{f'*l{n}, ' * 9}]\n" for n in range(40))
    for name, front in {
        "huge": "",
        "laughs": f"l0: &l0 x\n{laughs}",
        "deep": "a: " + "[" * 60_000,
    }.items():
        (tmp_path / ".claude/skills" / name).mkdir()
        (tmp_path / ".claude/skills" / name / "SKILL.md").write_text(f"---\n{front}\n---\n")
    os.truncate(tmp_path / ".claude/skills/huge/SKILL.md", 4 << 30)

    roster = run("skill-router", "skills", "--json", preexec_fn=cap)
    assert ["limit" in file["why"] for file in roster["left_out"]] == [True] * 3
    assert "pdf-tools" in run("skill-router-hook", "claude", stdin=TURN, preexec_fn=cap)
    assert run("/bin/sh", "-c", "skill-router-hook claude < /dev/zero", preexec_fn=cap) == ""
    assert "larger than the limit" in run("skill-router", "log", "--json")[-1]["detail"]
