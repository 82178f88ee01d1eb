"""Filters, JSON, `due` and `pending`, and what the job is told."""

import json
import random
import time
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import pytest

from cron_gate._sources.document import common_lines


def test_common_lines_is_a_longest_common_subsequence():
    chance = random.Random(0)
    for _ in range(300):
        before, after = (chance.choices("abcdef", k=chance.randrange(14)) for _ in "12")
        lengths = [0] * (len(after) + 1)
        for line in before:
            above = lengths[:]
            for n, other in enumerate(after):
                lengths[n + 1] = above[n] + 1 if line == other else max(above[n + 1], lengths[n])
        kept, rest = sorted(common_lines(before, after)), iter(before)
        assert len(kept) == lengths[-1]
        assert all(after[n] in rest for n in kept)


def test_filtered_lines_are_neither_compared_nor_sent(judged, queue, sent):
    queue.write_text("- [ ] ship\n- [x] test\n- [ ] later: tidy\n")
    check = judged({"file": queue}, match=r"\[ \]", drop="later")
    queue.write_text("- [ ] ship\n- [x] lint\n- [ ] later: rest\n")
    assert check().changed == ()
    assert sent().endswith(")\n- [ ] ship")


def test_a_mask_that_spans_lines_is_not_sent(judged, queue, sent):
    queue.write_text("before\n<!--\nprivate\n-->\nafter\n")
    judged({"file": queue, "mask": [r"(?s)<!--.*?-->"]})()
    assert sent().endswith(")\nbefore\nafter")


@pytest.mark.posix
def test_no_content_is_stored(judged, queue, home):
    check = judged({"file": queue}, {"log": queue}, {"command": ["cat", "queue.md"]})
    queue.write_text("waiting for approval\nmarmalade\n")
    check()
    stored = b"".join(path.read_bytes() for path in home.glob("state/**/*") if path.is_file())
    assert b"approval" not in stored
    assert b"marmalade" not in stored


def test_old_line_hashes_are_swept_and_lost_ones_make_every_line_new(settled, queue, home):
    check = settled({"file": queue})
    for number in range(5):
        queue.write_text(f"steady\nedit {number}\n")
        check()
    hashes = list(home.glob("state/job/lines/*"))
    assert len(hashes) == 2
    for path in hashes:
        path.unlink()
    queue.write_text("steady\nlast\n")
    assert check().new.splitlines()[1:] == ["steady", "last"]


@pytest.mark.parametrize(
    ("text", "wakes"),
    [
        ('{\r\n  "b": [1.0, "é"],\r\n  "a": null\r\n}', False),
        ('\ufeff{"b":[1,"\\u00e9"],"a":null}', False),
        ('{"a": null, "b": ["é", 1]}', True),
        ('{"a": null, "b": [true, "é"]}', True),
        ('{"a": 1, "a": null, "b": [1, "é"]}', True),
        ('{"a": null, "b": [1, "é"]', True),
    ],
)
def test_json_is_compared_by_value(settled, queue, text, wakes):
    queue.write_text('{"a": null, "b": [1, "é"]}', "utf-8")
    check = settled({"file": queue})
    queue.write_bytes(text.encode())
    assert check().wake is wakes


@pytest.mark.parametrize("options", [{"mask": [r'"at":\d+']}, {"match": '"level":"error"'}])
def test_a_pattern_written_for_json_as_it_comes_still_fits(settled, queue, options):
    queue.write_text('{"at":1,"level":"info"}')
    check = settled({"file": queue} | options)
    queue.write_text('{"at":2,"level":"info"}')
    assert not check()
    queue.write_text('{"at":3,"level":"error"}')
    assert check()


def test_select_picks_what_matters_in_the_sources_that_are_json(settled, queue):
    def report(uptime, *failed):
        jobs = [{"id": id, "failed": id in failed} for id in ("a", "b")]
        Path("status.json").write_text(json.dumps({"uptime": uptime, "jobs": jobs}))

    report(1)
    check = settled({"file": "status.json"}, {"file": queue}, select="jobs[?failed].id")
    report(2)
    assert check().reason == "unchanged"
    report(3, "b")
    assert "b" in check().new.splitlines()
    Path("status.json").write_text("<h1>Bad gateway</h1>")
    assert [check().reason for _ in "12"] == ["broken_source"] * 2


@pytest.mark.parametrize(
    "select", ["db.[user, password]", "db.password", "values(db)", "join(':', db.[user, password])"]
)
@pytest.mark.parametrize("password", ["plumtree42", 'plum"tree42é'])
def test_select_does_not_part_a_secret_from_its_name(gates, queue, select, password):
    queue.write_text(json.dumps({"db": {"user": "app", "password": password, "port": 5432}}))
    gates.define("job", question="Work?", sources=[{"file": queue, "select": select}])
    for text in (gates.show("job").state, gates.check("job").new):
        assert ("tree42" in text, "[redacted]" in text) == (False, True)


def test_match_finds_the_start_of_a_selected_string(settled, queue):
    queue.write_text('{"failed": ["lint"]}')
    check = settled({"file": queue}, select="failed", match="^backup")
    queue.write_text('{"failed": ["lint", "backup-db"]}')
    assert check().new == f"=== {queue}\nbackup-db"


