"""cron-gate's speed and, given a labelled log, how much of it a gate skips. Linux only.

    python tests-integration/bench/gate.py [BGL_2k.log]

A line of that log starts with its label (`-` for no alert) and its time in seconds.
"""

import argparse
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, chdir
from pathlib import Path

from timing import BARE_PYTHON, call, command, compare, mcp_server, report, row, scale, sizes
from timing import table as start_table
from timing import targets as start_targets

from cron_gate import Gates
from cron_gate._storage import LOG_BYTES, Home, Store
from typesafe_client.testing import MockServer

GATE = shutil.which("cron-gate", path=os.path.dirname(sys.executable))
SKIP = 3
NO_CAP = 1_000_000
QUESTION = "Does a new line report a failure?"

serial = itertools.count()


def lines(count):
    return "".join(
        f"2030-01-05 09:{n % 60:02}:00 INFO worker-{n % 7} served /orders/{n} in {n % 900} ms\n"
        for n in itertools.islice(serial, count)
    )


def append(path, text):
    with open(path, "a") as file:
        file.write(text)


def settle(name, *sources, **settings):
    """Define a gate and give it its first run. Returns a timer of a tick that skips."""
    Gates().define(name, sources=sources, max_skips=NO_CAP, **settings)
    for _ in range(99):  # A large tree's first pass may take several.
        if not Gates().check(name):
            return command(GATE, "check", name, status=SKIP)
    sys.exit(f"{name} never skips: {Gates().check(name)}")


def after(prepare, timer):
    """A timer with a step before it that is not timed."""

    def timed():
        prepare()
        return timer()

    return timed


