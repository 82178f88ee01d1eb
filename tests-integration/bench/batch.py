"""Judging many rows: `batch`, `eval`, `filter` and their Python calls, against loopback servers."""

import csv
import gzip
import json
import os
import random
import subprocess
import sys
import tempfile
import threading
from contextlib import chdir, contextmanager
from pathlib import Path

from client import Canned, CannedServer
from timing import call, command, compare, report, run, scale, sizes, targets

QUESTIONS = json.dumps({"answer": {"type": "bool", "instructions": "Is the customer angry?"}})
WORDS = ["charged", "twice", "for", "March,", "nobody", "answered", "café", "crash", "the", "app"]
USUAL, LARGE = 300, 3000
# What a user of the official SDK would write: no resuming, no pace, and all in memory.
SDK_BATCH = """
import asyncio, csv, json
from typesafe_sdk import AsyncTypeSafeClient, Noul

async def main():
    client, slots = AsyncTypeSafeClient(), asyncio.Semaphore(64)
    async def judge(row):
        async with slots:
            result = await client.system_one(row["body"], {"answer": Noul(instructions="Angry?")})
        return row | {"p": result.answers["answer"].noul}
    rows = await asyncio.gather(*map(judge, csv.DictReader(open("3000.csv"))))
    open("sdk.jsonl", "w").writelines(json.dumps(row) + "\\n" for row in rows)

asyncio.run(main())
"""


class Answering(Canned):
    body = Canned.body.replace('"q"', '"answer"')  # the name that --ask gives its question


def tickets(count):
    chance = random.Random(count)
    for n in range(count):
        body = " ".join(chance.choices(WORDS, k=chance.randint(5, 60)))
        yield {"id": n, "body": f"{n}: {body}", "answer": chance.choice(["yes", "yes", "no"])}


def write_csv(count):
    with open(f"{count}.csv", "w", newline="") as file:
        table = csv.DictWriter(file, ["id", "body", "answer"])
        table.writeheader()
        table.writerows(tickets(count))


def write_other_formats(count):
    import pandas as pd

    text = Path(f"{count}.csv").read_text()
    Path(f"{count}.csv.gz").write_bytes(gzip.compress(text.encode("cp1252")))
    Path(f"{count}.json").write_text(json.dumps(list(tickets(count)), indent=2))
    pd.DataFrame(tickets(count)).to_excel(f"{count}.xlsx", index=False)


def typesafe(verb, file, *flags):
    return ["typesafe", verb, file, "--column", "body", "--questions", QUESTIONS, *flags]


def batch(count, *flags):
    return typesafe("batch", f"{count}.csv", "--out", f"{count}.jsonl", *flags)


@contextmanager
def limited_mock():
    flags = ["--latency", "0.3", "--rate-limit", "80"]
    arguments = [sys.executable, "-m", "typesafe_client.testing", *flags]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def hold_to_targets():
    """A batch exits with 0 only if it answered every row, and `run` checks that."""
    targets("many rows")
    with limited_mock() as url:
        seconds, _ = run(batch(LARGE, "--restart"), env=os.environ | {"TYPESAFE_BASE_URL": url})
    share = LARGE / seconds / 80
    measured, figure = f"{LARGE:,} rows in {seconds:.1f} s", f"{share:.0%} of the limit"
    report("`batch`, at 300 ms a reply and 80 a second", measured, figure, "≥ 95%", share >= 0.95)

    small, large = (run(batch(count))[1] for count in (5000, 50_000))
    measured, growth = f"{large:.0f} MB against {small:.0f} MB", large / small
    report(
        "its memory, 50,000 rows beside 5,000",
        measured,
        f"{growth:.2f}×",
        "≤ 1.1×",
        growth <= 1.1,
    )

    ours, sdk = command(*batch(LARGE, "--restart")), command(sys.executable, "-c", SDK_BATCH)
    compare("`batch` of 3,000 rows, beside the SDK's async client", ours, sdk, 1.0, rounds=3)


def time_everything():
    import pandas as pd
    import polars as pl

    from typesafe_client import Client

    def both(what, timer):
        scale(what, timer(USUAL), timer(LARGE), rounds=3)

    sizes("300 and 3,000 rows")
    both("`batch`", lambda n: command(*batch(n, "--restart")))
    both("`batch` again, with nothing to send", lambda n: command(*batch(n)))
    for ending in ("csv", "csv.gz", "json", "xlsx"):
        both(
            f"`batch --dry-run`, .{ending}",
            lambda n, ending=ending: command(*typesafe("batch", f"{n}.{ending}", "--dry-run")),
        )
    both("`eval --no-cache`", lambda n: command(*typesafe("eval", f"{n}.csv", "--no-cache")))
    for count in (USUAL, LARGE):
        run(typesafe("eval", f"{count}.csv"))
    both("`eval` again", lambda n: command(*typesafe("eval", f"{n}.csv", "--precision", "0.6")))

    client, bodies = Client(), lambda n: [row["body"] for row in tickets(n)]
    both("`judge_batch`", lambda n: call(lambda: list(client.judge_batch(bodies(n), QUESTIONS))))
    for library in (pd, pl):
        both(
            f"`judge_frame`, {library.__name__}",
            lambda n, library=library: call(
                client.judge_frame, library.DataFrame({"body": bodies(n)}), QUESTIONS
            ),
        )
    both("`filter`", lambda n: command("typesafe", "filter", f"{n}.csv", "--ask", "Angry?"))


def main():
    server = CannedServer(("127.0.0.1", 0), Answering)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["TYPESAFE_BASE_URL"] = f"http://127.0.0.1:{server.server_port}"
        os.environ["TYPESAFE_API_KEY"] = "benchmark-key-0123456789"
        os.environ["TYPESAFE_CLIENT_HOME"] = folder
        for count in (USUAL, LARGE, 5000, 50_000):
            write_csv(count)
        # Before pandas is loaded: a child's peak memory is never less than its parent's.
        hold_to_targets()
        for count in (USUAL, LARGE):
            write_other_formats(count)
        time_everything()


if __name__ == "__main__":
    main()