def test_a_mistyped_select_is_no_empty_queue(gates, queue):
    queue.write_text('{"jobs": [1]}')
    (warning,) = gates.define("job", sources=[{"pending": queue}], select="jbos").warnings
    assert "select finds nothing" in warning
    assert [gates.check("job").reason for _ in "12"] == ["broken_source"] * 2


@pytest.mark.parametrize(
    ("settings", "warning"),
    [
        ({"select": "jbos"}, "select finds nothing"),
        ({"select": "abs(jobs)"}, "does not fit this JSON"),
        ({"match": "FATAL"}, "keeps none of its lines"),
        ({"ok_status": [1]}, "ok_status does nothing here"),
        ({"question": "Work?"}, "the question has no judge"),
    ],
)
def test_define_warns_of_what_will_not_work(gates, queue, settings, warning):
    queue.write_text('{"jobs": []}')
    (found,) = gates.define("job", sources=[{"file": queue}, {"log": queue}], **settings).warnings
    assert warning in found


@pytest.mark.parametrize(
    "write",
    [
        lambda when: when.strftime("%Y-%m-%d %H:%M"),
        lambda when: when.strftime("%Y-%m-%d %H:%M-23:59"),
        lambda when: when.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.250Z"),
        lambda when: when.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC"),
        lambda when: when.astimezone(timezone(timedelta(hours=5.5))).isoformat(),
        lambda when: when.astimezone(timezone(timedelta(hours=-8))).strftime("%Y-%m-%dT%H:%M%z"),
    ],
)
def test_a_time_that_comes_due_wakes_once_whatever_the_judge_says(judged, queue, clock, write):
    task = f"call the bank ({write(datetime.fromtimestamp(time.time() + 3600))})"
    queue.write_text(f"done 2001-02-03\nno date 2030-13-45 25:61\n{task}\n")
    check = judged({"file": queue}, due=True)
    clock.skew = 3000
    assert check().reason == "judged_idle"
    clock.skew = 3700
    decision = check()
    assert (decision.reason, decision.new) == ("due", f"=== {queue} (due)\n{task}")
    assert check().reason == "judged_idle"


def test_a_date_comes_due_at_local_midnight(settled, clock):
    midnight = (datetime.now() + timedelta(days=1)).replace(hour=0, minute=0, second=0)
    check = settled({"text": f"renew on {midnight.date()}", "due": True})
    clock.skew = max(0, midnight.timestamp() - time.time() - 60)
    assert check().reason == "unchanged"
    clock.skew += 62
    assert check().reason == "due"


@pytest.mark.parametrize(("deadline", "reason"), [(9000, "unchanged"), (200, "due")])
def test_the_jobs_own_timestamps_are_not_deadlines(gates, settled, queue, clock, deadline, reason):
    def after(seconds):
        return datetime.fromtimestamp(time.time() + seconds).isoformat()

    queue.write_text(f"follow up {after(deadline)}\n")
    check = settled({"file": queue, "due": True, "written_by_job": True})
    queue.write_text(f"{queue.read_text()}ran {after(100)}\n")
    clock.skew = 300
    gates.done("job")
    assert check().reason == reason


def test_a_folder_wakes_until_it_is_empty_whatever_the_judge_says(judged):
    Path("inbox").mkdir()
    Path("inbox/.gitkeep").touch()
    check = judged({"pending": "inbox"})
    assert check().reason == "judged_idle"
    mail = [Path("inbox", name).absolute() for name in ("1.eml", "2.eml")]
    for path in mail:
        path.touch()
    for left in (mail, mail[1:]):
        decision = check()
        assert (decision.reason, decision.changed) == ("pending", tuple(map(str, left)))
        assert check().reason == "pending"
        left[0].unlink()
    assert check().reason == "judged_idle"


@pytest.mark.parametrize("empty", ["", "\ufeff \r\n\r\n", "[ ]\n"])
def test_a_file_wakes_until_it_is_blank(settled, queue, empty):
    check = settled({"pending": queue})
    assert [check().reason, check().new] == ["pending", f"=== {queue}\nwaiting for approval"]
    queue.write_bytes(empty.encode())
    assert check().reason == "unchanged"


def test_a_gates_match_reaches_a_queue_only_if_it_has_nothing_else_to_filter(gates, settled, queue):
    check = settled({"pending": queue}, match="FATAL")
    assert check().reason == "unchanged"
    gates.define("job", sources=[{"log": __file__}])
    assert [check().reason, check().reason] == ["definition_changed", "pending"]


@pytest.mark.posix
def test_the_job_gets_true_paths_and_lines_but_the_log_does_not(gates, settled, queue, capfd):
    settled({"changed": "."}, {"log": queue})
    ticket = Path("password=Tiger4285x.pdf").absolute()
    ticket.touch()
    queue.write_text("waiting for approval\nlogin with password=Tiger4285x\n")
    gates.run("job", ["printenv", "CRON_GATE_CHANGED", "CRON_GATE_NEW"])
    printed = capfd.readouterr().out.splitlines()
    assert {str(ticket), f"added {ticket.name}", "login with password=Tiger4285x"} <= {*printed}
    assert "Tiger" not in json.dumps(gates.log())


def test_a_key_files_lines_are_not_passed_on(settled):
    Path(".env").touch()
    check = settled({"file": ".env"}, {"log": ".env"})
    Path(".env").write_text("TEAM=walrus\n")
    assert "walrus" not in check().new
