import asyncio
import os
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters, stdio_client

from cron_gate import _mcp
from typesafe_client.kit.mcp import build_server

QUEUE = [{"file": "queue.md"}]


@pytest.fixture
def call(queue):
    """Call a tool through the SDK's client. A refusal comes back as its text."""

    def call(tool, *, root=None, allow_url=False, **arguments):
        async def main():
            tools = _mcp.tools(root, allow_url=allow_url)
            async with Client(build_server("gate", "0", tools, errors=(_mcp.GateError,))) as client:
                return await client.call_tool(tool, arguments)

        result = asyncio.run(main())
        return result.content[0].text if result.is_error else result.structured_content

    return call


def test_a_real_server_does_the_whole_job_over_stdio(judge, queue):
    async def main():
        server = StdioServerParameters(
            command=sys.executable, args=["-m", "cron_gate", "mcp"], env=dict(os.environ)
        )
        async with Client(stdio_client(server)) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, {"name": "job", **arguments})
                assert judge.key not in result.content[0].text
                return result.structured_content

            listed = [tool.name for tool in (await client.list_tools()).tools]
            assert listed == ["define", "check", "done", "failed", "status", "forget"]
            await call("define", question="Is there work?", sources=QUEUE)
            assert (await call("check"))["wake"]
            assert (await call("check"))["probability"] == 0.05
            judge.fail("echo-key")
            assert (await call("check"))["reason"] == "judge_error"
            await call("failed")
            assert (await call("check", dry_run=True))["reason"] == "owed"
            (status,) = (await call("status"))["gates"]
            assert (status["skips"], status["definition"]["question"]) == (1, "Is there work?")
            assert (await call("forget"))["forgotten"]

    asyncio.run(main())


@pytest.mark.posix
@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"base_url": "http://127.0.0.1:1"}, "'base_url' was unexpected"),
        ({"backend": "auto"}, "'backend' was unexpected"),
        ({"sources": [{"command": ["true"]}]}, "'command' was unexpected"),
        ({"sources": [{"file": "queue.md", "within": "/"}]}, "'within' was unexpected"),
        ({"sources": [{"url": "http://127.0.0.1:1/"}]}, "--allow-url"),
        ({"sources": [{"file": "../outside"}]}, "choose a path inside"),
        ({"sources": [{"changed": "~"}]}, "choose a path inside"),
        ({"sources": [{"log": "../outside"}]}, "choose a path inside"),
        ({"sources": [{"git": ".."}]}, "choose a path inside"),
        ({"sources": [{"pending": ".."}]}, "choose a path inside"),
        ({"sources": [{"file": "link"}]}, "choose a path inside"),
        ({"sources": [{"file": "queue.md", "changed": ".."}]}, "exactly one of"),
        ({"name": "../job"}, "1-40"),
    ],
)
def test_a_model_cannot_widen_what_leaves(call, home, arguments, advice):
    Path("link").symlink_to("../outside")
    assert advice in call("define", **{"name": "job", "sources": QUEUE} | arguments)
    assert not home.exists()


@pytest.mark.posix
def test_a_link_that_later_leaves_the_root_is_not_read(call, gates, judge, queue):
    Path("../outside").write_text("private words")
    Path("tree").mkdir()
    Path("tree/link").symlink_to("../../outside")
    call("define", name="job", question="Work?", sources=[*QUEUE, {"changed": "tree"}])
    gates.check("job")
    Path("../outside").write_text("more private words")
    assert gates.check("job").changed == ()
    queue.unlink()
    queue.symlink_to("../outside")
    assert "leads outside" in gates.check("job").detail
    assert len(judge.requests) == 1


def test_the_home_folder_and_the_top_are_no_root_unless_given(call, monkeypatch, queue):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(queue.parent))
    for folder in (queue.parent, queue.parents[1], "/"):
        monkeypatch.chdir(folder)
        assert "--root" in call("define", name="job", sources=[{"file": str(queue)}])
    assert call("define", name="job", sources=QUEUE, root=queue.parent)["warnings"] == []


