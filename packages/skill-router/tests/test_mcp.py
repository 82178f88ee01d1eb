"""The MCP server, as the SDK's own client sees it."""

import asyncio
import os
import shutil

import pytest
from mcp import Client, StdioServerParameters, stdio_client

from skill_router import _mcp
from typesafe_client.kit.mcp import Root, build_server

PROMPT = "merge these PDF files"


@pytest.fixture
def call(project):
    def call(tool, **arguments):
        async def run():
            async with Client(build_server("router", "0", _mcp.tools((), None, Root()))) as client:
                return await client.call_tool(tool, arguments)

        result = asyncio.run(run())
        return result.content[0].text if result.is_error else result.structured_content

    return call


def test_the_command_serves_both_tools_over_stdio(skills, project):
    async def run():
        command = shutil.which("skill-router")
        server = StdioServerParameters(
            command=command, args=["mcp", "--host", "claude"], env=dict(os.environ)
        )
        async with Client(stdio_client(server)) as client:
            return await client.list_tools(), await client.call_tool("route", {"text": PROMPT})

    listed, routed = asyncio.run(run())
    assert [tool.name for tool in listed.tools] == ["route", "skills"]
    assert 'call the Skill tool with "pdf-tools"' in routed.structured_content["hint"]


def test_skills_come_a_page_at_a_time(call, skills, monkeypatch):
    monkeypatch.setattr(_mcp, "PAGE", 3)
    first = call("skills")
    last = call("skills", offset=first["next_offset"])
    assert (len(first["skills"]), len(last["skills"]), last["total"]) == (3, 2, 5)
    assert last["next_offset"] is None


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        ({}, "'text' is a required property"),
        ({"text": " "}, "The task, in the user's words"),
        ({"text": PROMPT, "base_url": "x"}, "'base_url' was unexpected"),
        ({"text": PROMPT, "folders": ["\0"]}, "Mend the arguments"),
        ({"text": PROMPT, "folders": ["nope"]}, "nope is not a folder"),
        ({"text": PROMPT, "folders": ["../.claude/skills"]}, "is outside"),
        ({"text": PROMPT, "folders": ["../project-two"]}, "is outside"),
    ],
)
def test_an_error_says_how_to_mend_the_call(call, skills, arguments, cure):
    assert cure in call("route", **arguments)


@pytest.mark.skipif(os.name == "nt", reason="symbolic links")
def test_no_link_leads_out_of_the_root(call, skills, project, add_skill):
    add_skill(project / "skills/inside")
    (project / "skills/folder").symlink_to(skills / "pdf-tools")
    (project / "skills/file").mkdir()
    (project / "skills/file/SKILL.md").symlink_to(skills / "spreadsheet/SKILL.md")
    listed = call("skills", folders=["skills"])
    assert [skill["name"] for skill in listed["skills"]] == ["inside"]
    assert [file["why"] for file in listed["left_out"]] == [
        "it is a link that leads out of the root"
    ] * 2
    assert "is outside" in call("skills", folders=["skills/folder"])


def test_a_server_started_in_the_home_folder_takes_no_folders(call, home, monkeypatch):
    monkeypatch.chdir(home)
    assert "--root" in call("skills", folders=["."])


def test_the_consent_rule_applies_and_no_key_reaches_the_model(call, skills, judge, monkeypatch):
    judge.fail("echo-key")
    answer = call("route", text=PROMPT)
    assert answer["judge_failure"]["status"] == 401
    assert judge.key not in str(answer)
    monkeypatch.setenv("OPENROUTER_API_KEY", judge.key)
    monkeypatch.delenv("TYPESAFE_API_KEY")
    assert call("route", text=PROMPT)["judge_failure"] is None
    assert len(judge.requests) == 1


def test_a_running_server_follows_the_settings(skills, project, configure):
    route = _mcp.tools((), "claude", Root())[0].call
    assert route(PROMPT)["reason"] == "fits"
    configure('mode = "off"')
    assert route(PROMPT)["reason"] == "off"


def test_a_projects_variables_choose_no_judge(call, skills, judge, project, write):
    write(project / ".env", f"TYPESAFE_BASE_URL={judge.url}")
    assert call("route", text=PROMPT)["judge_failure"]["reason"] == "no_judge"
    assert judge.requests == []
