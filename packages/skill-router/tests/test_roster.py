"""The search for skills, and the cache that stands in for it."""

import os
import shutil
import sqlite3
import time
from contextlib import closing, suppress

import pytest

from skill_router import Reason, Router
from skill_router._cache import Cache
from skill_router._discovery import OutOfTime, Scope, load_roster, scan, watch
from skill_router._hosts import HOSTS
from typesafe_client.kit.deadline import Deadline

posix = pytest.mark.skipif(os.name == "nt", reason="symbolic links")


def names(router):
    return [skill.name for skill in router.roster().skills]


def settle():
    """Wait until files just written are old enough for their stamps to be trusted."""
    time.sleep(0.05)


@pytest.fixture
def reads(monkeypatch):
    """The folder's name of each skill that gets parsed."""
    read, seen = scan.read_skill_file, []

    def counted(path, *more):
        seen.append(os.path.basename(os.path.dirname(path)))
        return read(path, *more)

    monkeypatch.setattr(scan, "read_skill_file", counted)
    return seen


def test_folders_are_searched_at_any_depth_with_no_hosts_rules(tmp_path, add_skill, skills):
    add_skill(tmp_path, name="top")
    add_skill(tmp_path / "a/b/c/d/e/f/g/folder", name="deep")
    add_skill(tmp_path / ".claude/skills/manual", front="disable-model-invocation: true")
    add_skill(tmp_path / "node_modules/theirs")
    add_skill(tmp_path / "templates/sample")
    assert names(Router([tmp_path])) == ["deep", "manual", "top"]


def test_one_folder_may_be_given_bare_and_with_a_tilde(skills):
    assert len(names(Router("~/.claude/skills"))) == 5


def test_no_folders_mean_no_skills(skills):
    assert Router([]).route("merge these PDFs").reason is Reason.NO_SKILLS


def test_a_missing_folder_is_named(tmp_path):
    assert Router([tmp_path / "x"]).roster().left_out == [
        (str(tmp_path / "x"), "there is no such folder")
    ]


def test_the_first_skill_of_a_name_wins(tmp_path, add_skill):
    second, first = add_skill(tmp_path / "a/same"), add_skill(tmp_path / "b/same")
    roster = Router([tmp_path / "b", tmp_path / "a", tmp_path / "b"]).roster()
    assert [skill.path for skill in roster.skills] == [str(first)]
    assert roster.left_out == [(str(second), f"{first} has the same name and comes first")]


def test_exclude_takes_names_and_globs(skills):
    router = Router([skills], exclude=["P*", "spreadsheet"])
    assert names(router) == ["release-notes", "video-clips"]


@posix
def test_links_are_followed_and_loops_survived(tmp_path, add_skill):
    add_skill(tmp_path / "away/linked")
    add_skill(tmp_path / "skills/plain")
    (tmp_path / "skills/linked").symlink_to(tmp_path / "away/linked")
    (tmp_path / "skills/plain/up").symlink_to(tmp_path / "skills")
    (tmp_path / "skills/itself").symlink_to("itself")
    roster = Router([tmp_path / "skills"]).roster()
    assert ([skill.name for skill in roster.skills], roster.left_out) == (["linked", "plain"], [])


def test_the_search_stops_at_its_limit_and_says_so(skills, monkeypatch):
    monkeypatch.setattr(scan, "MAX_FOLDERS", 3)
    roster = Router([skills]).roster()
    assert len(roster.skills) == 2
    assert "limit of 3 folders" in roster.left_out[0].why


@pytest.mark.parametrize("lasting", [True, False], ids=["one router", "a router each time"])
@pytest.mark.parametrize("host", ["claude", None])
def test_each_change_is_noticed_and_only_it_is_read(skills, add_skill, reads, host, lasting):
    def make():
        return Router(host="claude") if host else Router([skills])

    kept = make()

    def look():
        settle()
        reads.clear()
        return {skill.name: skill for skill in (kept if lasting else make()).roster().skills}

    assert len(look()) == len(reads) == 5
    assert (len(look()), reads) == (5, [])

    (skills / "new").mkdir()
    assert "new" not in look()
    file = add_skill(skills / "new", "Before.")
    before = look()["new"]
    assert reads == ["new"]

    status = file.stat()
    add_skill(skills / "new", "Better.")
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns + (os.name == "nt") * 1000))
    after = look()["new"]
    assert (after.description, reads) == ("Better.", ["new"])
    assert after.stamp != before.stamp

    file.unlink()
    assert "new" not in look()
    shutil.rmtree(skills / "spreadsheet")
    assert (len(look()), reads) == (4, [])


