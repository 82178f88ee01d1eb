"""The `log` source."""

import gzip
import os
import random
import shutil
from pathlib import Path

import pytest

from cron_gate._sources import log as log_source

LOG = Path("app.log")


def write(text, path=LOG):
    with open(path, "a", newline="") as file:
        file.write(text)


def new(decision):
    return decision.new.splitlines()[1:]


@pytest.fixture(autouse=True)
def history():
    write("ERROR long ago\n")


def test_only_added_lines_are_new_and_a_half_written_one_waits(settled):
    check = settled({"log": LOG})
    write("ERROR the dis")
    assert check().reason == "unchanged"
    write("k is full\r\nand ano")
    assert new(check()) == ["ERROR the disk is full"]
    assert check().reason == "unchanged"
    write("ther\rso is this\r")
    assert new(check()) == ["and another", "so is this"]


def test_a_last_line_that_is_never_finished_counts_in_the_end(settled, clock):
    check = settled({"log": LOG, "match": "FATAL|out of memory"})
    write("FATAL out of")
    assert not check()
    clock.skew = log_source.PATIENCE + 1
    assert [new(check()), check().reason] == [["FATAL out of"], "unchanged"]
    write(" memory\n")
    assert new(check()) == ["FATAL out of memory"]


@pytest.mark.parametrize("text", ["", "ERROR the backup failed\n"])
def test_a_log_that_was_written_but_has_not_grown_wakes(settled, text):
    LOG.write_text(text)
    os.utime(LOG, (1e9, 1e9))
    check = settled({"log": LOG, "match": "ERROR"})
    LOG.write_text(text)
    decision = check()
    assert (decision.reason, new(decision)) == ("changed", text.splitlines())
    assert not check()


def test_colours_hide_nothing_from_match(settled):
    check = settled({"log": LOG, "match": r"^ERROR\b"})
    write("\x1b[1;31mERROR\x1b[0m red\n")
    assert new(check()) == ["ERROR red"]


def test_match_and_drop_choose_the_lines_that_wake(settled):
    check = settled({"log": LOG}, match=["^ERROR", "FATAL$"], drop="healthcheck")
    write("INFO no ERROR\nERROR healthcheck\n")
    assert check().reason == "unchanged"
    write("ERROR one\nINFO two\nthree FATAL\n")
    assert new(check()) == ["ERROR one", "three FATAL"]


def test_lines_stay_new_until_a_run_succeeds(gates, settled):
    check = settled({"log": LOG})
    write("one\n")
    check()
    gates.failed("job")
    write("two\n")
    assert new(check()) == ["one", "two"]


def zip_up(path, target):
    Path(target).write_bytes(gzip.compress(Path(path).read_bytes()))
    os.unlink(path)


ROTATIONS = {
    "renamed": lambda: LOG.rename("app.log.1"),
    "dated": lambda: LOG.rename("app.log-20300101"),
    "named-otherwise": lambda: LOG.rename("app-2030-01-01.log"),
    "copied-and-cut": lambda: (shutil.copyfile(LOG, "app.log.1"), os.truncate(LOG, 0)),
    "compressed": lambda: (LOG.rename("x"), LOG.touch(), zip_up("x", "app.log.1.gz")),
}


@pytest.mark.parametrize("rotate", ROTATIONS.values(), ids=ROTATIONS)
@pytest.mark.parametrize("last", ["ERROR last", "INFO last"])
def test_a_rotated_files_last_lines_count(settled, rotate, last):
    check = settled({"log": LOG, "match": "ERROR"})
    write(last)
    rotate()
    write("INFO first, and longer than all of the old file was\n")
    assert new(check()) == [last] * ("ERROR" in last)
    assert check().reason == "unchanged"


def test_an_archive_too_large_to_unzip_wakes_once_and_hides_no_other_line(settled, monkeypatch):
    monkeypatch.setattr(log_source, "MAX_UNZIPPED", 5)
    check = settled({"log": LOG})
    ROTATIONS["compressed"]()
    write("fresh\n")
    heading, *lines = check().new.splitlines()
    assert ("too large to unzip" in heading, lines) == (True, ["fresh"])
    assert check().reason == "unchanged"


def test_a_writer_that_still_has_the_rotated_file_is_followed(settled):
    check = settled({"log": LOG})
    LOG.rename("app.log.1")
    LOG.touch()
    assert check().reason == "unchanged"
    write("late\n", "app.log.1")
    assert new(check()) == ["late"]


