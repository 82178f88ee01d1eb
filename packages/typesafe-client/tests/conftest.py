import os
import socket

import pytest
from click.testing import CliRunner
from hypothesis import settings

from typesafe_client import Bool, Choice, Score
from typesafe_client._cli import main
from typesafe_client.testing import MockServer

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The client's own folder: empty, with none of the developer's keys or proxies about."""
    for name in list(os.environ):
        if name.upper().endswith(("_API_KEY", "_PROXY")) or name.startswith("TYPESAFE_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("TYPESAFE_CLIENT_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    look_up = socket.getaddrinfo

    def guarded(host, *args, **kwargs):
        assert host in ("127.0.0.1", "localhost"), f"a test tried to reach {host}"
        return look_up(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


@pytest.fixture
def configure(home):
    def write(text):
        home.mkdir(exist_ok=True)
        (home / "config.toml").write_bytes(text.encode())

    return write


@pytest.fixture
def server():
    with MockServer() as server:
        yield server


@pytest.fixture
def served(server, monkeypatch):
    """The server, with the environment pointing at it."""
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    return server


@pytest.fixture
def typesafe():
    def run(*args, **options):
        return CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False, **options)

    return run


@pytest.fixture
def questions():
    return {
        "risky": Bool("Does this change risk breaking callers?"),
        "kind": Choice("What kind of change is this?", {"fix": None, "refactor": "same behaviour"}),
        "size": Score("How large is the change?", ["trivial", "small", "large"]),
    }


@pytest.fixture
def ask():
    return {"q": Bool("Is it so?")}


@pytest.fixture
def png():
    return b"\x89PNG\r\n\x1a\n and the rest"