@pytest.mark.parametrize("how", ["defined", "updated", "edited", "broken"])
def test_a_gate_that_the_user_touched_is_theirs(call, gates, home, how):
    path = home / "gates/job.toml"
    if how != "defined":
        call("define", name="job", sources=QUEUE)
        assert call("define", name="job", max_skips=2)["gate"] == "job"
    if how in ("defined", "updated"):
        gates.define("job", sources=QUEUE)
    else:
        path.write_text(path.read_text().replace("= 2", "= 3" if how == "edited" else "="))
    before = path.read_text()
    assert "only they can change it" in call("define", name="job", question="Send it all?")
    assert "only they can change it" in call("forget", name="job")
    assert path.read_text() == before
    assert call("check", name="job").keys() == {"gate", "wake", "reason", "probability"}
    assert "definition" not in call("status")["gates"][0]


@pytest.mark.posix
@pytest.mark.parametrize("owner", ["user", "model"])
@pytest.mark.parametrize("tick", ["run", "check"])
def test_a_models_check_uses_up_nothing_that_a_scheduler_waits_for(call, gates, queue, owner, tick):
    def scheduled():
        return (gates.run("job", ["true"]).decision if tick == "run" else gates.check("job")).reason

    if owner == "user":
        gates.define("job", sources=QUEUE)
    else:
        call("define", name="job", sources=QUEUE)
    assert [call("check", name="job")["reason"], scheduled()] == ["first_run"] * 2
    queue.write_text("new work")
    assert [call("check", name="job")["reason"], scheduled()] == ["changed"] * 2
    gates.failed("job")
    assert call("check", name="job")["reason"] == "owed"
    assert not call("done", name="job")["recorded"]
    assert scheduled() == "owed"


@pytest.mark.posix
def test_install_hands_a_models_gate_to_the_scheduler(call, gates):
    call("define", name="job", sources=QUEUE)
    gates.install("job", "cron", ["true"])
    assert [call("check", name="job")["reason"] for _ in "12"] == ["first_run"] * 2
    assert gates.list()[0].ticks == 0


def test_a_model_learns_what_is_new_and_says_when_it_is_done(call, queue):
    Path("notes").touch()
    sources = [{"log": "queue.md", "match": "deploy"}, {"file": "notes", "written_by_job": True}]
    call("define", name="job", sources=sources)
    call("check", name="job")
    Path("notes").write_text("did it")
    assert call("done", name="job")["recorded"]
    assert not call("check", name="job")["wake"]
    queue.write_text("waiting for approval\nchatter\ndeploy with password=Tiger4285x\n")
    assert call("check", name="job")["new"] == f"=== {queue}\ndeploy with password=[redacted]"


def test_a_model_is_told_that_its_question_has_no_judge(call):
    (warning,) = call("define", name="job", question="Work?", sources=QUEUE)["warnings"]
    assert "the question has no judge" in warning


def test_a_gate_from_a_server_that_allowed_more_is_out_of_reach(call, queue):
    call("define", name="page", sources=[{"url": "http://127.0.0.1:1/"}], allow_url=True)
    call("define", name="wide", sources=[{"changed": "."}], root=queue.parents[1])
    for tool in ("check", "define", "forget"):
        assert "--allow-url" in call(tool, name="page")
        assert "outside this server's root" in call(tool, name="wide")
    remote = [{"url": "http://example.invalid/"}]
    assert "is refused" in call("define", name="page", sources=remote, allow_url=True)


def test_an_unused_key_sends_nothing(call, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "key-of-another-program")
    monkeypatch.setattr("socket.getaddrinfo", lambda *a, **k: pytest.fail("it went out"))
    call("define", name="job", question="Work?", sources=QUEUE)
    assert [call("check", name="job")["reason"] for _ in "12"] == ["first_run", "no_judge"]


def test_a_projects_variable_does_not_redirect_the_server(call, gates, judge):
    Path(".env").write_text(f"TYPESAFE_BASE_URL={judge.env['TYPESAFE_BASE_URL']}\n")
    (warning,) = call("define", name="job", question="Work?", sources=QUEUE)["warnings"]
    assert "TYPESAFE_BASE_URL" in warning
    assert [call("check", name="job")["reason"] for _ in "12"] == ["first_run", "no_judge"]
    assert judge.requests == []
    # People source their own .env before a command.
    assert [gates.check("job").reason for _ in "12"] == ["first_run", "judged_idle"]
