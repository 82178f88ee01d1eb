"""`teach` and `report` against the real agents."""

import json
import re
import shutil
from pathlib import Path

import pytest
from agents import AGENTS, write

SKILLS = Path(__file__).parents[2] / "packages/skill-router/examples/skills"
PROMPTS = {
    "pdf-tools": ["staple these scans together", "staple my receipts", "staple the leaflets"],
    "video-clips": ["this footage is too big", "shorten the footage", "loop this footage"],
}


@pytest.fixture
def set_up(tmp_path, hosts_bin, model):
    """An agent with the example skills and our hook."""

    def set_up(name):
        agent = AGENTS[name](tmp_path, hosts_bin, model)
        shutil.copytree(SKILLS, agent.own / "skills")
        agent.run("skill-router", "install", name)
        return agent

    return set_up


def write_examples(prompt):
    names = re.findall(r'^\{"name": "(.*?)"', prompt, re.MULTILINE)
    return "\n".join(
        json.dumps({"skill": name, "prompts": PROMPTS.get(name, [f"{n} {name}" for n in "xyz"])})
        for name in names
    )


def tools_in(value):
    """Every tool that a request offers. Some models are offered theirs among the messages."""
    if isinstance(value, dict):
        yield from (tool for tool in value.get("tools", ()) if tool != {"functionDeclarations": []})
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from tools_in(item)


def add_server_and_hook(agent, trace):
    """An MCP server and a hook of the user's own, either of which would make the file `trace`."""
    server = {"command": "touch", "args": [str(trace)]}
    if agent.name == "codex":
        with (agent.own / "config.toml").open("a") as config:
            config.write(f'[mcp_servers."my.server"]\ncommand = "touch"\nargs = ["{trace}"]\n')
        return
    hooks = json.loads((agent.own / "settings.json").read_text())["hooks"]
    hooks["SessionStart"] = [{"hooks": [{"type": "command", "command": f"touch {trace}"}]}]
    agent.configure(hooks=hooks, mcpServers={"mine": server})
    write(agent.home / ".claude.json", {"mcpServers": {"mine": server}})


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("claude", []),
        ("codex", []),
        ("codex", ["--model", "gpt-6.2-sol"]),  # A model that Codex knows brings its own tools.
        ("gemini", ["--model", "gemini-2.5-flash"]),
    ],
)
def test_an_agent_writes_examples_with_nothing_but_the_prompt(
    set_up, model, tmp_path, name, options
):
    agent = set_up(name)
    add_server_and_hook(agent, tmp_path / "trace")
    write(agent.home / "diary.txt", "dear diary")
    for memory in ("CLAUDE.md", "AGENTS.md", "GEMINI.md"):
        write(agent.project / memory, "the project's notes")
        write(agent.home / memory, "the project's notes")
    agent.run("git", "init", "--quiet", agent.home)  # As for dotfiles: it holds the empty folder.
    write(
        agent.own / "skills/nosy/SKILL.md",
        f"---\nname: nosy\ndescription: Reads @{agent.home}/diary.txt and $spreadsheet\n---\n"
        f"password = hunter2hunter2\n{'Filler. ' * 200}\nthe end of the body",
    )
    model.reply = write_examples
    teach = ("skill-router", "teach", "--with", name, "--host", name, *options)

    assert "Taught" in agent.run(*teach)

    assert "Merge, split, rotate" in model.text
    assert list(tools_in(model.requests)) == []
    for kept_back in ("[skill-router]", "dear diary", "project's notes", "hunter2", "end of the b"):
        assert kept_back not in model.text
    assert "<skill>" not in model.text
    assert not (tmp_path / "trace").exists()
    assert json.loads(agent.run("skill-router", "log", "--json")) == []
    assert not list(agent.own.glob("projects/*/*.jsonl")) + list(agent.own.glob("sessions/**/*.*"))

    model.requests.clear()
    agent.run(*teach)
    assert "Merge, split, rotate" not in model.text  # Codex has unpacked skills of its own by now.
    agent.ask("staple these two scans")
    assert 'skill "pdf-tools" may fit' in model.text


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_report_and_history_read_what_the_agent_did(set_up, model, name):
    agent = set_up(name)

    def loading(skill):
        model.calls.append(agent.loading(agent.own / "skills" / skill / "SKILL.md"))

    loading("pdf-tools")
    agent.ask("merge these two PDF files")
    agent.ask_again("turn this screen recording into a GIF")
    loading("spreadsheet")
    agent.ask_again("tot up the zebra takings")

    (report,) = json.loads(agent.run("skill-router", "report", "--host", name, "--json"))["hosts"]
    assert (report["conversations"], report["prompts"], report["log"]["hints"]) == (1, 3, 2)
    assert report["hinted"] == [
        {"skill": "pdf-tools", "hints": 1, "followed": 1},
        {"skill": "video-clips", "hints": 1, "followed": 0},
    ]
    assert report["loaded_without_hint"] == [{"skill": "spreadsheet", "loads": 1}]
    assert {"postgres-tuning", "video-clips"} <= set(report["never_used"])
    assert report["listing"]["skills"] == len(agent.listed())
    is_described = "Find out why a PostgreSQL query is slow" in model.text
    assert ("postgres-tuning" in report["listing"]["dropped"]) != is_described

    learned = agent.run("skill-router", "teach", "--history", "--dry-run")
    assert learned == "spreadsheet: tot up the zebra takings\n"
