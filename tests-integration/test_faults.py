"""Every command, through every fault of the server and of the machine.

In every cell the hook exits 0 before its host would give up, the gate wakes, the client raises its
own error, the key is in no output or file, and a secret is in nothing that is sent or stored.
"""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from typesafe_client.testing import FAULTS, MockServer

PACKAGES = Path(__file__).parents[1] / "packages"
QUESTIONS = PACKAGES / "typesafe-client/examples/questions.json"
KEY = "planted-key-5f1d0c9e7b3a"
SECRET = "planted-secret-8e2b"
PROMPT = f"merge these two PDF files for Zoë; password={SECRET}"
# These spoil an answer, so a request that asks for none passes.
ANSWER_FAULTS = [name for name, fault in FAULTS.items() if fault.spoil]

LIBRARY_CALL = """
from typesafe_client import Bool, Client, TypeSafeError
try:
    Client(cache=True, ledger="test").judge("Zo\\xeb", {"q": Bool("Is it?")})
except TypeSafeError as error:
    raise SystemExit(f"Error: {error!a}")
"""
CLIENT = {
    "library": ["python", "-c", LIBRARY_CALL],
    "judge": ["typesafe", "judge", "Zoë", "--questions", QUESTIONS, "--cache"],
    "batch": ["typesafe", "batch", "rows.txt", "--questions", QUESTIONS, "--out", "out.csv"],
    "filter": ["typesafe", "filter", "--ask", "Is it?", "rows.txt"],
    "models": ["typesafe", "models"],
    "check": ["typesafe", "check"],
}
ROUTER = {
    "hook": ["skill-router-hook", "claude"],
    "suggest": ["skill-router", "suggest", PROMPT, "--skills", ".claude/skills", "--json"],
    "eval": ["skill-router", "eval", "prompts.jsonl", "--skills", ".claude/skills", "--judge"],
    "router check": ["skill-router", "check"],
}
GATE = {
    "gate check": ["cron-gate", "check", "job", "--json"],
    "gate run": ["cron-gate", "run", "job", "--", "echo", "the job ran"],
}
ASKING = CLIENT | ROUTER | GATE
# These never send, so only the machine can trouble them.
LOCAL = {
    " ".join(command[:2]): command
    for command in map(
        str.split,
        [
            *(f"typesafe {name}" for name in ("status", "login", "logout", "usage")),
            *(
                f"skill-router {name}"
                for name in ("skills", "status", "log", "index", "report", "config fits 50")
            ),
            *(f"skill-router {name} codex" for name in ("install", "uninstall")),
            *(
                f"cron-gate {name} job"
                for name in ("show", "log", "report", "done", "failed", "forget", "uninstall")
            ),
            "cron-gate list",
            "cron-gate define other --text Zoë",
            "cron-gate install job --for cron -- true",
        ],
    )
}


def full_disk(user):
    return ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh"]


def read_only_disk(user):
    place = user.home.parent
    if os.geteuid():
        user.run("chmod", "-R", "a-w", place)
        return []
    # Permissions don't stop root.
    script = 'mount -o bind,ro "$0" "$0" && cd "$PWD" && exec "$@"'
    return ["unshare", "--mount", "sh", "-c", script, place]


def no_home(user):
    user.env["HOME"] = os.path.join(os.devnull, "home")
    return []


