"""The hook as a host runs it."""

import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from skill_router._hook import MAX_INPUT_BYTES

PROMPT = "merge these PDF files"
EVENTS = {"claude": "UserPromptSubmit", "codex": "UserPromptSubmit", "gemini": "BeforeAgent"}
TURN = {"prompt": PROMPT}


@pytest.mark.parametrize("host", EVENTS)
def test_the_reply_has_only_the_hosts_own_keys(hook, skills, tmp_path, host):
    (tmp_path / f".{host}").mkdir()
    skills.rename(tmp_path / f".{host}/skills")
    event = {"hook_event_name": EVENTS[host], "session_id": "1", "transcript_path": "none.jsonl"}
    reply = hook(host, stdin=TURN | event | {"cwd": str(tmp_path)})
    hint = reply["hookSpecificOutput"].pop("additionalContext")
    assert reply == {"hookSpecificOutput": {"hookEventName": EVENTS[host]}}
    assert hint.startswith('[skill-router] The skill "pdf-tools" may fit')


@pytest.mark.parametrize("message", [PROMPT, [{"type": "text", "text": PROMPT}, {"type": "image"}]])
def test_hermes_has_a_contract_of_its_own(hook, skills, monkeypatch, message):
    monkeypatch.setenv("HERMES_HOME", str(skills.parent))
    [(key, hint)] = hook("hermes", stdin={"extra": {"user_message": message}}).items()
    assert key == "context"
    assert 'skill_view(name="pdf-tools")' in hint


def test_a_session_is_not_hinted_twice(hook, skills):
    replies = [hook("claude", stdin=TURN | {"session_id": session}) for session in "aab"]
    assert [bool(reply) for reply in replies] == [True, False, True]


@pytest.mark.parametrize(
    ("arguments", "stdin", "why"),
    [
        ([], TURN, "must be a host"),
        (["cursor"], TURN, "must be a host"),
        (["claude", "--fast"], TURN, "must be a host"),
        (["claude"], b"", "not a JSON object"),
        (["claude"], b"[1]", "not a JSON object"),
        (["claude"], b"[" * 100_000, "not a JSON object"),
        (["claude"], b"\xff", "not UTF-8"),
        (["claude"], {"prompt": 7}, "no prompt"),
        (["hermes"], {"extra": "x"}, "no prompt"),
        (["claude"], json.dumps(TURN).encode().ljust(MAX_INPUT_BYTES + 1), "limit of 16,777,216"),
    ],
    ids=range(10),
)
def test_bad_input_is_a_silence_with_a_reason(hook, cli, skills, arguments, stdin, why):
    assert hook(*arguments, stdin=stdin) is None
    [line] = cli("log", "--json")
    assert line["reason"] == "bad_input"
    assert why in line["detail"]


def test_odd_but_usable_input_is_routed(hook, skills, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    turn = {"prompt": f"{PROMPT} é", "cwd": 7, "session_id": ["x"]}
    data = b"\xef\xbb\xbf" + json.dumps(turn, ensure_ascii=False).encode()
    assert hook("claude", stdin=data.ljust(MAX_INPUT_BYTES))


def test_an_empty_prompt_is_not_logged(hook, cli, skills):
    assert hook("qwen", stdin={"prompt": ""}) is None
    assert cli("log", "--json") == []


def test_bad_settings_send_nothing(hook, cli, skills, judge, configure):
    configure('mood = "local"')
    assert hook("claude", stdin=TURN) is None
    assert judge.requests == []
    assert "mood is not a setting" in cli("log")


def test_it_ends_though_stdin_never_does(cli, configure):
    configure("timeout = 0.1")
    command = [shutil.which("skill-router-hook"), "claude"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        assert process.wait(30) == 0
    assert cli("log", "--json")[0]["reason"] == "timeout"


def test_it_exits_0_though_no_one_reads_its_reply(skills, project):
    command = [shutil.which("skill-router-hook"), "claude"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.close()
        process.stdin.write(json.dumps(TURN).encode())
    assert process.returncode == 0


def test_the_hint_still_comes_when_the_judge_hangs(hook, skills, judge, configure):
    configure("timeout = 2")
    judge.fail("hang")
    assert hook("claude", stdin=TURN)


def test_twenty_hooks_at_once_all_hint_and_all_log(hook, cli, skills, configure):
    configure("timeout = 50")
    with ThreadPoolExecutor(20) as pool:
        assert all(pool.map(lambda _: hook("claude", stdin=TURN), range(20)))
    assert len(cli("log", "--json", "-n", 99)) == 20


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it needs platformdirs")
@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "hermes"])
def test_a_warm_keyless_hook_imports_nothing_heavy(skills, home, project, write, host):
    skills.parent.rename(home / f".{host}")
    write(home / ".hermes/config.yaml", "skills: {disabled: [x]}")
    write(home / ".codex/config.toml", "model = 'x'")
    time.sleep(0.05)
    env = {"HOME": str(home), "PYTHONPROFILEIMPORTTIME": "1", "PATH": os.environ["PATH"]}
    turn = json.dumps(TURN | {"extra": {"user_message": PROMPT}})
    for _ in range(2):
        command = ["skill-router-hook", host]
        done = subprocess.run(command, env=env, input=turn, capture_output=True, text=True)
    assert "pdf-tools" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "json" in imported
    heavy = "yaml click requests jsonschema filelock platformdirs dataclasses tomllib subprocess"
    assert imported.isdisjoint(heavy.split())
