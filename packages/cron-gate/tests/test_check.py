import errno
import json
import os
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

import pytest

from cron_gate import GateError, _storage
from typesafe_client.kit.journal import Journal


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def raising(error):
    def fail(*args, **kwargs):
        raise error

    return fail


def test_the_command_exits_0_to_wake_and_3_to_skip(cli, gates, queue):
    gates.define("job", sources=[{"file": queue}])
    first, second = cli("check", "job"), cli("check", "--json", "job")
    assert (first.returncode, first.stdout) == (0, "cron-gate job: wake (first_run)\n")
    assert second.returncode == 3
    expected = {"gate": "job", "wake": False, "reason": "unchanged", "probability": None}
    assert json.loads(second.stdout).items() >= expected.items()


@pytest.mark.parametrize("words", [[], ["job", "--dryrun"], ["job", "more"], ["../job"]])
def test_a_usage_error_wakes(cli, settled, queue, words):
    settled({"file": queue})
    done = cli("check", *words, "--json")
    assert (done.returncode, json.loads(done.stdout)["reason"]) == (0, "usage_error")


def test_a_skip_streak_ends_at_its_cap(gates, queue):
    gates.define("job", sources=[{"file": queue}])
    reasons = [gates.check("job").reason for _ in range(11)]
    assert reasons == ["first_run", *(["unchanged"] * 4 + ["max_skips"]) * 2]


@pytest.mark.parametrize(
    ("settings", "seconds", "reason"),
    [
        ({"max_age": "1h"}, 3500, "unchanged"),
        ({"max_age": "1h"}, 3601, "max_age"),
        ({}, 36_000, "unchanged"),
        ({}, -600, "clock_jumped"),
        ({}, 10 * 86_400, "clock_jumped" if sys.platform == "linux" else "unchanged"),
    ],
)
def test_the_clock(settled, queue, monkeypatch, settings, seconds, reason):
    check, real = settled({"file": queue}, **settings), time.time
    monkeypatch.setattr(time, "time", lambda: real() + seconds)
    assert [check().reason, check().reason] == [reason, "unchanged"]


def test_failed_takes_the_wake_back(gates, settled, queue):
    check = settled({"file": queue})
    queue.write_text("approved")
    assert check().reason == "changed"
    gates.failed("job")
    gates.failed("job")
    again = check()
    assert (again.reason, again.changed) == ("owed", (str(queue),))
    assert not check()
    assert gates.list()[0].failures == 1
    with pytest.raises(GateError, match="no gate"):
        gates.failed("other")


@pytest.mark.parametrize("kind", ["file", "log", "changed"])
def test_done_absorbs_what_the_job_wrote_and_no_later_edit(gates, settled, queue, kind):
    check = settled({kind: queue, "written_by_job": True}, {"changed": "."})
    queue.write_text("waiting for approval\nthe job wrote this\n")
    gates.done("job")
    assert not check()
    queue.write_text("waiting for approval\nthe job wrote this\na person wrote this\n")
    gates.done("job")  # No wake is waiting for it.
    assert check().changed == (str(queue),)


def test_with_no_known_end_nothing_is_absorbed(settled, queue):
    check = settled({"file": queue, "written_by_job": True})
    queue.write_text("the job wrote this, or a person did")
    assert check().reason == "changed"


@pytest.mark.parametrize("source", [{"file": "own/log"}, {"changed": "own"}])
@pytest.mark.parametrize(("later", "reason"), [(-10, "changed"), (10, "unchanged")])
def test_done_at_a_time_absorbs_only_what_was_written_by_then(
    gates, settled, clock, source, later, reason
):
    Path("own").mkdir()
    Path("own/log").touch()
    clock.skew = -60
    check = settled(source | {"written_by_job": True})
    Path("own/log").write_text("written")
    clock.skew = 60
    gates.done("job", at=datetime.fromtimestamp(os.path.getmtime("own/log") + later))
    assert check().reason == reason


def test_done_takes_its_time_in_iso_form(cli, gates, settled, queue):
    check = settled({"file": queue, "written_by_job": True})
    queue.write_text("the job wrote this")
    assert cli("done", "job", "--at", "noon").returncode == 2
    assert cli("done", "job", "--at", "2001-01-01T00:00:00Z").returncode == 0  # an earlier run's
    assert gates.check("job", dry_run=True).reason == "changed"
    assert cli("done", "job").returncode == 0
    assert not check()
    assert cli("check", "job", "--force").stdout == "cron-gate job: wake (forced)\n"


def test_a_dry_run_records_nothing(gates, home, queue):
    gates.define("job", sources=[{"changed": "."}])
    for reason in ("first_run", "unchanged"):
        before = files(home)
        assert gates.check("job", dry_run=True).reason == reason
        assert files(home) == before
        gates.check("job")


