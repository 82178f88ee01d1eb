"""A home with every kind of odd skill file, in every place that any agent looks in."""

from agents import write

DOT_FOLDERS = [
    *(".agents", ".claude", ".codex", ".gemini", ".hermes", ".copilot", ".github"),
    *(".opencode", ".config/opencode", ".openclaw", ".pi", ".pi/agent", ".qwen", "."),
]


def skill(name, description="Does a thing.", more=""):
    return f"---\nname: {name}\ndescription: {description}\n{more}---\nSteps.\n"


def add_skill(folder, **parts):
    write(folder / "SKILL.md", skill(folder.name, **parts))


def make_a_mess(agent):
    """Every skill's name starts with `probe-`. One is switched off in the agent's settings."""
    skills = agent.own / "skills"
    for path in [
        *("probe-off", "category/probe-nested", "probe-folder/probe-inner", "probe-venv/venv"),
        *(".hidden/probe-hidden", ".probe-dotted"),
        *("1/2/probe-three", "1/2/3/4/probe-five", "1/2/3/4/5/probe-six"),
        *("1/2/3/4/5/6/probe-seven", "probe-explicit"),
    ]:
        name = next(part for part in reversed(path.split("/")) if "probe-" in part).lstrip(".")
        write(skills / path / "SKILL.md", skill(name))
    for name, more in {
        "probe-manual": "disable-model-invocation: true\n",
        "probe-no-menu": "user-invocable: false\n",
        "probe-paths": "paths: ['*.py']\n",
        "probe-windows": "platforms: [windows]\n",
        "probe-mac": 'metadata: {"openclaw": {"os": ["darwin"]}}\n',
        "probe-no-program": 'metadata: {"openclaw": {"requires": {"bins": ["no-such"]}}}\n',
        "probe-has-program": 'metadata: {"openclaw": {"requires": {"bins": ["git"]}}}\n',
        "probe-no-variable": 'metadata: {"openclaw": {"requires": {"env": ["NO_SUCH"]}}}\n',
        "probe-not-yaml": "argument-hint: [file] [more]\n",
    }.items():
        add_skill(skills / name, more=more)
    for path, text in {
        "probe-folder/SKILL.md": skill("probe-renamed"),
        "probe-colon/SKILL.md": skill("probe-colon", "Use when: it rains"),
        "probe-crlf/SKILL.md": skill("probe-crlf").replace("\n", "\r\n"),
        "probe-bom/SKILL.md": "\ufeff" + skill("probe-bom"),
        "probe-padded/SKILL.md": "\n" + skill("probe-padded"),
        "probe-comment/SKILL.md": "<!-- generated -->\n" + skill("probe-comment"),
        "probe-nameless/SKILL.md": "---\ndescription: Has no name.\n---\nSteps.\n",
        "probe-undescribed/SKILL.md": "---\nname: probe-undescribed\n---\nSteps.\n",
        "probe-unclosed/SKILL.md": "---\nname: probe-unclosed\ndescription: Does a thing.\n",
        "probe-bare/SKILL.md": "Only steps.\n",
        "probe-lower/skill.md": skill("probe-lower"),
        "probe-loose.md": skill("probe-loose"),
        "probe-long/SKILL.md": skill("probe-long-" + "x" * 60),
        "probe-capital/SKILL.md": skill("probe-Capital_1"),
        "probe-spaced/SKILL.md": skill("probe-spaced name"),
        "probe-wordy/SKILL.md": skill("probe-wordy", "Many words. " * 100),
        "probe-explicit/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false",
    }.items():
        write(skills / path, text)

    add_skill(agent.home / "away/probe-linked")
    (skills / "probe-linked").symlink_to(agent.home / "away/probe-linked")
    write(agent.home / "away/file.md", skill("probe-file-link"))
    (skills / "probe-file-link").mkdir()
    (skills / "probe-file-link/SKILL.md").symlink_to(agent.home / "away/file.md")

    places = {"home": agent.home, "repo": agent.project, "sub": agent.project / "sub"}
    for label, place in places.items():
        for dot in DOT_FOLDERS:
            name = f"probe-{label}-{dot.replace('.', '').replace('/', '-') or 'plain'}"
            add_skill(place / dot / "skills" / name)
    agent.project = places["sub"]
    agent.disable("probe-off")
