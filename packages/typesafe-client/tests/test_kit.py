import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import platformdirs
import pytest
from hypothesis import given
from hypothesis import strategies as st

import typesafe_client as ts
from typesafe_client.kit import folders
from typesafe_client.kit.breaker import Breaker
from typesafe_client.kit.cli import print_table
from typesafe_client.kit.files import locked, read_text, write_whole
from typesafe_client.kit.journal import Journal
from typesafe_client.kit.mcp import Root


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


def test_a_success_closes_only_its_own_servers_breaker(tmp_path):
    down, mended = (Breaker(tmp_path / "breaker", server=name) for name in ("down", "mended"))
    for breaker in [down, mended] * 3:
        breaker.failed(ts.ServerError("no"))
    mended.succeeded()
    assert (down.failures, bool(down.open_for)) == (3, True)
    assert (mended.failures, mended.open_for) == (0, 0)


@given(st.lists(st.sampled_from([0, 7, 16_000, 16_372, 70_000]), max_size=8), st.integers(0, 9))
def test_a_journal_reads_the_same_from_either_end(sizes, count):
    with tempfile.TemporaryDirectory() as folder:
        journal = Journal(Path(folder, "log.jsonl"), max_bytes=100_000)
        for n, size in enumerate(sizes):
            journal.append({"n": str(n) * size})
        assert list(reversed(journal)) == list(journal)[::-1]
        assert journal.newest(count) == list(journal)[::-1][:count][::-1]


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


def test_a_lock_has_one_holder_at_a_time(tmp_path):
    lock = tmp_path / "new" / "lock"
    with locked(lock), pytest.raises(TimeoutError, match="holds"), locked(lock, patience=0):
        pass
    count = tmp_path / "count"
    count.write_text("0")

    def add_one(_):
        with locked(lock, patience=60):
            count.write_text(str(int(count.read_text()) + 1))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add_one, range(80)))
    assert count.read_text() == "80"


def test_a_tables_cells_are_aligned_and_stay_text(capsys):
    print_table(["name", "n", ""], [["表格", 1, "a\nb\x1b[0m"], ["x", None, ""]])
    assert capsys.readouterr().out == "name  n\n表格  1  a b[0m\nx\n"


def test_a_model_may_name_paths_only_inside_the_root(tmp_path):
    root = Root(tmp_path / "project")
    assert root.confine("a/../b") == str(tmp_path.resolve() / "project" / "b")
    for outside in ("..", "../project-2", str(tmp_path), "~"):
        with pytest.raises(ts.InputError, match="outside"):
            root.confine(outside)


def test_the_home_folder_is_a_root_only_when_it_is_chosen(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "me"))
    with pytest.raises(ts.InputError, match="--root"):
        Root().confine("a")
    assert Root(tmp_path).holds(tmp_path / "me")