@pytest.mark.parametrize("text", [b"", b"question = ", b"\xff\xfe", b"version = 2", b"[" * 9999])
def test_a_broken_definition_wakes(settled, home, queue, text):
    check = settled({"file": queue})
    (home / "gates/job.toml").write_bytes(text)
    assert check().reason == "broken_definition"


def test_no_such_gate_wakes(gates):
    assert gates.check("absent").reason == "no_gate"
    assert gates.list() == []


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: "",
        lambda text: "[]",
        lambda text: text[:-20],
        lambda text: text.replace('"skips_in_a_row": 0', '"skips_in_a_row": -9'),
        lambda text: text.replace('"version": 2', '"version": 99'),
    ],
)
def test_a_broken_state_wakes_once_and_is_kept(settled, home, queue, spoil):
    check, path = settled({"file": queue}), home / "state/job/state.json"
    path.write_text(text := spoil(path.read_text()))
    assert [check().reason, check().reason] == ["broken_state", "unchanged"]
    assert path.with_suffix(".broken").read_text() == text


def test_a_state_saved_again_by_an_editor_is_whole(settled, home, queue):
    check, path = settled({"file": queue}), home / "state/job/state.json"
    text = json.dumps(json.loads(path.read_text()), indent=2, sort_keys=True)
    path.write_text(text, "utf-8-sig", newline="\r\n")
    assert check().reason == "unchanged"


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
@pytest.mark.parametrize("place", [(_storage, "write_whole"), (Journal, "append"), (os, "open")])
def test_a_skip_that_cannot_be_recorded_is_a_wake(gates, settled, monkeypatch, place, code):
    check = settled({"text": "x"})
    with monkeypatch.context() as patch:
        patch.setattr(*place, raising(OSError(code, os.strerror(code))))
        assert check().reason == "unwritable"
    assert gates.list()[0].skips == 0


def test_a_stuck_lock_wakes(settled, queue, monkeypatch):
    check = settled({"file": queue})
    monkeypatch.setattr(_storage, "LOCK_SECONDS", 0.05)
    with _storage.Store(_storage.Home(None), "job").locked():
        assert "another process holds" in check().detail


@pytest.mark.posix
def test_no_home_folder_wakes(gates, monkeypatch):
    monkeypatch.delenv("CRON_GATE_HOME")
    monkeypatch.setattr(os.path, "expanduser", lambda path: path)
    assert gates.check("job").reason == "unwritable"
    assert gates.run("job", ["sh", "-c", "exit 7"]).status == 7


@pytest.mark.posix
def test_an_ascii_locale_wakes_and_runs_the_job(cli, gates):
    Path("café").write_text("é", "utf-8")
    gates.define("job", sources=[{"file": "café"}, {"command": ["echo"], "mask": ["é"]}])
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert cli("run", "job", "--", "echo", "ran", env=env).stdout == "ran\n"
    assert cli("log", env=env).returncode == 0


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_that_cannot_be_written_does_not_change_the_status(cli, gates, queue):
    gates.define("job", sources=[{"file": queue}])
    with open("/dev/full", "w") as full:
        assert cli("check", "job", stdout=full).returncode == 0


@pytest.mark.parametrize("place", ["cron_gate._sources.file.read", "cron_gate._tick.rules.decide"])
def test_a_bug_wakes_and_is_logged(gates, settled, queue, monkeypatch, place):
    check = settled({"file": queue})
    monkeypatch.setattr(place, raising(ZeroDivisionError()))
    assert check().reason == gates.log()[-1]["reason"] == "bug"


def test_fifty_ticks_at_once_leave_the_counters_right(gates, start, queue, monkeypatch):
    gates.define("job", sources=[{"file": queue}], timeout=120)
    gates.check("job")
    ticks = [start("check", "job") for _ in range(50)]
    assert sorted(tick.wait() for tick in ticks) == [0] * 10 + [3] * 40
    assert (gates.list()[0].runs, gates.list()[0].skips) == (11, 40)
    assert [entry["tick"] for entry in gates.log(last=99)] == list(range(1, 52))


@pytest.mark.posix
def test_a_keyless_skip_loads_nothing_heavy(settled, queue):
    settled({"file": queue}, {"changed": "."})
    command = [sys.executable, "-X", "importtime", "-m", "cron_gate", "run", "job", "--", "false"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "cron_gate._tick" in loaded
    assert not loaded & {
        "click",
        "dataclasses",
        "jsonschema",
        "regex",
        "requests",
        "subprocess",
        "tomllib",
    }