def test_a_rotated_log_that_comes_back_with_the_same_lines_is_new(settled):
    check = settled({"log": LOG})
    shutil.copyfile(LOG.rename("app.log.1"), LOG)
    assert new(check()) == ["ERROR long ago"]


def test_a_fresh_copy_of_the_same_log_is_no_change(settled):
    check = settled({"log": LOG})
    os.replace(shutil.copyfile(LOG, "copy"), LOG)
    assert check().reason == "unchanged"


def test_a_log_whose_last_lines_cannot_be_found_wakes_once(settled):
    check = settled({"log": LOG, "match": "ERROR"})
    LOG.write_text("INFO long ago.\n")
    assert "its last lines were not found" in check().new
    assert check().reason == "unchanged"


def test_a_file_that_has_the_old_logs_inode_is_not_taken_for_it(settled):
    check = settled({"log": LOG})
    LOG.rename("notes.txt").write_text("private words, and more of them\n")
    LOG.touch()
    assert new(check()) == []


@pytest.mark.parametrize(("name", "lines"), [("app-old.log", ["ERROR"]), ("../away.log", [])])
def test_a_log_that_was_empty_at_the_last_tick_loses_no_line(settled, name, lines):
    LOG.write_text("")
    check = settled({"log": LOG})
    write("ERROR\n")
    LOG.rename(name)
    LOG.touch()
    decision = check()
    assert (decision.reason, new(decision)) == ("changed", lines)


@pytest.mark.parametrize("kind", ["log", "file"])
def test_utf_16_wakes_and_says_why_since_match_would_find_nothing(settled, kind):
    check = settled({kind: LOG, "match": "FATAL"})
    with LOG.open("ab") as file:
        file.write("FATAL\n".encode("utf-16"))
    decision = check()
    assert decision.wake
    assert "save it as UTF-8" in decision.new + decision.detail


def test_another_programs_log_beside_it_is_not_read(settled):
    check = settled({"log": LOG})
    for name in ("app-2.log", "app.log.lock", "app.login"):
        write("private\n", name)
    assert check().reason == "unchanged"


@pytest.mark.parametrize("seed", range(3))
def test_each_line_reaches_the_job_once_through_any_rotations(settled, monkeypatch, seed):
    monkeypatch.setattr(log_source, "BLOCK", 64)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    check, chance = settled({"log": LOG}), random.Random(seed)
    written, told = [], []
    for number in range(300):
        step = chance.choices(["write", "tick", "rename", "copy", "zip"], [8, 4, 1, 1, 1])[0]
        plain = sorted(Path().glob("app.log.*[0-9]"))
        if step == "write":
            written.append(f"line {number}")
            write(f"{written[-1]}\n")
        elif step == "tick":
            told += new(check())
        elif step == "rename":
            LOG.rename(f"app.log.{number}")
            LOG.touch()
        elif step == "copy":
            shutil.copyfile(LOG, f"app.log.{number}")
            os.truncate(LOG, 0)
        elif plain:
            zip_up(plain[0], f"{plain[0]}.gz")
    assert sorted(told + new(check())) == sorted(written)


def test_a_huge_log_is_read_only_at_its_end(settled):
    with LOG.open("r+b") as file:
        file.seek(200 << 20)
        file.write(b"INFO\n" * 200_000)
    check = settled({"log": LOG, "match": "ERROR"})
    write("ERROR early\n" + "INFO filler\n" * 100_000)
    assert new(check()) == ["ERROR early"]


def test_a_flood_wakes_and_the_job_gets_its_end(settled):
    check = settled({"log": LOG})
    write("".join(f"line {number}\n" for number in range(100_000)))
    decision = check()
    assert "more was added than can be read" in decision.new
    assert decision.new.endswith("line 99999")
    assert len(decision.new) <= 20_000


def test_lines_called_idle_need_no_room_again_but_still_reach_the_job(judged, judge, sent):
    check = judged({"log": LOG})
    for hour in range(4):
        write("".join(f"hour {hour} line {number} is routine\n" for number in range(120)))
        assert check().reason == "judged_idle"
        assert sent().count("\n+ ") == sent().count(f"+ hour {hour}") == 120
    assert "\nhour 2 line 119 is routine" in sent()
    assert "long ago" not in sent()
    judge.answer(useful=0.9)
    assert len(new(check())) == 480


def test_a_secret_is_known_by_a_line_that_match_leaves_out(judged, sent):
    check = judged({"log": LOG, "match": "Tiger"})
    write("password:\n  Tiger4285x\n")
    decision = check()
    assert (decision.reason, new(decision)) == ("unseen_change", ["  [redacted]"])
