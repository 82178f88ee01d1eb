"""Each package installs alone, outside the checkout, and does its main job.

The sources are the wheels in `dist`, which `nox -s build` makes from the sdists, and a git URL.
"""

import asyncio
import json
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
    """A git URL of the working tree, changes that are not yet committed included."""
    copy = tmp_path_factory.mktemp("repository")
    for name in ("packages", "schemas"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns(".*"))
    shutil.copy(ROOT / ".gitignore", copy)
    git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "test"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    return copy.as_uri()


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


@pytest.mark.parametrize("package", PACKAGES)
@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_a_package_installs_alone_and_works(user, judge, repository, package, source, installer):
    def requirement(name, extra=""):
        url = f"git+{repository}#subdirectory=packages/{name}"
        return f"{name}{extra} @ {url if source == 'git' else wheel(name).as_uri()}"

    with_mcp = installer == "uv"  # Half of the cells show that the extra is optional.
    wanted = [
        requirement(package, "[mcp]" * with_mcp),
        *[requirement(CLIENT)] * (package != CLIENT),
    ]
    python = user.home / "venv/bin/python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", python.parents[1]], check=True)
    install = (
        ["uv", "pip", "install", "--python", python]
        if with_mcp
        else ["pip", "--python", python, "install"]
    )
    subprocess.run(
        [sys.executable, "-m", *install, "--quiet", *wanted], check=True, cwd=user.folder
    )

    present = {name for name, command in COMMANDS.items() if python.with_name(command).exists()}
    assert present == {CLIENT, package}
    user.env["PATH"] = f"{python.parent}:/usr/bin:/bin"
    shutil.copytree(ROOT / "packages/skill-router/examples/skills", user.folder / "skills")
    main_job(package, user, judge)
    if with_mcp:
        asyncio.run(tool_call(package, user, judge))
    else:
        assert "needs the official SDK" in user.attempt(COMMANDS[package], "mcp").stderr


@pytest.mark.parametrize("package", PACKAGES)
def test_a_wheel_carries_the_schemas_and_its_types(package):
    inside = zipfile.Path(wheel(package), f"{package.replace('-', '_')}/")
    assert (inside / "py.typed").exists()
    for schema in ROOT.glob("schemas/**/*.json"):
        assert (inside / schema.relative_to(ROOT).as_posix()).read_bytes() == schema.read_bytes()


@pytest.mark.parametrize("package", [ROUTER, GATE])
def test_the_pin_on_the_client_keeps_out_the_strangers_release(package):
    (info,) = (
        entry for entry in zipfile.Path(wheel(package)).iterdir() if "dist-info" in entry.name
    )
    needs = message_from_bytes((info / "METADATA").read_bytes()).get_all("Requires-Dist")
    (pin,) = (need.specifier for need in map(Requirement, needs) if need.name == CLIENT)
    assert "0.0.0" not in pin
    assert wheel(CLIENT).name.split("-")[1] in pin
