import os
import time
from concurrent.futures import ThreadPoolExecutor

import platformdirs
import pytest

import typesafe_client as ts
from typesafe_client.kit import folders
from typesafe_client.kit.breaker import Breaker
from typesafe_client.kit.consent import chosen_client, unused_keys
from typesafe_client.kit.files import read_text, write_whole
from typesafe_client.kit.journal import Journal


@pytest.mark.parametrize("variable", ["OPENROUTER_API_KEY", "AI_GATEWAY_API_KEY"])
@pytest.mark.parametrize("settings", [None, "cache = true"])
def test_a_key_that_merely_sits_in_the_environment_chooses_nothing(
    monkeypatch, configure, variable, settings
):
    monkeypatch.setenv(variable, "a-key")
    if settings:
        configure(settings)
    with pytest.raises(ts.NotChosenError):
        chosen_client("test")
    assert [variable in sentence for sentence in unused_keys(None)] == [True]
    client = chosen_client("test", backend="auto")
    assert (client.endpoint.key.source, unused_keys(client)) == (variable, [])


def test_a_saved_key_chooses_its_own_route_and_no_other(monkeypatch, typesafe):
    monkeypatch.setenv("OPENROUTER_API_KEY", "a-key")
    typesafe("login", "--backend", "vercel", input="saved")
    assert chosen_client("test").endpoint.backend.name == "vercel"
    monkeypatch.setenv("TYPESAFE_API_KEY", "a-key")
    assert chosen_client("test").endpoint.backend.name == "typesafe"


def test_a_keyless_server_counts_once_a_backend_is_set(monkeypatch, configure):
    monkeypatch.setenv("TYPESAFE_BASE_URL", "http://127.0.0.1:11434")
    with pytest.raises(ts.NotChosenError):
        chosen_client("test")
    configure('backend = "auto"')
    assert chosen_client("test").endpoint.base_url == "http://127.0.0.1:11434"


def test_a_choice_that_cannot_be_used_says_why(configure, monkeypatch):
    with pytest.raises(ts.MissingKeyError, match="AI_GATEWAY_API_KEY"):
        chosen_client("test", backend="vercel")
    monkeypatch.setenv("TYPESAFE_API_KEY", "a-key")
    configure("enabled = false")
    with pytest.raises(ts.DisabledError):
        chosen_client("test", backend="typesafe")


def test_three_outages_in_a_row_open_the_breaker_for_two_minutes(tmp_path, monkeypatch):
    def breaker():
        return Breaker(tmp_path / "breaker")

    outage = ts.ServerError("down")
    breaker().failed(outage), breaker().failed(outage), breaker().succeeded()
    for error in (outage, ts.FirewallError("no"), ts.TooLongError("no"), outage):
        breaker().failed(error)
    assert (breaker().failures, breaker().open_for) == (2, 0)
    breaker().failed(outage)
    now = time.time()
    for later, is_open in ((60, True), (121, False), (-3600, False)):
        monkeypatch.setattr(time, "time", lambda later=later: now + later)
        assert bool(breaker().open_for) == is_open


def test_a_journal_keeps_every_writers_line_and_survives_a_torn_one(tmp_path):
    journal = Journal(tmp_path / "log.jsonl")
    journal.path.write_bytes(b'{"torn": ')
    with ThreadPoolExecutor(8) as pool:
        pool.map(lambda n: journal.append({"n": n}), range(400))
    assert sorted(record["n"] for record in journal) == list(range(400))


def test_a_bounded_journal_keeps_the_newest_records(tmp_path):
    journal = Journal(tmp_path / "log.jsonl", max_bytes=200)
    for n in range(500):
        journal.append({"n": n})
    kept = [record["n"] for record in journal]
    assert 20 <= len(kept) <= 42
    assert kept == list(range(500))[-len(kept) :]


@pytest.mark.parametrize("base", [None, "", "relative", os.path.abspath("/elsewhere")])
@pytest.mark.parametrize("kind", ["config", "state", "cache"])
def test_folders_are_those_of_platformdirs(monkeypatch, kind, base):
    monkeypatch.delenv(f"XDG_{kind.upper()}_HOME", raising=False)
    ours = getattr(folders, f"{kind}_folder")
    theirs = getattr(platformdirs, f"user_{kind}_path")
    default = theirs("app", appauthor=False)
    if base is not None:
        monkeypatch.setenv(f"XDG_{kind.upper()}_HOME", base)
    assert ours("app") == (theirs("app", appauthor=False) if os.path.isabs(base or "") else default)


@pytest.mark.skipif(os.name != "posix", reason="symlinks and pipes")
def test_a_linked_file_is_replaced_behind_its_link_and_a_pipe_is_not_read(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    write_whole(tmp_path / "link", b"new")
    assert (tmp_path / "real").read_bytes() == b"new"
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ts.InputError, match="not a regular file"):
        read_text(tmp_path / "pipe", limit=10)
