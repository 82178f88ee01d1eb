"""The roster is the host's list for skills that come in plugins, and under untidy settings."""

import json

import pytest
from agents import AGENTS, Claude, Codex, Copilot, write
from messy_home import add_skill, skill

COMMAND = "---\ndescription: Does a thing.\n---\nSteps."


@pytest.fixture
def make(tmp_path, hosts_bin, model):
    return lambda kind: kind(tmp_path, hosts_bin, model)


def agreed(agent):
    """The skills that the agent lists, which must be our roster."""
    agent.ask("hello")
    listed = agent.listed() - agent.built_in
    assert agent.roster() == listed
    return listed


def add_plugin(market, name, skills=(), commands=(), manifest=None, **entry):
    """Make a plugin in Claude Code's format, and return its entry for the marketplace."""
    for path in skills:
        write(market / name / path / "SKILL.md", skill(f"{name}-{path.split('/')[-1].strip('.')}"))
    for path in commands:
        write(market / name / path, COMMAND)
    if manifest is not None:
        write(market / name / ".claude-plugin/plugin.json", {"name": name, **manifest})
    return {"name": name, "source": f"./{name}", **entry}


def publish(market, entries):
    listing = {"name": "shop", "owner": {"name": "shop"}, "plugins": entries}
    write(market / ".claude-plugin/marketplace.json", listing)


def test_claudes_plugins(make):
    claude = make(Claude)
    market = claude.home / "market"
    paths = {"skills": ["./skills/office/a", "./more/"], "commands": ["./cmds", "./one/c.md"]}
    entries = [
        add_plugin(
            market,
            "paths",
            ["skills/plain", "skills/office/a", "skills/office/no", "more/b", "skills/with space"],
            ["cmds/d.md", "cmds/sub/e.md", "one/c.md", "commands/replaced.md"],
            paths,
        ),
        add_plugin(market, "renamed", ["x/a", "skills/b"], [], {"name": "other", "skills": "./x"}),
        add_plugin(market, "root", ["."], [], {}),
        add_plugin(market, "both", [".", "skills/a"], [], {}),
        add_plugin(market, "cmd", ["commands/x"], ["commands/x/no.md", "commands/x/y/no.md"]),
        add_plugin(market, "entry", ["extra/a", "skills/b"], strict=False)
        | {"skills": ["./extra"]},
        add_plugin(market, "off", ["skills/a"], [], {"defaultEnabled": False}),
        {"name": "subset", "source": "./", "strict": False, "skills": ["./skills/chosen"]},
        add_plugin(market, "project", ["skills/a"]),
    ]
    add_skill(market / "skills/chosen")
    add_skill(market / "skills/not-chosen")
    write(market / "cmd/commands/bare.md", "No front matter.")
    publish(market, entries)
    claude.run("claude", "plugin", "marketplace", "add", str(market))
    for name in (entry["name"] for entry in entries):
        scope = "project" if name == "project" else "user"
        claude.run("claude", "plugin", "install", f"{name}@shop", "--scope", scope)
    add_skill(market / "cmd/skills/live")
    add_plugin(claude.own / "skills", "among", ["skills/a"], [], {})
    add_skill(claude.own / "commands/group/x")
    write(claude.own / "commands/group/x/sibling.md", COMMAND)
    assert {"subset:chosen", "cmd:live", "among:a", "group:x", "project:a"} <= agreed(claude)

    claude.project /= "sub"
    claude.project.mkdir()
    assert "project:a" not in agreed(claude)

    known = json.loads((claude.own / "plugins/known_marketplaces.json").read_text())
    known["shop"]["source"] = {"source": "github", "repo": "shop/shop"}
    write(claude.own / "plugins/known_marketplaces.json", known)
    claude.configure(extraKnownMarketplaces={})
    assert agreed(claude) & {"subset:chosen", "cmd:live"} == {"subset:chosen"}


def test_codexs_plugins(make):
    codex = make(Codex)
    market = codex.home / "market"
    manifests = {"plain": {}, "one": {"skills": "./x/"}, "two": {"skills": ["./x", "./y/c"]}}
    entries = [
        {"name": name, "source": {"source": "local", "path": f"./{name}"}} for name in manifests
    ]
    write(market / ".agents/plugins/marketplace.json", {"name": "shop", "plugins": entries})
    for name, more in manifests.items():
        write(
            market / name / ".codex-plugin/plugin.json", {"name": name, "version": "1.2.0"} | more
        )
        for path in ("skills/a", "x/b", "y/c"):
            add_skill(market / name / path)
    codex.run("codex", "plugin", "marketplace", "add", str(market))
    for name in manifests:
        codex.run("codex", "plugin", "add", f"{name}@shop")
    local = codex.own / "plugins/cache/shop/plain/local"
    write(local / ".codex-plugin/plugin.json", {"name": "plain"})
    add_skill(local / "skills/local")
    plugins = {name for name in agreed(codex) if ":" in name}
    assert plugins == {"plain:local", "one:b", "two:b", "two:c"}


def test_copilots_plugins_and_folders(make):
    copilot = make(Copilot)
    market = copilot.home / "market"
    publish(market, [add_plugin(market, "sold", ["skills/a"], [], {})])
    add_plugin(market, "direct", ["x/b", "skills/no"], [], {"skills": ["./x"]})
    add_skill(copilot.home / "custom/c")
    write(copilot.project / ".claude/commands/d.md", COMMAND)
    copilot.run("copilot", "plugin", "marketplace", "add", str(market))
    copilot.run("copilot", "plugin", "install", "sold@shop")
    copilot.run("copilot", "plugin", "install", str(market / "direct"))
    copilot.run("copilot", "skill", "add", str(copilot.home / "custom"))
    assert agreed(copilot) == {"sold-a", "direct-b", "c", "d"}


@pytest.mark.parametrize(("host", "name"), [("gemini", "probe"), ("qwen", "kit:probe")])
def test_an_extensions_skill_counts_until_it_is_disabled(make, host, name):
    agent = make(AGENTS[host])
    extension = agent.own / "extensions/kit"
    write(extension / f"{host}-extension.json", {"name": "kit", "version": "1.0.0"})
    add_skill(extension / "skills/probe")
    assert name in agreed(agent)
    agent.run(host, "extensions", "disable", "kit")
    assert name not in agent.roster()


@pytest.mark.parametrize(
    ("host", "is_read"), [("claude", False), ("pi", False), ("copilot", True), ("opencode", True)]
)
def test_settings_with_a_trailing_comma(make, host, is_read):
    agent = make(AGENTS[host])
    add_skill(agent.own / "skills/on")
    add_skill(agent.own / "skills/off")
    agent.disable("off")
    path = agent.own / agent.settings_file
    path.write_text(path.read_text()[:-1] + ",}")
    assert agreed(agent) == ({"on"} if is_read else {"on", "off"})
