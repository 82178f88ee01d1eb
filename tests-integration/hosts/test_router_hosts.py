"""skill-router inside the real Codex CLI, Gemini CLI and Hermes."""

import json
import re
import shutil
from pathlib import Path

import pytest
from agents import AGENTS, Codex, Gemini
from fake_model import REPLY

from typesafe_client.testing import MockServer

EXAMPLES = Path(__file__).parents[2] / "packages/skill-router/examples/skills"
PROMPT = "merge these two PDF files and compress the result"
LOADS = {
    "codex": '/.codex/skills/pdf-tools/SKILL.md"',
    "gemini": 'call activate_skill with the name "pdf-tools"',
    "hermes": 'call skill_view(name="pdf-tools")',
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


def roster(agent):
    listing = json.loads(agent.run("skill-router", "skills", "--host", agent.name, "--json"))
    return {skill["name"] for skill in listing["skills"]}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def skill(name, description="Does a thing."):
    return f"---\nname: {name}\ndescription: {description}\n---\nSteps.\n"


def test_the_hint_reaches_the_model_with_no_key(agent):
    agent.run("skill-router", "install", agent.name)
    assert REPLY in agent.ask(PROMPT)
    [hint] = hints(agent)
    assert LOADS[agent.name] in hint


def test_the_judges_choice_reaches_the_model(agent, judge):
    agent.env |= judge.env
    judge.answer(rank="video-clips", best="video-clips")
    agent.run("skill-router", "install", agent.name)
    agent.ask(PROMPT)
    [hint] = hints(agent)
    assert '"video-clips"' in hint
    assert [request.json["state"] for request in judge.requests] == [PROMPT, PROMPT]


def test_with_the_judge_hung_the_built_in_ranker_hints(agent, judge):
    agent.env |= judge.env
    judge.fail("hang", times=None)
    agent.run("skill-router", "install", agent.name)
    assert REPLY in agent.ask(PROMPT)
    [hint] = hints(agent)
    assert LOADS[agent.name] in hint
    assert last_decision(agent)["judge_failure"]["reason"] == "judge_timeout"


def test_with_the_judge_down_and_mode_on_the_turn_has_no_hint(agent):
    with MockServer() as gone:
        agent.env |= gone.env
    agent.run("skill-router", "config", "mode", "on")
    agent.run("skill-router", "install", agent.name)
    assert REPLY in agent.ask(PROMPT)
    assert not hints(agent)
    assert last_decision(agent)["reason"] == "judge_failed"


def test_the_turn_goes_through_once_the_package_is_gone(agent):
    agent.run("skill-router", "install", agent.name)
    [file] = [path for path in agent.own.glob("*.*") if "skill-router-hook" in path.read_text()]
    file.write_text(file.read_text().replace("/skill-router-hook", "/removed/skill-router-hook"))
    assert REPLY in agent.ask(PROMPT)
    assert PROMPT in agent.model.text
    assert not hints(agent)


def test_the_roster_is_what_the_host_shows_its_model(agent):
    skills = agent.own / "skills"
    for path, text in {
        skills / "a/SKILL.md": skill("probe-renamed"),
        skills / "probe-colon/SKILL.md": skill("probe-colon", "Use when: it rains"),
        skills / "probe-crlf/SKILL.md": skill("probe-crlf").replace("\n", "\r\n"),
        skills / "probe-bom/SKILL.md": "\ufeff" + skill("probe-bom"),
        skills / "probe-padded/SKILL.md": "\n" + skill("probe-padded"),
        skills / "probe-nameless/SKILL.md": "---\ndescription: Has no name.\n---\nSteps.\n",
        skills / "probe-undescribed/SKILL.md": "---\nname: probe-undescribed\n---\nSteps.\n",
        skills / "probe-bare/SKILL.md": "Only steps.\n",
        skills / "probe-lower/skill.md": skill("probe-lower"),
        skills / "category/probe-nested/SKILL.md": skill("probe-nested"),
        skills / "a/probe-inner/SKILL.md": skill("probe-inner"),
        skills / ".hidden/probe-hidden/SKILL.md": skill("probe-hidden"),
        skills / ".probe-dotted/SKILL.md": skill("probe-dotted"),
        skills / "1/2/3/4/probe-deep/SKILL.md": skill("probe-deep"),
        skills / "1/2/3/4/5/probe-deeper/SKILL.md": skill("probe-deeper"),
        skills / "1/2/3/4/5/6/probe-deepest/SKILL.md": skill("probe-deepest"),
        skills / "long/SKILL.md": skill("probe-long-" + "x" * 60),
        skills / "probe-wordy/SKILL.md": skill("probe-wordy", "Many words. " * 100),
        skills / "venv/SKILL.md": skill("probe-venv"),
        skills / "probe-off/SKILL.md": skill("probe-off"),
        skills / "probe-explicit/SKILL.md": skill("probe-explicit"),
        skills / "probe-explicit/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false",
        skills / "probe-windows/SKILL.md": skill("probe-windows", "Thing.\nplatforms: [windows]"),
        agent.home / "away/probe-linked/SKILL.md": skill("probe-linked"),
        agent.home / "away/file.md": skill("probe-file-link"),
        agent.home / ".agents/skills/probe-shared/SKILL.md": skill("probe-shared"),
        agent.project / ".agents/skills/probe-project/SKILL.md": skill("probe-project"),
        agent.project / f".{agent.name}/skills/probe-own/SKILL.md": skill("probe-own"),
    }.items():
        write(path, text)
    (skills / "probe-linked").symlink_to(agent.home / "away/probe-linked")
    (skills / "probe-file-link").mkdir()
    (skills / "probe-file-link/SKILL.md").symlink_to(agent.home / "away/file.md")
    agent.disable("probe-off")

    agent.ask("hello")
    ours = roster(agent)
    shown = set(re.findall(r"probe-[a-z-]+", agent.model.text))
    assert {name for name in ours if name.startswith("probe-")} == shown
    assert "probe-renamed" in shown
    assert [name for name in ours if name not in agent.model.text] == []


def test_a_codex_plugins_skill_goes_by_codexs_name_for_it(make):
    codex = make(Codex)
    market = codex.home / "market"
    plugin = {"name": "kit", "source": {"source": "local", "path": "./kit"}}
    listing = {"name": "market", "plugins": [plugin]}
    write(market / ".agents/plugins/marketplace.json", json.dumps(listing))
    write(market / "kit/.codex-plugin/plugin.json", '{"name": "kit", "version": "1.2.0"}')
    write(market / "kit/skills/probe/SKILL.md", skill("probe"))
    codex.run("codex", "plugin", "marketplace", "add", str(market))
    codex.run("codex", "plugin", "add", "kit@market")
    codex.ask("hello")
    assert "kit:probe" in codex.model.text
    assert "kit:probe" in roster(codex)


def test_a_gemini_extensions_skill_counts_until_it_is_disabled(make):
    gemini = make(Gemini)
    extension = gemini.own / "extensions/kit"
    write(extension / "gemini-extension.json", '{"name": "kit", "version": "1.0.0"}')
    write(extension / "skills/probe-kit/SKILL.md", skill("probe-kit"))
    gemini.ask("hello")
    assert "probe-kit" in gemini.model.text
    assert "probe-kit" in roster(gemini)
    gemini.run("gemini", "extensions", "disable", "kit")
    assert "probe-kit" not in roster(gemini)


def test_a_projects_env_file_cannot_choose_a_judge_through_gemini(make, judge):
    gemini = make(Gemini)
    write(gemini.project / ".env", "".join(f"{k}={v}\n" for k, v in judge.env.items()))
    gemini.run("skill-router", "install", "gemini")
    gemini.ask(PROMPT)
    assert hints(gemini)
    assert judge.requests == []
    assert last_decision(gemini)["judge_failure"]["reason"] == "no_judge"


def test_codexs_model_can_call_the_route_tool(make):
    codex = make(Codex)
    server = [shutil.which("skill-router"), "mcp", "--host", "codex"]
    codex.run("codex", "mcp", "add", "router", "--", *server)
    with (codex.own / "config.toml").open("a") as config:
        config.write("required = true\n")  # Or the turn may start before the server has.
    call = {"type": "function_call", "call_id": "1", "namespace": "mcp__router", "name": "route"}
    codex.model.calls.append(call | {"arguments": json.dumps({"text": PROMPT})})
    codex.ask("Which skill merges PDFs?")
    assert "Find the one skill" in codex.model.text
    [hint] = hints(codex)
    assert "/.codex/skills/pdf-tools/SKILL.md" in hint
