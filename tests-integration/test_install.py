"""Each package installs alone, outside the checkout, and does its main job.

The sources are a clone and a git URL, by the READMEs' own lines, and the wheels in `dist`, which
`nox -s build` makes from the sdists.
"""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from email import message_from_bytes
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
CLIENT, ROUTER, GATE = PACKAGES = ("typesafe-client", "skill-router", "cron-gate")
COMMANDS = {CLIENT: "typesafe", ROUTER: ROUTER, GATE: GATE}
QUESTIONS = {"q": {"type": "bool", "instructions": "Is it?"}}
PROMPT = "merge these two PDF files"


def wheel(package):
    (found,) = ROOT.glob(f"dist/{package.replace('-', '_')}-*.whl")
    return found


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A repository of the working tree, changes that are not yet committed included."""
    copy = tmp_path_factory.mktemp("repository")
    for name in ("packages", "schemas"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns(".*", "training"))
    shutil.copy(ROOT / ".gitignore", copy)
    git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "test"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    return copy


def main_job(package, user, judge):
    if package == CLIENT:
        command = ("typesafe", "judge", "x", "--questions", json.dumps(QUESTIONS), "--json")
        assert user.run(*command, env=judge.env)["answers"]["q"]["bool"] == 0.5
    elif package == ROUTER:
        command = (ROUTER, "suggest", PROMPT, "--skills", "skills", "--json")
        assert user.run(*command)["skill"] == "pdf-tools"
    else:
        user.run(GATE, "define", "job", "--changed", "skills")
        assert [user.run(GATE, "run", "job", "--", "echo", "ran") for _ in range(2)] == [
            "ran\n",
            "",
        ]


async def tool_call(package, user, judge):
    tool, arguments, expected = {
        CLIENT: ("judge", {"state": "x", "questions": QUESTIONS}, '"bool": 0.5'),
        ROUTER: ("route", {"text": PROMPT}, '"skill": "pdf-tools"'),
        GATE: ("status", {}, '"job"'),
    }[package]
    server = StdioServerParameters(
        command=shutil.which(COMMANDS[package], path=user.env["PATH"]),
        args=["mcp", *(["--skills", "skills"] if package == ROUTER else [])],
        env=user.env | judge.env,
        cwd=user.folder,
    )
    async with Client(server) as client:
        assert tool in [listed.name for listed in (await client.list_tools()).tools]
        assert expected in (await client.call_tool(tool, arguments)).content[0].text


def use(package, user, judge, commands):
    """Do the main job with only the commands in that folder."""
    user.env["PATH"] = f"{commands}:/usr/bin:/bin"
    shutil.copytree(ROOT / "packages/skill-router/examples/skills", user.folder / "skills")
    main_job(package, user, judge)


@pytest.mark.parametrize("package", PACKAGES)
@pytest.mark.parametrize("source", ["./packages", '"git+'])
@pytest.mark.parametrize("installer", ["uv tool", "pipx", "pipx without uv"])
def test_the_readmes_line_installs_it(user, judge, repository, package, source, installer):
    readme = (ROOT / "packages" / package / "README.md").read_text("utf-8")
    lines = re.findall(rf"(?m)^{installer.removesuffix(' without uv')} install .*", readme)
    line = next(line for line in lines if source in line)
    commands = user.home / "bin"
    env = {
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
        "REPO": repository.as_uri(),
        "PIPX_DEFAULT_BACKEND": "pip" if "without" in installer else "uv",
        **dict.fromkeys(["UV_TOOL_DIR", "PIPX_HOME", "PIPX_MAN_DIR"], str(user.home / "tools")),
        **dict.fromkeys(["UV_TOOL_BIN_DIR", "PIPX_BIN_DIR"], str(commands)),
    }
    subprocess.run(line, shell=True, check=True, cwd=repository, env=os.environ | env)
    use(package, user, judge, commands)
    assert "needs the official SDK" in user.attempt(COMMANDS[package], "mcp").stderr
    if package != CLIENT:
        follow_the_advice_to_log_in(package, user)


def follow_the_advice_to_log_in(package, user):
    """This install has no `typesafe` command."""
    asks_for_a_judge = {
        ROUTER: [ROUTER, "check"],
        GATE: [GATE, "define", "job", "--question", "Is there work?"],
    }
    done = user.attempt(*asks_for_a_judge[package])
    advice = re.search(r"`([^`]* login)`", done.stdout + done.stderr)[1]
    assert "Usage:" in user.run("sh", "-c", f"{advice} --help")


@pytest.mark.parametrize("package", PACKAGES)
def test_its_wheel_installs_alone_and_serves_a_model(user, judge, package):
    python = user.home / "venv/bin/python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", python.parents[1]], check=True)
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python", python]
    subprocess.run([*install, wheel(CLIENT), f"{wheel(package)}[mcp]"], check=True, cwd=user.folder)
    present = {name for name, command in COMMANDS.items() if python.with_name(command).exists()}
    assert present == {CLIENT, package}
    use(package, user, judge, python.parent)
    asyncio.run(tool_call(package, user, judge))


def test_each_wheel_is_typed_and_each_schema_is_in_one_wheel():
    shipped = []
    for package in PACKAGES:
        with zipfile.ZipFile(wheel(package)) as archive:
            names = [name.partition("/")[2] for name in archive.namelist()]
        assert "py.typed" in names
        shipped += [name for name in names if name.startswith("schemas/")]
    schemas = [path.relative_to(ROOT).as_posix() for path in ROOT.glob("schemas/**/*.schema.json")]
    assert sorted(shipped) == sorted(schemas)


@pytest.mark.parametrize("package", [ROUTER, GATE])
def test_the_pin_on_the_client_keeps_out_the_strangers_release(package):
    (info,) = (
        entry for entry in zipfile.Path(wheel(package)).iterdir() if "dist-info" in entry.name
    )
    needs = message_from_bytes((info / "METADATA").read_bytes()).get_all("Requires-Dist")
    (pin,) = (need.specifier for need in map(Requirement, needs) if need.name == CLIENT)
    assert "0.0.0" not in pin
    assert wheel(CLIENT).name.split("-")[1] in pin
