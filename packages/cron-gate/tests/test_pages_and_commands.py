"""The `url` and `command` sources."""

import gzip
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from cron_gate._sources.base import MAX_BYTES

OK = b"HTTP/1.0 200 OK\r\n\r\n"


def moved(place):
    return f"HTTP/1.0 302 Found\r\nLocation: {place}\r\n\r\n".encode()


@pytest.fixture
def site():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(OSError):
                self.wfile.write(server.pages[self.path])
                while server.drip and not over.wait(server.drip):
                    self.wfile.write(b".")

    over = threading.Event()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.drip = {"/": OK + b"idle"}, 0
        server.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        over.set()
        server.shutdown()


def test_a_page_is_fetched_through_redirects_and_no_proxy(settled, site, monkeypatch):
    monkeypatch.setenv("http_proxy", site.url)  # As a proxy it would be asked for a full URL.
    check = settled({"url": site.url})
    site.pages = {"/": moved("/next?a=1"), "/next?a=1": OK + b"idle"}
    assert check().reason == "unchanged"
    site.pages["/next?a=1"] = OK + b"busy"
    assert check().changed == (site.url,)


@pytest.mark.parametrize(
    ("reply", "drip", "message"),
    [
        (moved("http://example.invalid/"), 0, "example.invalid is refused"),
        (moved("file:///queue.md"), 0, "must look like"),
        (moved("/"), 0, "redirects more than 5"),
        (b"HTTP/1.0 503 No\r\n\r\nidle", 0, "status 503"),
        (b"HTTP/1.0 200 OK\r\nContent-Length: 99\r\n\r\nidle", 0, "cut short"),
        (b"not HTTP", 0, "not valid HTTP"),
        (OK + b" " * (MAX_BYTES + 1), 0, "larger than the limit"),
        (b"", 60, "timed out|no answer"),
        (OK, 0.05, "no whole page|no answer"),
        (b"HTTP/1.0 200 OK\r\nSlow: ", 0.05, "no answer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_page_wakes(settled, site, reply, drip, message):
    check = settled({"url": site.url}, timeout=1.5)
    site.pages["/"], site.drip = reply, drip
    decision = check()
    assert decision.reason == "broken_source"
    assert any(words in decision.detail for words in message.split("|"))


def test_a_gzipped_page_is_compared_by_its_text(settled, site):
    def serve(page, mtime):
        head = b"HTTP/1.0 200 OK\r\nContent-Encoding: gzip\r\n\r\n"
        site.pages["/"] = head + gzip.compress(page, mtime=mtime)

    check = settled({"url": site.url})
    serve(b"idle", 1)
    assert check().reason == "unchanged"
    serve(b" " * (MAX_BYTES + 1), 2)
    assert "larger than the limit" in check().detail
    site.pages["/"] = site.pages["/"][:80]
    assert "not valid gzip" in check().detail


@pytest.mark.posix
@pytest.mark.parametrize("status", [1, [1]])
def test_ok_status_lets_grep_find_nothing(settled, queue, status):
    check = settled({"command": "grep approved queue.md"}, ok_status=status)
    assert check().reason == "unchanged"
    queue.write_text("approved\n")
    assert check().new.endswith("\napproved")
    queue.unlink()
    assert "status 2" in check().detail


@pytest.mark.posix
def test_one_command_in_two_folders_is_two_sources(settled):
    for name in "ab":
        Path(name).mkdir()
        Path(name, name).touch()
    check = settled({"command": "ls", "cwd": "a"}, {"command": "ls", "cwd": "b"})
    assert check().reason == "unchanged"


def test_another_host_in_a_file_is_named_and_never_looked_up(gates, home, monkeypatch):
    monkeypatch.setattr("socket.getaddrinfo", lambda *a, **k: pytest.fail("it was looked up"))
    (home / "gates").mkdir(parents=True)
    (home / "gates/job.toml").write_text('[[sources]]\nurl = "http://example.invalid/"')
    decision = gates.check("job")
    assert decision.reason == "broken_source"
    assert "example.invalid is refused" in decision.detail


@pytest.mark.posix
def test_a_command_runs_where_it_was_defined(settled, queue, monkeypatch):
    check = settled({"command": "cat queue.md"})
    monkeypatch.chdir("/")
    monkeypatch.setenv("PATH", "")
    assert check().reason == "unchanged"
    queue.write_text("approved")
    assert check().reason == "changed"


@pytest.mark.posix
def test_a_command_gets_no_shell(gates):
    defined = gates.define("job", question="Work?", sources=[{"command": "echo $HOME > made"}])
    assert "> is passed on as text" in defined.warnings[0]
    assert gates.show("job").state.endswith(" $HOME > made")
    assert not Path("made").exists()


@pytest.mark.posix
@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["false"], "exited with status 1"),
        (["./absent"], "No such file"),
        (["yes"], "more than the limit"),
        ([sys.executable, "-c", "import os, time; os.close(1); time.sleep(60)"], "within"),
    ],
)
def test_a_bad_command_wakes(gates, command, message):
    gates.define("job", sources=[{"command": command}], timeout=1.5)
    decision = gates.check("job")
    assert decision.reason == "broken_source"
    assert message in decision.detail


@pytest.mark.posix
def test_a_late_command_is_killed_with_its_children(gates):
    command = ["sh", "-c", "(sleep 1; touch survived) & wait"]
    gates.define("job", sources=[{"command": command}], timeout=0.3)
    assert gates.check("job").reason == "broken_source"
    time.sleep(1.2)
    assert not Path("survived").exists()


@pytest.mark.posix
def test_sources_are_read_side_by_side(settled):
    meet = "touch {}; until [ -e {} ]; do sleep 0.01; done"
    check = settled(*({"command": ["sh", "-c", meet.format(*pair)]} for pair in ("ab", "ba")))
    assert not check()