def peak_memory(*words):
    """In MB. A child starts with its parent's peak, so a small process stands in between."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-c", script, *words])) * 1024 / 1e6


def make_tree(top, files, in_each):
    for number in range(files):
        parent = top / f"package-{number // 10_000}" / f"module-{number // in_each}"
        if number % in_each == 0:
            parent.mkdir(parents=True)
        (parent / f"file-{number}.py").write_text(f"value = {number}\n")
    return top


def with_history(home, gates, ticks):
    """So many real ticks would take hours, so this writes the totals and logs that they leave."""
    first = Gates(home)
    first.define("job-0", sources=[{"text": "idle"}])
    for _ in range(5):
        first.check("job-0")
    store = Store(Home(home), "job-0")
    store.save(store.load()._replace(totals={"unchanged": ticks * 4 // 5, "max_skips": ticks // 5}))
    entry = next(store.entries())
    for _ in range(min(ticks, 2 * LOG_BYTES // 175)):
        store.log("decided", 0, entry)
    for number in range(1, gates):
        shutil.copy(store.definition, home / f"gates/job-{number}.toml")
        shutil.copytree(store.folder, home / f"state/job-{number}")
    return {"env": os.environ | {"CRON_GATE_HOME": str(home)}}


def targets():
    start_targets("cron-gate")
    Path("queue.md").write_text(lines(20))
    skip, python = settle("keyless", {"file": "queue.md"}), command(*BARE_PYTHON)
    compare("a keyless skip by `check`, against bare Python", skip, python, 4, rounds=41)
    by_run = command(GATE, "run", "keyless", "--", "false")
    compare("the same by `run`", by_run, python, 4, rounds=41)

    for name, hole in (("huge", 5 << 30), ("small", 0)):
        with open(name, "wb") as log:
            log.seek(hole)  # Sparse, but with text as far back as a tick reads.
            log.write(lines(20_000 if hole else 100).encode())
    growing = [
        after(lambda n=n: append(n, lines(20)), settle(f"log-{n}", {"log": n, "match": "ERROR"}))
        for n in ("huge", "small")
    ]
    compare("a tick on a growing 5 GB `log`, against a small one", *growing, 1.5, rounds=11)
    tails = [settle(f"tail-{n}", {"file": n, "tail": 900}) for n in ("huge", "small")]
    compare("the same for a `file` with a `tail`", *tails, 1.5, rounds=11)

    new, old, many = (
        with_history(Path(name).absolute(), *size)
        for name, size in {"new": (1, 5), "old": (1, NO_CAP), "many": (100, NO_CAP)}.items()
    )
    pair = [command(GATE, "list", **home) for home in (old, new)]
    compare("`list` after a million ticks, against five", *pair, 1.5, rounds=11)
    pair = [command(GATE, "log", **home) for home in (many, old)]
    compare("`log` with 100 gates, against one", *pair, 2, rounds=11)
    shutil.rmtree("many")

    trees = {in_each: make_tree(Path(f"tree-{in_each}"), 100_000, in_each) for in_each in (100, 5)}
    time.sleep(2)  # Younger files are hashed again at each tick.
    for in_each, top in trees.items():
        find = command("find", top, "-printf", r"%T@ %s %p\n")
        what = f"an unchanged tree of 100,000 files, {in_each} a folder, against `find`"
        compare(what, settle(top.name, {"changed": top}), find, 4, rounds=5)
        memory = peak_memory(GATE, "check", top.name)
        report("its peak memory", "", f"{memory:.0f} MB", "≤ 150 MB", memory <= 150)
        shutil.rmtree(top)


def ticks(size):
    """Timers of a tick on each kind of source, at `size` times the usual input."""
    top = Path(f"sources-{size}").absolute()
    tree = make_tree(top / "tree", 1000 * size, 20)
    text, log, data = top / "notes.md", top / "app.log", top / "status.json"
    text.write_text(lines(70 * size))
    log.touch()
    jobs = [{"id": n, "state": "done", "tags": ["a", "b"]} for n in range(500 * size)]
    data.write_text(json.dumps({"jobs": jobs}))
    git = ["git", "-C", tree, "-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    (top / "inbox").mkdir()
    time.sleep(2)

    def gate(name, source, **settings):
        return settle(f"{name}-{size}", source, **settings)

    def wakes(name, source, prepare):
        gate(name, source)
        return after(prepare, command(GATE, "run", f"{name}-{size}", "--", "true"))

    def commit():
        for _ in range(2 * size):
            subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Go on"], check=True)

    def post():
        for number in range(10 * size):
            (top / f"inbox/{number}.eml").touch()

    def grow(count):
        return lambda: append(log, lines(count * size))

    judged = {"question": QUESTION, "snapshot_chars": 6000 * size}
    return {
        "`check`: a file of 5 KB, unchanged": gate("file", {"file": text}),
        "the same with `due`": gate("due", {"file": text, "due": True}),
        "the same with a judge": gate("judged", {"file": text}, **judged),
        "`show` for that gate": command(GATE, "show", f"judged-{size}"),
        "`check`: a command that prints 5 KB": gate("command", {"command": ["cat", text]}),
        "`check`: 25 KB of JSON": gate("json", {"file": data}),
        "the same with `select`": gate("select", {"file": data, "select": "jobs[?failed].id"}),
        "`check`: 50 new lines of a log, with a judge": after(
            grow(50), gate("judged-log", {"log": log}, **judged)
        ),
        "`check`: 5,000 new lines, with `match`": after(
            grow(5000), gate("log", {"log": log, "match": "ERROR"})
        ),
        "`check`: a tree of 1,000 files, unchanged": gate("tree", {"changed": tree}),
        "the same with `gitignore`": gate("ignore", {"changed": tree, "gitignore": True}),
        "`run`: a file with a new line": wakes("edit", {"file": text}, lambda: append(text, "x\n")),
        "`run`: 2 new commits": wakes("git", {"git": tree}, commit),
        "`run`: 10 files pending": wakes("pending", {"pending": top / "inbox"}, post),
    }


def commands(size, server):
    """Timers of the other commands, and of each tool and call, at `size` times the usual input."""
    home = Path(f"home-{size}").absolute()
    where = with_history(home, 5 * size, 500 * size)
    gates, tool = Gates(home), server(home)
    file = Path(f"short-{size}.md").absolute()
    file.write_text(lines(70 * size))
    sources = [{"file": str(file), "written_by_job": True}]
    judged = {"question": QUESTION, "sources": [{"file": str(file), "tail": 5000 * size}]}
    for name, settings in {"own": {"sources": sources}, "asks": judged}.items():
        gates.define(name, max_skips=NO_CAP, **settings)
        gates.check(name)
        tool("define", name=f"model-{name}", max_skips=NO_CAP, **settings)()
        tool("check", name=f"model-{name}")()

    def cli(*words):
        return command(GATE, *words, **where)

    def wake():
        gates.check("own", force=True)

    def make():
        gates.define("spare", sources=sources)

    def model_wake():
        append(file, "x\n")
        tool("check", name="model-own")()

    return {
        "`define`": cli("define", "spare", "--file", file),
        "`define` with a question": cli("define", "spare", "--question", QUESTION),
        "`forget`": after(make, cli("forget", "spare")),
        "`done`": after(wake, cli("done", "own")),
        "`failed`": after(wake, cli("failed", "own")),
        "`list`": cli("list"),
        "`log`": cli("log"),
        "`report`": cli("report", "job-0"),
        "`install`": cli("install", "own", "--for", "cron", "--", "true"),
        "`uninstall`": cli("uninstall", "own", "--for", "cron"),
        "`Gates.define`": call(make),
        "`Gates.forget`": after(make, call(gates.forget, "spare")),
        "`Gates.done`": after(wake, call(gates.done, "own")),
        "`Gates.check`": call(gates.check, "own"),
        "`Gates.check` with a judge": call(gates.check, "asks"),
        "`Gates.run`, forced": call(gates.run, "own", ["true"], force=True),
        "`Gates.failed`": after(wake, call(gates.failed, "own")),
        "`Gates.show`": call(gates.show, "asks"),
        "`Gates.list`": call(gates.list),
        "`Gates.log`": call(gates.log),
        "`Gates.report`": call(gates.report, "job-0"),
        "`Gates.install`": call(gates.install, "own", "cron", ["true"]),
        "`Gates.uninstall`": call(gates.uninstall, "own", "cron"),
        "MCP `define`": tool("define", name="model-spare", sources=sources),
        "MCP `forget`": after(
            tool("define", name="model-spare", sources=sources), tool("forget", name="model-spare")
        ),
        "MCP `check`": tool("check", name="model-own"),
        "MCP `check` with a judge": tool("check", name="model-asks"),
        "MCP `done`": after(model_wake, tool("done", name="model-own")),
        "MCP `failed`": after(model_wake, tool("failed", name="model-own")),
        "MCP `status`": tool("status"),
    }


def growth():
    sizes("a tick, as a whole process")
    usual, large = ticks(1), ticks(10)
    for what in usual:
        scale(what, usual[what], large[what], rounds=3)

    sizes("5 gates of 500 ticks, and a file of 5 KB")
    with ExitStack() as stack:

        def server(home):
            env = os.environ | {"CRON_GATE_HOME": str(home)}
            return stack.enter_context(mcp_server(GATE, "mcp", "--root", Path.cwd(), env=env))

        usual, large = commands(1, server), commands(10, server)
        for what in usual:
            scale(what, usual[what], large[what], rounds=3)


def hours_of(path):
    """Each hour's lines less their labels, and which of them are alerts. No hour is empty."""
    hours = defaultdict(list)
    for line in path.read_text().splitlines():
        label, text = line.split(" ", 1)
        hours[int(text.split()[0]) // 3600].append((text, label != "-"))
    return list(hours.values())


def play(hours, wakes):
    """Append an hour a tick. Returns the share of ticks skipped, and the alert hours missed."""
    log, skipped, missed = Path("replay.log"), 0, 0
    log.write_text("")
    for hour in hours:
        append(log, "".join(f"{text}\n" for text, _ in hour))
        if not wakes():
            skipped += 1
            missed += any(is_alert for _, is_alert in hour)
    return skipped / len(hours), missed


def replay(path, judge):
    hours = hours_of(path)
    alerts = {f"+ {text}" for hour in hours for text, is_alert in hour if is_alert}
    with_alert = sum(any(is_alert for _, is_alert in hour) for hour in hours)
    judge.answer_with(lambda state, *_: float(not alerts.isdisjoint(state.splitlines())))

    def gate(**settings):
        name = f"replay-{next(serial)}"
        Gates().define(name, sources=[{"log": "replay.log"}], **settings)
        return lambda: Gates().check(name)

    def guard(script):
        Path("seen").unlink(missing_ok=True)
        return lambda: subprocess.run(["sh", "-c", script], capture_output=True).returncode == 0

    checksum = 'new=$({} | cksum); [ "$new" != "$(cat seen)" ] && echo "$new" > seen'
    cases = [
        ("the perfect judge", lambda: gate(question=QUESTION), 0.70),
        ("the same with no cap", lambda: gate(question=QUESTION, max_skips=NO_CAP), 0.85),
        ("no key, `--match FATAL`", lambda: gate(match=["FATAL"]), 0.65),
        ("the same with no cap", lambda: gate(match=["FATAL"], max_skips=NO_CAP), None),
        (
            "a shell guard: the log's checksum",
            lambda: guard(checksum.format("cat replay.log")),
            None,
        ),
        (
            "a shell guard: the checksum of `grep FATAL`",
            lambda: guard(checksum.format("grep FATAL replay.log")),
            None,
        ),
    ]
    title = f"{len(hours)} hourly ticks, {with_alert} with an alert"
    start_table(title, "skipped", "alert hours missed", "target", "")
    for what, make, target in cases:
        share, missed = play(hours, make())
        verdict = "met" if share >= (target or 0) and not missed else "MISSED"
        goal = (f"≥ {target:.0%}, none missed", verdict) if target else ("", "")
        row(what, f"{share:.1%}", missed, *goal)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("log", nargs="?", type=lambda text: Path(text).absolute())
    parser.add_argument("--only", choices=["replay", "targets", "growth"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), MockServer() as judge:
        os.environ.update(judge.env, HOME=scratch, CRON_GATE_HOME=f"{scratch}/home")
        os.environ["TYPESAFE_CLIENT_HOME"] = f"{scratch}/client"
        # An installed package has its bytecode, so both sides get theirs.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = f"{scratch}/bytecode"
        if options.log and options.only in (None, "replay"):
            replay(options.log, judge)
        judge.answer(useful=0.05)
        for part in (targets, growth):
            if options.only in (None, part.__name__):
                part()


if __name__ == "__main__":
    main()
