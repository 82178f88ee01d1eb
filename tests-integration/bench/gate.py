"""cron-gate's ticks as whole processes, each beside its yardstick in the same run. Linux only."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cron_gate import Gates
from cron_gate._storage import LOG_BYTES, Home, Store

GATE = shutil.which("cron-gate", path=os.path.dirname(sys.executable))
SKIP = 3
LINE = "2026-01-05 09:00:00 worker: waiting for approval\n"


def measure(command, status):
    """Seconds, and peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, code, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(code)
    assert process.returncode == status, f"{command} exited with {process.returncode}"
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6


def compare(title, ours, yardstick, target, rounds=21):
    pairs = [(measure(*ours)[0], measure(*yardstick)[0]) for _ in range(rounds)]
    a, b = map(statistics.median, zip(*pairs, strict=True))
    say(title, f"{a / b:.2f}x", f"{target}x", a / b <= target, f"{a * 1e3:.0f} / {b * 1e3:.0f} ms")


def say(title, figure, target, met, detail=""):
    verdict = "met" if met else "MISSED"
    print(f"| {title} | {detail} | {figure} | <= {target} | {verdict} |", flush=True)


def skipping(name, source):
    """The command for a tick that skips, and its status."""
    Gates().define(name, sources=[source], max_skips=1_000_000)
    while subprocess.run([GATE, "check", name], stdout=subprocess.DEVNULL).returncode != SKIP:
        pass
    return [GATE, "check", name], SKIP


def keyless_skip(folder):
    (folder / "queue.md").write_text(LINE * 20)
    check = skipping("keyless", {"file": folder / "queue.md"})
    requests = [sys.executable, "-c", "import requests"], 0
    compare("keyless skip by check / import requests", check, requests, 0.6)
    run = [GATE, "run", "keyless", "--", "false"], 0
    compare("keyless skip by run / import requests", run, requests, 0.6)


def tree(folder, title, files_in_each):
    top = folder / f"tree-{files_in_each}"
    for number in range(100_000):
        parent = top / f"package-{number // 10_000}" / f"module-{number // files_in_each}"
        if number % files_in_each == 0:
            parent.mkdir(parents=True)
        (parent / f"file-{number}.py").write_text(f"value = {number}\n")
    time.sleep(2)  # Younger files are hashed again at each tick.
    check = skipping(top.name, {"changed": top})
    find = ["find", top, "-printf", r"%T@ %s %p\n"], 0
    compare(f"unchanged 100,000 files, {title} / find", check, find, 4, rounds=7)
    memory = measure(*check)[1]
    say("its peak memory", f"{memory:.0f} MB", "150 MB", memory <= 150)
    shutil.rmtree(top)


def tail(folder):
    ticks = []
    for name, hole in (("huge", 5 << 30), ("small", 0)):
        with open(folder / name, "wb") as log:
            log.seek(hole)  # Sparse, but with text as far back as a tick reads.
            log.write(LINE.encode() * (30_000 if hole else 100))
        ticks.append(skipping(name, {"file": folder / name, "tail": 900}))
    compare("tail of a 5 GB log / of a 5 KB log", *ticks, 1.5)


def listing(folder):
    """A million real ticks would take hours, so this writes the totals and logs that they leave."""
    commands = []
    for name in ("old", "new"):
        gates = Gates(folder / name)
        gates.define("job", sources=[{"text": "idle"}])
        for _ in range(5):
            gates.check("job")
        commands.append((["env", f"CRON_GATE_HOME={folder / name}", GATE, "list"], 0))
    store = Store(Home(folder / "old"), "job")
    store.save(store.load()._replace(totals={"unchanged": 800_000, "max_skips": 200_000}))
    entry = store.entries()[-1]
    for _ in range(2 * LOG_BYTES // 170):
        store.log("decided", 0, entry)
    compare("list after a million ticks / after five", *commands, 1.5)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CRON_GATE_HOME"] = os.path.join(scratch, "home")
        # An installed package has its bytecode, so both sides get theirs.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = os.path.join(scratch, "bytecode")
        print("| cron-gate | measured | figure | target | |\n|---|---|---|---|---|")
        keyless_skip(Path(scratch))
        tail(Path(scratch))
        listing(Path(scratch))
        tree(Path(scratch), "100 a folder", 100)
        tree(Path(scratch), "5 a folder", 5)
