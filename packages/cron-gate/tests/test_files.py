"""The `file` and `changed` sources."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from cron_gate._sources import walk


def append(path, text):
    with open(path, "a") as file:
        file.write(text)


@pytest.fixture
def tree(monkeypatch):
    monkeypatch.setattr(walk, "_SETTLED_NS", 0)
    for name in ("a.py", "pkg/b.py", "pkg/deep/c.py", ".git/HEAD"):
        path = Path("src", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(name)
        os.utime(path, (1e9, 1e9))
    return Path("src").absolute()


@pytest.fixture
def opened(monkeypatch):
    names, real = [], walk.open_regular
    monkeypatch.setattr(walk, "open_regular", lambda p: names.append(Path(p).name) or real(p))
    return names


def test_an_edit_wakes_once_and_a_touch_does_not(settled, queue):
    check = settled({"file": queue})
    os.utime(queue, (1, 1))
    assert check().reason == "unchanged"
    queue.write_text("approved\n")
    assert check().changed == (str(queue),)
    assert not check()


def test_a_bom_and_line_endings_make_no_change_but_other_bytes_do(settled, queue):
    queue.write_bytes(b"caf\xe9\n")
    check = settled({"file": queue})
    queue.write_bytes(b"\xef\xbb\xbfcaf\xe9\r\n")
    assert not check()
    queue.write_bytes(b"caf\xe8\n")
    assert check()


def rotate(log):
    shutil.copy(log.rename(log.with_suffix(".1")), log)


@pytest.mark.parametrize(
    "change",
    [lambda log: append(log, "same\n"), lambda log: os.truncate(log, 500), rotate],
    ids=["growth", "truncation", "rotation"],
)
def test_a_log_changes_even_when_its_tail_reads_the_same(settled, queue, change):
    queue.write_text("same\n" * 1000)
    check = settled({"file": queue, "tail": 50})
    change(queue)
    assert check().reason == "changed"


@pytest.mark.posix
def test_the_tail_of_a_huge_file_is_in_characters(gates, judged, queue):
    with queue.open("wb") as file:
        file.seek(5 << 30)
        file.write(("x" * 20_000 + "abcdé✓😀").encode())
    check = judged({"file": queue, "tail": 4})
    assert gates.show("job").state.endswith(")\ndé✓😀")
    assert check().reason == "judged_idle"


def test_an_early_edit_in_a_file_too_large_to_read_whole_wakes(settled, queue):
    os.truncate(queue, 20 << 20)
    os.utime(queue, (1, 1))
    check = settled({"file": queue})
    assert not check()
    with queue.open("r+") as file:
        file.write("A")
    assert check().reason == "changed"


@pytest.mark.parametrize("source", [{"file": "q"}, {"file": "q", "tail": 30}, {"changed": "."}])
def test_a_mask_hides_only_what_it_matches(settled, source):
    Path("q").write_text("updated 9:59\nidle\n")
    check = settled(source | {"mask": [r"\d+:\d+$"]})
    Path("q").write_text("updated 10:00\nidle\n")
    assert not check()
    Path("q").write_text("updated 10:01\nbusy\n")
    assert check()


def test_a_runaway_pattern_is_stopped_and_wakes(settled, queue):
    check = settled({"file": queue, "mask": [r"(a|aa)+$"]})
    queue.write_text("a" * 5000 + "!")
    decision = check()
    assert decision.reason == "broken_source"
    assert "took more than 1 s" in decision.detail


@pytest.mark.posix
@pytest.mark.parametrize("kind", ["file", "changed"])
@pytest.mark.parametrize(
    "spoil", [lambda path: None, lambda path: os.mkfifo(path)], ids=["missing", "fifo"]
)
def test_any_broken_source_wakes_and_is_named(settled, queue, kind, spoil):
    check = settled({"text": "fine"}, {kind: queue})
    queue.unlink()
    spoil(queue)
    for decision in (check(), check()):
        assert decision.reason == "broken_source"
        assert str(queue) in decision.detail


def edit_and_put_the_time_back(tree):
    (tree / "a.py").write_text("A.PY")
    os.utime(tree / "a.py", (1e9, 1e9))


@pytest.mark.posix
@pytest.mark.parametrize(
    ("change", "names"),
    [
        (lambda tree: append(tree / "pkg/deep/c.py", "!"), ["pkg/deep/c.py"]),
        (lambda tree: (tree / "pkg/new").touch(), ["pkg/new"]),
        (lambda tree: (tree / "a.py").unlink(), ["a.py"]),
        (lambda tree: shutil.rmtree(tree / "pkg/deep"), ["pkg/deep", "pkg/deep/c.py"]),
        (lambda tree: (tree / "a.py").rename(tree / "z.py"), ["a.py", "z.py"]),
        (lambda tree: os.mkfifo(tree / "pipe"), ["pipe"]),
        (edit_and_put_the_time_back, ["a.py"]),
    ],
)
def test_a_change_in_a_tree_is_named(settled, tree, change, names):
    check = settled({"changed": tree})
    change(tree)
    assert check().changed == tuple(str(tree / name) for name in names)
    assert not check()


def test_a_touch_a_fresh_checkout_and_git_are_no_change(settled, tree):
    check = settled({"changed": tree})
    (tree / "a.py").touch()
    append(tree / ".git/HEAD", "moved")
    assert not check()
    shutil.copytree(tree.rename("old"), tree, copy_function=shutil.copyfile)
    assert not check()


@pytest.mark.parametrize(
    ("pattern", "path", "ignored"),
    [
        ("*.pyc", "pkg/deep/c.pyc", True),
        ("deep/", "pkg/deep/new", True),
        ("**/deep", "pkg/deep/new", True),
        ("pkg/*.tmp", "pkg/x.tmp", True),
        ("/new", "new", True),
        ("/new", "pkg/new", False),
        ("new", "renew", False),
        ("pkg*.py", "pkg/new.py", False),
        ("pkg/*.py", "pkg/deep/new.py", False),
        ("pkg/**/*.py", "pkg/deep/new.py", True),
    ],
)
def test_ignore_patterns(settled, tree, pattern, path, ignored):
    check = settled({"changed": tree}, ignore=[pattern])
    (tree / path).touch()
    assert check().wake is not ignored


def test_only_files_whose_stamp_moved_are_hashed(settled, tree, opened):
    check = settled({"changed": tree})
    opened.clear()
    (tree / "pkg/b.py").touch()
    assert not check()
    assert opened == ["b.py"]


def test_a_file_just_written_is_hashed_again(settled, tree, opened, monkeypatch):
    monkeypatch.setattr(walk, "_SETTLED_NS", 10**19)
    settled({"changed": tree / "a.py"})()
    assert opened == ["a.py", "a.py"]


def test_a_file_past_the_hashing_limit_goes_by_its_times(settled, tree, opened):
    os.truncate(tree / "a.py", walk.MAX_HASHED_BYTES + 1)
    check = settled({"changed": tree})
    assert not check()
    os.utime(tree / "a.py", (5, 5))
    assert check()
    assert "a.py" not in opened


def test_a_long_first_pass_wakes_and_carries_on(gates, tree, opened, monkeypatch):
    class OneFileATick:
        def __init__(self, seconds):
            self.before = len(opened)

        expired = property(lambda self: len(opened) > self.before)

    monkeypatch.setattr(walk, "Deadline", OneFileATick)
    gates.define("job", sources=[{"changed": tree}])
    reasons = [gates.check("job").reason for _ in range(4)]
    assert reasons == ["indexing", "indexing", "changed", "unchanged"]
    assert sorted(opened) == ["a.py", "b.py", "c.py"]


def test_too_many_files_are_refused(settled, tree, monkeypatch):
    check = settled({"changed": tree})
    monkeypatch.setattr(walk, "MAX_ENTRIES", 3)
    assert "more than 3 files" in check().detail


@pytest.mark.posix
def test_links_are_followed_and_loops_survived(settled, tree, queue):
    Path("shared").mkdir()
    links = {"file": queue, "folder": "../shared", "loop": ".", "up": "..", "dead": "dead"}
    for name, target in links.items():
        (tree / name).symlink_to(target)
    Path("shared/back").symlink_to(tree)
    check = settled({"changed": tree})
    append(queue, "!")
    Path("shared/new").touch()
    assert check().changed == (str(tree / "file"), str(tree / "folder/new"))


def test_the_gates_own_state_in_the_tree_is_no_change(settled, home):
    check = settled({"changed": home})
    assert not check()


def test_a_damaged_index_costs_only_time_and_old_listings_are_swept(settled, tree, home):
    check, trees = settled({"changed": tree}), home / "state/job/trees"
    for path in trees.iterdir():
        path.write_text("[")
    assert not check()
    for _ in range(5):
        append(tree / "a.py", "!")
        assert check()
    assert len(list(trees.iterdir())) == 3


@pytest.mark.parametrize("source", [{"file": "q.db"}, {"changed": "q.db"}, {"changed": "."}])
def test_a_commit_to_sqlite_in_wal_mode_is_a_change(settled, source):
    with closing(sqlite3.connect("q.db", isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE tasks (name)")
        check = settled(source)
        for _ in range(2):
            assert not check()
            database.execute("INSERT INTO tasks VALUES ('deploy')")
            assert check().reason == "changed"
