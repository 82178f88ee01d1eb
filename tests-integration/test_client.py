"""The installed `typesafe` command against the mock server."""

import os
import pty
import subprocess
from pathlib import Path

import pytest

QUESTIONS = Path(__file__).parents[1] / "packages/typesafe-client/examples/questions.json"


@pytest.mark.parametrize(
    ("backend", "variable"),
    [
        ("typesafe", "TYPESAFE_API_KEY"),
        ("openrouter", "OPENROUTER_API_KEY"),
        ("vercel", "AI_GATEWAY_API_KEY"),
    ],
)
def test_all_three_types_are_answered_on_all_three_routes(user, judge, backend, variable):
    user.configure("typesafe-client", f'[{backend}]\nbase_url = "{judge.url}"')
    user.env[variable] = judge.key
    judge.answer(refund=0.82, team="technical", urgency={1: 0.6, 2: 0.4})
    answers = user.run("typesafe", "judge", "state", "--questions", QUESTIONS, "--json")["answers"]
    assert [answer[answer["type"]] for answer in answers.values()] == [0.82, "technical", 1.4]
    assert user.run("typesafe", "check", "--json")["backend"] == judge.requests[0].route == backend


def test_a_key_typed_at_a_terminal_is_not_echoed(user, judge):
    user.env["TYPESAFE_BASE_URL"] = judge.url
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    with subprocess.Popen(["typesafe", "login"], env=user.env, start_new_session=True, **streams):
        screen = b""
        while not screen.endswith(b": "):
            screen += os.read(ours, 1024)
        os.write(ours, f"{judge.key}\n".encode())
    screen += os.read(ours, 4096)
    assert b"Saved in" in screen
    assert judge.key.encode() not in screen
    assert "takes the key" in user.run("typesafe", "check")