def ascii_locale(user):
    user.env |= {"LANG": "C", "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    return []


def clock_moved(seconds):
    def move(user):
        (user.home / "sitecustomize.py").write_text(
            "import time\n"
            f"time.time = lambda real=time.time: real() + {seconds}\n"
            "time.time_ns = lambda: int(time.time() * 1e9)\n"
        )
        user.env["PYTHONPATH"] = str(user.home)
        return []

    return move


# For each: what to do to the user, and the judge's answer. It says "skip" wherever the fault alone
# must wake the gate.
MACHINES = {
    "full disk": (full_disk, 0.01),
    "read-only disk": (read_only_disk, 0.01),
    "no home": (no_home, 0.01),
    "clock set back": (clock_moved(-400 * 86_400), 0.01),
    "clock set forward": (clock_moved(400 * 86_400), 0.9),
    "ASCII locale": (ascii_locale, 0.9),
}


@pytest.fixture
def judge():
    with MockServer(key=KEY) as server:
        server.answer(useful=0.01)
        yield server


@pytest.fixture
def run_all(new_user, judge):
    """Run each command as a user of its own, check what holds in every cell, and return results."""

    def prepare(name, command):
        user = new_user(name)
        user.env |= judge.env
        (user.folder / "rows.txt").write_text("Zoë\n", "utf-8")
        if name in CLIENT:
            user.configure("typesafe-client", "timeout = 1.5\nattempts = 1")
        elif command[0] == "cron-gate":
            (user.folder / "queue.md").write_text(f"Zoë waits; token: {SECRET}\n", "utf-8")
            user.run(
                "cron-gate", "define", "job", "--file", "queue.md", "--question", "Work to do?"
            )
            user.run("cron-gate", "run", "job", "--", "true")
        else:
            shutil.copytree(
                PACKAGES / "skill-router/examples/skills", user.folder / ".claude/skills"
            )
            (user.folder / "prompts.jsonl").write_text(json.dumps({"text": PROMPT, "gold": None}))
        return user

    def cell(name, command, trouble):
        user = prepare(name, command)
        turn = json.dumps({"prompt": PROMPT, "cwd": str(user.folder), "session_id": "s"})
        stdin = KEY if "login" in command else turn
        done = user.attempt(
            *trouble(user), *command, stdin=stdin, timeout=30 if name == "hook" else 120
        )
        assert "Traceback" not in done.stderr, f"{name}: {done.stderr}"
        assert KEY not in done.stdout + done.stderr, name
        for file in user.home.parent.rglob("*"):
            if file.is_file() and file.name not in ("queue.md", "prompts.jsonl", "keys.toml"):
                assert KEY.encode() not in file.read_bytes(), f"{name}: {file}"
                assert SECRET.encode() not in file.read_bytes(), f"{name}: {file}"
        return done

    def run_all(commands, trouble=lambda user: []):
        with ThreadPoolExecutor(4) as pool:
            running = {
                name: pool.submit(cell, name, cmd, trouble) for name, cmd in commands.items()
            }
        done = {name: future.result() for name, future in running.items()}
        assert not any(SECRET.encode() in request.body for request in judge.requests)
        assert done["hook"].returncode == 0
        assert (
            "pdf-tools"
            in json.loads(done["hook"].stdout)["hookSpecificOutput"]["additionalContext"]
        )
        assert (done["gate check"].returncode, json.loads(done["gate check"].stdout)["wake"]) == (
            0,
            True,
        )
        assert (done["gate run"].returncode, done["gate run"].stdout) == (0, "the job ran\n")
        assert json.loads(done["gate check"].stdout)["reason"] != "bug"
        return done

    return run_all


def test_with_no_fault_the_gate_skips_so_the_wakes_below_are_the_faults(run_all):
    with pytest.raises(AssertionError, match=r"\(3, False\)"):
        run_all(ASKING)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_of_the_server(run_all, judge, fault):
    judge.fail(fault, times=None)
    done = run_all(ASKING)
    assert json.loads(done["suggest"].stdout)["judge_failure"]
    for name in ("library", "judge", "batch", "filter") if fault in ANSWER_FAULTS else CLIENT:
        assert (done[name].returncode, "Error: " in done[name].stderr) == (1, True), name


@pytest.mark.parametrize("machine", MACHINES)
def test_a_fault_of_the_machine(run_all, judge, machine):
    trouble, useful = MACHINES[machine]
    judge.answer(useful=useful)
    done = run_all(ASKING | LOCAL, trouble)
    # A cache or a ledger that can't be written costs no one an answer.
    assert [done[name].returncode for name in ("library", "judge", "suggest")] == [0, 0, 0]
    # A command may refuse where nothing can be saved, or where its arguments can't be decoded.
    may_refuse = done if useful < 0.5 else ["cron-gate define"] * (trouble is ascii_locale)
    for name, result in done.items():
        assert result.returncode == 0 or (name in may_refuse and "Error: " in result.stderr), name
