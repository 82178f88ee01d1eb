"""The `git` source, `gitignore`, and `ignore`, each held to git itself."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from cron_gate._sources import ignore

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def git(*words, **options):
    user = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    done = subprocess.run(["git", *user, *words], capture_output=True, text=True, **options)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout.strip()


def put(name, text="x"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def commit(subject, name, text="x"):
    put(name, text)
    git("add", "--force", name)
    git("commit", "-m", subject)
    return git("rev-parse", "HEAD")


@pytest.fixture(autouse=True)
def repository(home):
    git("init")


def test_new_commits_wake_with_their_range_subjects_and_files(settled):
    check = settled({"git": "."})
    assert check().reason == "unchanged"
    first = commit("Begin", "a.py")
    assert "Begin" in check().new
    put("a.py", "not committed")
    assert check().reason == "unchanged"
    commit("Add the parser", "src/parser.py")
    last = commit("Mend it", "src/parser.py", "y")
    heading, *lines = check().new.splitlines()
    assert heading == f"=== {Path.cwd()} ({first}..{last})"
    assert [line.split(maxsplit=2)[-1] for line in lines] == [
        *("Add the parser", "src/parser.py"),
        *("Mend it", "src/parser.py"),
    ]


def test_the_judge_sees_each_commit_as_new_once(judged, sent):
    commit("Begin", "a.py")
    check = judged({"git": "."})
    for subject in ("Mend a typo", "Mend another"):
        commit(subject, "a.py", subject)
        assert check().reason == "judged_idle"
    new, rest = sent().split("[the rest]")
    assert ("another" in new, "typo" in new, "typo" in rest) == (True, False, True)


def test_history_that_was_rewritten_or_lost_wakes(settled):
    commit("Begin", "a.py")
    commit("Go on", "b.py")
    check = settled({"git": "."})
    git("reset", "--hard", "HEAD~")
    assert "1 removed" in check().new
    Path(".git").rename("../old")
    assert check().reason == "broken_source"
    git("init")
    commit("Begin again", "a.py")
    assert "can't be listed" in check().new


def test_a_hooks_variables_and_a_repositorys_programs_are_left_alone(settled, monkeypatch):
    commit("Begin", "a.py")
    git("config", "core.fsmonitor", "touch ../ran; false")
    monkeypatch.setenv("GIT_DIR", "elsewhere")
    assert settled({"git": "."}, {"changed": ".", "gitignore": True})().reason == "unchanged"
    assert not Path("../ran").exists()


def test_a_repository_above_the_allowed_folder_is_not_read(gates):
    put("inner/a.py")
    gates.define("job", sources=[{"git": "inner", "within": os.path.abspath("inner")}])
    assert "lies outside" in gates.check("job").detail


@pytest.mark.parametrize(
    ("name", "wakes"),
    [
        ("src/build/out.o", False),
        ("src/new/__pycache__/m.pyc", False),
        ("src/deep/notes.tmp", False),
        ("src/private", False),
        ("src/notes.tmp", True),
        ("src/build/tracked", True),
        ("src/untracked/m.py", True),
        ("src/untracked/m.pyc", False),
    ],
)
def test_gitignore_leaves_out_what_git_does(settled, name, wakes):
    put(".gitignore", "build/\n*.pyc\n")
    put("src/deep/.gitignore", "*.tmp\n")
    put(".git/info/exclude", "private\n")
    put("src/untracked/old.py")
    commit("Begin", "src/build/tracked")
    check = settled({"changed": "src"}, gitignore=True)
    put(name, "edited")
    assert check().changed == (os.path.abspath(name),) * wakes


def test_gitignore_still_watches_an_ignored_folder_that_was_named(settled):
    put(".gitignore", "build/\n")
    put("build/deep/out.o")
    check = settled({"changed": "build"}, {"changed": "build/deep"}, gitignore=True)
    put("build/deep/out.o", "edited")
    assert len(check().changed) == 2


def test_define_suggests_gitignore_until_it_is_set_either_way(gates):
    assert "set gitignore" in gates.define("job", sources=[{"changed": "."}]).warnings[0]
    assert gates.define("job", gitignore=False).warnings == ()


def test_an_allow_list_lets_an_edit_through(settled):
    put("src/m.py")
    check = settled({"changed": "."}, ignore=["*", "!*/", "!*.py"])
    put("src/m.txt")
    assert not check()
    put("src/m.py", "edited")
    assert check()


def test_ignore_agrees_with_git_check_ignore():
    chance = random.Random(0)
    folders = ["a", "b", "ab", "a/a", "a/b", "b/a.py", "a/b/a", "a/b/b"]
    names = ["a.py", "b.txt", "ba", "-", "a b", "#a", "!a", "[a]", "]", "7", "é"]
    files = {f"{top}{name}" for top in ["", *(f"{f}/" for f in folders)] for name in names}
    for name in (paths := sorted(files - {*folders})):
        put(name)
    parts = [
        *("a", "b", "*", "*", "**", "**", "***", "?", "??", "*.py", "a*", "*a", "a**b", "a?py"),
        *("[ab]", "[!a]", "[^a]*", "[a-c]*", "[]a]", "[a-]", "[[:digit:]]", "[![:alpha:]]"),
        *(r"\#a", "#a", r"\!a", r"\[a]", "a b", r"a\ b", "é", "[c-a]", r"[\]]"),
    ]
    for _ in range(400):
        lines = [
            chance.choice(["", "", "!"])
            + chance.choice(["", "", "/"])
            + "/".join(chance.choices(parts, k=chance.choice([1, 1, 2, 3])))
            + chance.choice(["", "", "/", " "])
            for _ in range(chance.randint(1, 5))
        ]
        Path(".gitignore").write_text("\n".join(lines), "utf-8")
        listed = git("check-ignore", "-z", "--stdin", input="\0".join(paths), encoding="utf-8")
        matches = ignore.matcher(lines) or (lambda path, is_folder: False)
        ours = {
            path
            for path in paths
            if matches(path, False)
            or any(matches(top.as_posix(), True) for top in Path(path).parents[:-1])
        }
        assert ours == set(listed.split("\0")) - {""}, lines


@pytest.mark.parametrize(
    "command", ["git diff", "git diff --color --word-diff", "git log -p", "git grep -n TEAM"]
)
@pytest.mark.parametrize(("options", "settings"), [({}, 0), ({"match": "TEAM"}, 6000)])
def test_a_tracked_key_files_values_are_never_sent(gates, judge, command, options, settings):
    commit("Begin", "notes.txt", "TEAM is in the notes\n")
    filler = "".join(f"SETTING_{n}=on\n" for n in range(settings))
    commit("Configure", "deploy/.env", "TEAM=walrus\n")
    put("deploy/.env", f"{filler}TEAM=narwhal\n")
    put("notes.txt", "TEAM is still in the notes\n")
    gates.define("job", question="Work?", sources=[{"command": command} | options])
    for text in (gates.show("job").state, gates.check("job").new):
        assert "in the notes" in text
        assert "walrus" not in text
        assert "narwhal" not in text
