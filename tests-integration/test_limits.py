"""Input far past a limit is refused within a small cap on memory and processor time."""

import json
import os
from pathlib import Path

import pytest

QUESTIONS = Path(__file__).parents[1] / "packages/typesafe-client/examples/questions.json"
JUDGE = ("typesafe", "judge", "--questions", QUESTIONS)


@pytest.fixture
def capped(user, judge):
    """Run a command in 300 MB of data and 20 s of processor time, with endless zeros as input."""

    def run(*command):
        limits = 'ulimit -d 300000 && ulimit -t 20 && exec "$@" < /dev/zero'
        done = user.attempt("sh", "-c", limits, "sh", *command, env=judge.env)
        assert "Traceback" not in done.stderr
        assert "MemoryError" not in done.stdout + done.stderr
        return done

    return run


def huge(path, start=""):
    """A file of 5 GB that takes no room."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(start)
    os.truncate(path, 5 << 30)
    return path


def test_the_cap_bites(capped):
    with pytest.raises(AssertionError, match="Traceback"):
        capped("python", "-c", "bytearray(400 << 20)")


def test_a_state(capped):
    assert "the state is larger than the limit" in capped(*JUDGE, "-").stderr


def test_a_reply(capped, judge):
    judge.fail("oversized")
    assert "the reply is larger than the limit" in capped(*JUDGE, "state").stderr


def test_a_file_of_questions_or_settings(capped, user):
    questions = huge(user.folder / "q.json")
    assert "larger than the limit" in capped("typesafe", "judge", "x", "-q", questions).stderr
    huge(user.home / ".config/typesafe-client/config.toml")
    assert "larger than the limit" in capped(*JUDGE, "state").stderr


def test_a_row_of_a_batch(capped, user):
    rows = huge(user.folder / "rows.csv", "text\n")
    assert (
        "line 2: longer than"
        in capped("typesafe", "batch", rows, "-q", QUESTIONS, "--dry-run").stderr
    )


def test_a_skill_its_aliases_and_its_nesting(capped, user):
    laughs = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(40))
    for name, front_matter in {
        "aliases": f"a0: &a0 [x]\n{laughs}tags: *a40",
        "nesting": "tags: " + "[" * 20_000 + "]" * 20_000,
        "fine": "",
    }.items():
        (user.folder / name).mkdir()
        text = f"---\nname: {name}\ndescription: Does things.\n{front_matter}\n---\n"
        (user.folder / name / "SKILL.md").write_text(text)
    huge(user.folder / "huge/SKILL.md", "---\nname: huge\ndescription: Does things.\n---\n")
    roster = json.loads(capped("skill-router", "skills", "--skills", ".", "--json").stdout)
    # Aliases are never expanded, so they cost nothing.
    assert [skill["name"] for skill in roster["skills"]] == ["aliases", "fine"]
    assert len(roster["left_out"]) == 2


def test_a_hooks_input(capped):
    done = capped("skill-router-hook", "claude")
    assert (done.returncode, done.stdout) == (0, "")
    assert "bad_input" in capped("skill-router", "log").stdout


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (["--command", "cat /dev/zero"], "broken_source"),
        (["--file", "/dev/zero"], "broken_source"),
        (["--file", "huge.log:900"], "unchanged"),
        (["--changed", "huge.log"], "unchanged"),
    ],
)
def test_a_source(capped, user, source, reason):
    huge(user.folder / "huge.log")
    user.run("cron-gate", "define", "job", *source)
    capped("cron-gate", "check", "job")
    assert json.loads(capped("cron-gate", "check", "job", "--json").stdout)["reason"] == reason


def test_a_patterns_run_time(capped, user):
    (user.folder / "log").write_text("a" * 200 + "!")
    user.run("cron-gate", "define", "job", "--file", "log", "--mask", "(a|a)+$")
    capped("cron-gate", "check", "job")
    decision = json.loads(capped("cron-gate", "check", "job", "--json").stdout)
    assert (decision["wake"], decision["reason"]) == (True, "broken_source")
