"""What release 0.1.0 stored still opens. The files are its own output."""

import shutil
from pathlib import Path

import pytest

from skill_router import Router


@pytest.fixture(autouse=True)
def stored(home):
    shutil.copytree(Path(__file__).parent / "release-0.1.0", home / "router")


def test_its_settings_hold():
    settings = Router().settings
    assert (settings.fits, settings.exclude, settings.context) == (0.5, ("legacy-*",), True)
    assert settings.routes["chat"] == {"model": "llama3.2"}


def test_its_log_is_shown_beside_new_lines(cli, skills):
    cli("suggest", "turn this screen recording into a GIF")
    assert [line["skills"] for line in cli("log", "--json")] == [
        [],
        ["pdf-tools"],
        [],
        ["video-clips"],
    ]
    assert "pdf-tools 0.996" in cli("log")


def test_its_conversations_remember_their_hints(hook, cli, skills):
    assert hook("claude", stdin={"prompt": "merge these PDF files", "session_id": "s1"}) is None
    assert cli("log", "--json")[-1]["reason"] == "recently_hinted"
