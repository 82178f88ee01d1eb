"""skill-router's hook inside each of the nine real agents. A turn is slow, so each shows much."""

import json
import re
import shutil
from pathlib import Path

import pytest
from agents import AGENTS, Claude, Codex, Copilot, Gemini, OpenClaw, Qwen, write
from fake_model import REPLY
from messy_home import make_a_mess

from typesafe_client.testing import MockServer

EXAMPLES = Path(__file__).parents[2] / "packages/skill-router/examples/skills"
PROMPT = "merge these two PDF files and compress the result"
LOADS = {
    "claude": 'call the Skill tool with "pdf-tools"',
    "codex": '/.codex/skills/pdf-tools/SKILL.md"',
    "gemini": 'call activate_skill with the name "pdf-tools"',
    "hermes": 'call skill_view(name="pdf-tools")',
    "copilot": 'call the skill tool with "pdf-tools"',
    "opencode": 'call the skill tool with the name "pdf-tools"',
    "openclaw": '/.openclaw/skills/pdf-tools/SKILL.md"',
    "pi": '/.pi/agent/skills/pdf-tools/SKILL.md"',
    "qwen": 'call the skill tool with "pdf-tools"',
}


@pytest.fixture
def make(tmp_path, hosts_bin, model):
    def make(kind):
        agent = kind(tmp_path, hosts_bin, model)
        shutil.copytree(EXAMPLES, agent.own / "skills")
        return agent

    return make


@pytest.fixture(params=AGENTS)
def agent(request, make):
    return make(AGENTS[request.param])


@pytest.fixture
def judge():
    with MockServer() as server:
        yield server


def hints(agent):
    return set(re.findall(r"\[skill-router\].*", agent.model.text))


def last_decision(agent):
    return json.loads(agent.run("skill-router", "log", "--json"))[-1]


def install_at(agent, program):
    """Install the hook as if it were at `program`."""
    agent.run("skill-router", "install", agent.name)
    real = shutil.which("skill-router-hook")
    files = [path for path in agent.own.rglob("*") if path.is_file() and real in path.read_text()]
    assert files
    for path in files:
        path.write_text(path.read_text().replace(real, str(program)))


def test_on_a_messy_home_the_roster_is_the_hosts_and_a_skill_is_hinted_until_it_is_loaded(agent):
    make_a_mess(agent)
    agent.run("skill-router", "config", "repeat_after", "0")
    agent.run("skill-router", "install", agent.name)
    agent.model.calls.append(agent.loading(agent.own / "skills/pdf-tools/SKILL.md"))
    assert REPLY in agent.ask(PROMPT)
    [hint] = hints(agent)
    assert LOADS[agent.name] in hint
    assert agent.roster() == agent.listed() - agent.built_in
    assert {"probe-crlf", "probe-linked"} <= agent.roster()
    assert "probe-off" not in agent.roster()

    assert REPLY in agent.ask_again(PROMPT)
    assert last_decision(agent)["reason"] == "already_loaded"


def test_the_turn_goes_through_with_the_hook_hung(agent):
    program, started = agent.home / "skill-router-hook", agent.home / "started"
    write(program, f"#!/bin/sh\ntouch {started}\nwhile [ -e {started} ]; do sleep 1; done\n")
    program.chmod(0o755)
    agent.run("skill-router", "config", "timeout", "0.1")
    install_at(agent, program)
    try:
        assert REPLY in agent.ask(PROMPT)
        assert PROMPT in agent.model.text
    finally:
        started.unlink()  # That lets the hook go, and fails if it never ran.


def test_the_turn_goes_through_once_the_package_is_gone(agent):
    install_at(agent, agent.home / "removed/skill-router-hook")
    assert REPLY in agent.ask(PROMPT)
    assert PROMPT in agent.model.text
    assert not hints(agent)


def test_openclaw_starts_after_the_hook_has_come_and_gone(make):
    openclaw = make(OpenClaw)
    openclaw.configure(plugins={"allow": ["browser"]})
    openclaw.run("skill-router", "install", "openclaw")
    openclaw.run("openclaw", "config", "validate")
    openclaw.run("skill-router", "uninstall", "openclaw")
    assert "skill-router" not in openclaw.run("openclaw", "config", "validate")


@pytest.mark.parametrize(
    ("kind", "name"), [(Claude, "security-review"), (Copilot, "github-pr-media")]
)
def test_a_built_in_skill_is_hinted_once_the_host_has_listed_it(make, kind, name):
    agent = make(kind)
    agent.run("skill-router", "install", agent.name)
    agent.ask("hello")
    agent.ask_again(f"use {name} on this pull request")
    [hint] = hints(agent)
    assert f'kill tool with "{name}"' in hint


def test_the_judges_choice_reaches_the_model(make, judge):
    claude = make(Claude)
    claude.env |= judge.env
    judge.answer(rank="video-clips", best="video-clips")
    claude.run("skill-router", "install", "claude")
    claude.ask(PROMPT)
    [hint] = hints(claude)
    assert '"video-clips"' in hint
    assert [request.json["state"] for request in judge.requests] == [PROMPT, PROMPT]


def test_with_the_judge_hung_the_built_in_ranker_hints(make, judge):
    claude = make(Claude)
    claude.env |= judge.env
    judge.fail("hang", times=None)
    claude.run("skill-router", "install", "claude")
    assert REPLY in claude.ask(PROMPT)
    [hint] = hints(claude)
    assert LOADS["claude"] in hint
    assert last_decision(claude)["judge_failure"]["reason"] == "judge_timeout"


@pytest.mark.parametrize(
    ("kind", "file"),
    [(Claude, ".claude/settings.json"), (Gemini, ".env"), (Qwen, ".qwen/settings.json")],
)
def test_a_projects_variables_cannot_choose_a_judge(make, judge, kind, file):
    agent = make(kind)
    lines = "".join(f"{name}={value}\n" for name, value in judge.env.items())
    write(agent.project / file, lines if file == ".env" else {"env": judge.env})
    agent.run("skill-router", "install", agent.name)
    agent.ask(PROMPT)
    assert hints(agent)
    assert judge.requests == []
    assert last_decision(agent)["judge_failure"]["reason"] == "no_judge"


def test_codexs_model_can_call_the_route_tool(make):
    codex = make(Codex)
    server = [shutil.which("skill-router"), "mcp", "--host", "codex"]
    codex.run("codex", "mcp", "add", "router", "--", *server)
    with (codex.own / "config.toml").open("a") as config:
        config.write("required = true\n")  # Or the turn may start before the server has.
    call = {"namespace": "mcp__router", "name": "route", "arguments": {"text": PROMPT}}
    codex.model.calls.append(call)
    codex.ask("Which skill merges PDFs?")
    [hint] = hints(codex)
    assert "/.codex/skills/pdf-tools/SKILL.md" in hint
