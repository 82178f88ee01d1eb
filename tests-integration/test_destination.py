"""Every program that can ask a judge sends to the one server that the user chose."""

import asyncio
import json
import shutil
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from typesafe_client.testing import MockServer

SKILLS = Path(__file__).parents[1] / "packages/skill-router/examples/skills"
PROMPT = "merge these two PDF files"
QUESTION = "Is there work to do?"


def call_tools(user, program, *calls):
    server = StdioServerParameters(
        command=shutil.which(program, path=user.env["PATH"]),
        args=["mcp"],
        env=user.env,
        cwd=user.folder,
    )

    async def main():
        async with Client(server) as client:
            for tool, arguments in calls:
                await client.call_tool(tool, arguments)

    asyncio.run(main())


def client_server(user):
    questions = {"q": {"type": "bool", "instructions": QUESTION}}
    call_tools(user, "typesafe", ("judge", {"state": PROMPT, "questions": questions}))


def router_server(user):
    call_tools(user, "skill-router", ("route", {"text": PROMPT}))


def gate_server(user):
    gate = {"name": "job", "question": QUESTION, "sources": [{"text": PROMPT}]}
    check, done = ("check", {"name": "job"}), ("done", {"name": "job"})
    call_tools(user, "cron-gate", ("define", gate), check, done, check)


def hook(user):
    user.run("skill-router-hook", "claude", stdin=json.dumps({"prompt": PROMPT}))


def tick(user):
    user.run("cron-gate", "define", "job", "--question", QUESTION, "--text", PROMPT)
    for _ in range(2):
        user.run("cron-gate", "run", "job", "--", "true")


def command(user):
    user.run("typesafe", "judge", PROMPT, "--ask", QUESTION)


@pytest.fixture(autouse=True)
def skills(user):
    shutil.copytree(SKILLS, user.home / ".claude/skills")


@pytest.mark.parametrize("ask", [command, client_server, hook, tick])
def test_a_keyless_local_server_comes_before_a_gateway_whose_key_is_saved(user, judge, ask):
    with MockServer(key=None) as local:
        tables = f'[typesafe]\nbase_url = "{local.url}"\n[openrouter]\nbase_url = "{judge.url}"'
        user.configure("typesafe-client", tables)
        user.run("typesafe", "login", "--backend", "openrouter", stdin=judge.key)
        ask(user)
    assert ({request.key for request in local.requests}, judge.requests) == ({""}, [])


@pytest.mark.parametrize("ask", [client_server, router_server, gate_server, hook])
def test_a_base_url_is_followed_only_if_no_project_has_set_it(user, judge, ask):
    user.env |= judge.env
    (user.folder / ".env").write_text(f"TYPESAFE_BASE_URL={judge.url}\n")
    ask(user)
    assert judge.requests == []
    (user.folder / ".env").unlink()
    ask(user)
    assert judge.requests
