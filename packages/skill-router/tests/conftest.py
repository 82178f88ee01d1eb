import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from skill_router._cli import main

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

EXAMPLES = Path(__file__).parents[1] / "examples" / "skills"
_OURS = ("TYPESAFE_", "SKILL_ROUTER_", "XDG_", "CLAUDE_", "CODEX_", "GEMINI_", "HERMES_")
_OURS += ("COPILOT_", "OPENCODE_", "OPENCLAW_", "PI_", "QWEN_")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty home, with none of the machine's own settings, keys or skills in reach."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(_OURS) or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    if os.name == "nt":  # Hermes's default home is elsewhere there.
        monkeypatch.setenv("HERMES_HOME", str(home / ".hermes"))
    monkeypatch.setenv("SKILL_ROUTER_HOME", str(home / "router"))
    monkeypatch.setenv("TYPESAFE_CLIENT_HOME", str(home / "client"))
    # Even with the [local] extra installed, these tests download nothing.
    monkeypatch.setattr("skill_router._cli.index.has_extra", lambda: False)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"))
    return home


@pytest.fixture
def project(home, monkeypatch):
    """A repository, which is the working folder."""
    (home / "project" / ".git").mkdir(parents=True)
    monkeypatch.chdir(home / "project")
    return home / "project"


@pytest.fixture
def write():
    """Write text, bytes or JSON, making the folders."""

    def write(path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        content = json.dumps(content) if isinstance(content, dict) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def add_skill(write):
    def add_skill(folder, description="Does a thing.", *, name=None, front="", body="Steps."):
        head = f"name: {name or folder.name}\ndescription: {description}\n{front}"
        return write(folder / "SKILL.md", f"---\n{head}\n---\n{body}\n")

    return add_skill


@pytest.fixture
def skills(home):
    """The example skills, as Claude Code's personal ones."""
    return shutil.copytree(EXAMPLES, home / ".claude" / "skills")


@pytest.fixture
def configure(home, write):
    return lambda text: write(home / "router" / "config.toml", text)


@pytest.fixture
def judge(home, typesafe_mock):
    """The mock, chosen as the judge. It checks each request against the schemas."""
    return typesafe_mock


@pytest.fixture
def cli(project):
    def cli(*arguments, status=0, stdin=None):
        words = [str(argument) for argument in arguments]
        result = CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in words and not status else result.output

    return cli


@pytest.fixture
def hook(project):
    """Run the installed hook, which must exit 0, and return its reply if it gives one."""

    def hook(*arguments, stdin):
        data = json.dumps(stdin).encode() if isinstance(stdin, dict) else stdin
        command = [shutil.which("skill-router-hook"), *arguments]
        done = subprocess.run(command, input=data, capture_output=True, timeout=60)
        assert done.returncode == 0
        assert b"Traceback" not in done.stderr
        return json.loads(done.stdout) if done.stdout else None

    return hook