def test_a_skill_added_inside_another_is_noticed(skills, add_skill):
    settle()
    names(Router([skills]))
    add_skill(skills / "pdf-tools/forms")
    assert "forms" in names(Router([skills]))


def test_a_folder_that_appears_later_is_noticed(tmp_path, add_skill):
    router = Router([tmp_path / "later"])
    assert names(router) == []
    add_skill(tmp_path / "later/new")
    assert names(router) == ["new"]


def test_a_file_written_in_this_clock_tick_is_read_again(skills, reads, monkeypatch):
    status = (skills / "pdf-tools/SKILL.md").stat()
    monkeypatch.setattr(watch.time, "time", lambda: status.st_ctime)
    for _ in range(2):
        names(Router([skills]))
    assert reads.count("pdf-tools") == 2


def test_a_roster_that_has_lost_a_part_of_its_cache_is_made_again(skills, home, reads):
    settle()
    expected = names(Router([skills]))
    with closing(sqlite3.connect(home / "router/cache.sqlite3")) as database, database:
        lost = database.execute("DELETE FROM entries WHERE CAST(key AS TEXT) LIKE '%roster part%'")
        assert lost.rowcount
    assert names(Router([skills])) == expected
    assert len(reads) == 5


def test_projects_share_what_their_rosters_have_in_common(home, add_skill):
    for number in range(150):
        add_skill(home / f".claude/skills/skill-{number}", f"Does thing {number}. " * 20)
    projects = [home / f"project-{number}" for number in range(21)]
    for project in projects:
        add_skill(project / ".claude/skills" / project.name)
    settle()
    sizes = []
    for project in projects:
        roster, _ = load_roster(Scope((), (), str(project)), [HOSTS["claude"]], Cache(home), None)
        assert len(roster.skills) == 151
        sizes.append(Cache(home).path.stat().st_size)
    assert (sizes[-1] - sizes[0]) / 20 < 6000


def test_a_skill_that_is_installed_twice_counts_once(skills, home, add_skill, write):
    shutil.copytree(skills / "pdf-tools", skills / "pdf-tools-copy")
    add_skill(skills / "alike-1", "Does a thing.")
    add_skill(skills / "alike-2", "Does a thing.")
    for name in ("a", "b"):
        write(home / f".claude/commands/{name}.md", f"You are an expert.\n\nDo {name}.")
    router = Router(host="claude")
    roster = router.roster()
    assert roster.twins == {"pdf-tools-copy": "pdf-tools"}
    assert (len(roster.skills), len(roster.distinct)) == (10, 9)
    assert roster.names_of(["pdf-tools-copy"]) == {"pdf-tools"}
    assert router.route("merge these two PDF files").skill == "pdf-tools"


def test_a_skill_is_known_by_its_name_or_by_any_way_to_write_its_path(skills):
    roster = Router([skills]).roster()
    references = ["video-clips", "~/.claude/skills/pdf-tools/SKILL.md", "SKILL.md", "/SKILL.md"]
    references += [str(skills / "spreadsheet/SKILL.md"), "elsewhere/release-notes/SKILL.md"]
    assert roster.names_of(references) == {"video-clips", "pdf-tools", "spreadsheet"}


def test_a_cache_that_cannot_be_written_costs_no_hint(skills, home, write):
    write(home / "router", "a file, where the folder should be")
    assert Router([skills]).route("merge these PDF files", conversation="1").skill == "pdf-tools"


def test_a_first_read_too_large_for_the_deadline_gets_finished(skills, add_skill, home, reads):
    for number in range(2000):
        add_skill(skills / f"filler-{number}")
    settle()
    assert Router([skills], timeout=0.05).route("merge these PDFs").reason is Reason.INDEXING

    def is_read():
        with suppress(OutOfTime):
            return load_roster(Scope((str(skills),), ()), [], Cache(home / "router"), Deadline(0))

    give_up = time.monotonic() + 60
    while not is_read() and time.monotonic() < give_up:
        time.sleep(0.05)
    reads.clear()
    assert (len(names(Router([skills]))), reads) == (2005, [])
