"""Every command, MCP tool and call of typesafe-client that is about one state or about the judge.

The official typesafe-sdk is timed beside it, against the same loopback server in the same run.
batch.py times what is about many states.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import threading
from dataclasses import make_dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

from timing import (
    BARE_PYTHON,
    call,
    command,
    compare,
    duration,
    mcp_server,
    medians,
    row,
    scale,
    sizes,
    table,
    targets,
)

from typesafe_client import AsyncClient, Bool, Choice, Client, Image, NoJudgeError
from typesafe_client.kit.consent import chosen_client
from typesafe_client.testing import MockServer

QUESTIONS = {"q": {"type": "bool", "instructions": "Is the customer angry?"}}
STATE = "I was charged twice for March, and nobody has answered."
# For each: the set-up, and one call.
PROGRAMS = {
    "ours": (
        "from typesafe_client import Bool, Client; client = Client()",
        f"client.judge({STATE!r}, {{'q': Bool('Angry?')}})['q'].probability",
    ),
    "sdk": (
        "from typesafe_sdk import Noul, TypeSafeClient; client = TypeSafeClient()",
        f"client.system_one({STATE!r}, {{'q': Noul(instructions='Angry?')}}).answers['q'].noul",
    ),
}


class Canned(BaseHTTPRequestHandler):
    """Does next to no work, unlike the mock, so that the clients' own time is what shows."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    usage = {"input_tokens": 320, "output_tokens": 20}  # noqa: RUF012
    answers = {"q": {"type": "noul", "noul": 0.9}}  # noqa: RUF012
    body = json.dumps({"model": "jev-1.14.0", "answers": answers, "usage": usage, "models": []})

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        head = (
            f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(self.body)}"
        )
        self.wfile.write(f"{head}\r\n\r\n{self.body}".encode())

    do_GET = do_POST


class CannedServer(ThreadingHTTPServer):
    request_queue_size = 512


def one_shot(name):
    return command(sys.executable, "-c", ";".join(PROGRAMS[name]))


def warm_call(name):
    setup, one_call = PROGRAMS[name]
    program = (
        f"import statistics, timeit; {setup};"
        f"print(statistics.median(timeit.repeat(lambda: {one_call}, number=1, repeat=500)))"
    )
    return lambda: float(subprocess.check_output([sys.executable, "-c", program]))


def ledger(home, calls):
    """The environment of a user who has made that many calls this month."""
    (folder := home / f"ledger-{calls}/usage").mkdir(parents=True)
    with (folder / "2027-01.jsonl").open("w") as file:
        for n in range(calls):
            when = f"2027-01-{1 + n * 28 // calls:02}T10:{n % 60:02}:00+0000"
            call = {"version": 1, "time": when, "caller": f"caller {n % 3}", "model": "jev-1.14.0"}
            usage = {"input_tokens": 300 + n % 997, "output_tokens": 20, "cost": n % 997 * 4.2e-8}
            print(json.dumps(call | usage | {"cost_is_estimate": True}), file=file)
    return os.environ | {"TYPESAFE_CLIENT_HOME": str(folder.parent)}


def first_usage(env):
    def timer():
        for memo in Path(env["TYPESAFE_CLIENT_HOME"]).glob("usage-totals/*"):
            memo.unlink()
        return command("typesafe", "usage", env=env)()

    return timer


def time_by_size(home):
    sizes("typesafe-client")
    client, cached, fresh = Client(), Client(cache=True), count()
    texts = [STATE * 20, STATE * 200]
    objects = [[{"line": n, "text": STATE} for n in range(size)] for size in (100, 1000)]
    images = [Image(b"\xff\xd8\xff" + os.urandom(size)) for size in (200_000, 2_000_000)]
    typed = make_dataclass("Typed", [("q", bool)])

    def both(what, timer, inputs, rounds=21):
        scale(what, *map(timer, inputs), rounds=rounds)

    both("`judge`, 1 kB of text", lambda s: call(client.judge, s, QUESTIONS), texts)
    both("`judge`, 100 objects", lambda s: call(client.judge, s, QUESTIONS), objects)
    both("`judge`, a 200 kB image", lambda s: call(client.judge, s, QUESTIONS), images)
    both("`judge`, a dataclass as the questions", lambda s: call(client.judge, s, typed), texts)
    both("`judge`, found in the cache", lambda s: call(cached.judge, s, QUESTIONS), texts)
    both(
        "`judge`, added to the cache",
        lambda s: call(lambda: cached.judge([next(fresh), s], QUESTIONS)),
        texts,
    )
    choices = [{"q": Choice("Which?", list(map(str, range(n))))} for n in (25, 250)]
    both("`prepare`, 25 options", lambda q: call(client.prepare, q), choices)
    with asyncio.Runner() as runner:
        judge = AsyncClient().judge
        both("`AsyncClient.judge`", lambda s: call(lambda: runner.run(judge(s, QUESTIONS))), texts)
    with MockServer() as mock:
        bools = [{str(n): Bool(f"Is it {n}?") for n in range(size)} for size in (3, 30)]
        for backend in ("openai", "chat"):
            judge = mock.client(backend).judge
            what = f"`judge` on `{backend}`, 3 questions, with the mock's own time"
            both(what, lambda q, judge=judge: call(judge, STATE, q), bools, rounds=5)
    with mcp_server("typesafe", "mcp") as tool:
        both("MCP `judge`", lambda s: tool("judge", state=s, questions=QUESTIONS), texts)
        batches = [[f"{n}: {STATE}" for n in range(size)] for size in (100, 1000)]
        both(
            "MCP `judge_batch`, 100 states",
            lambda states: tool("judge_batch", states=states, questions=QUESTIONS),
            batches,
            rounds=3,
        )
    ledgers = [ledger(home, 30_000), ledger(home, 300_000)]
    both("`typesafe usage`, 30,000 calls, the first time", first_usage, ledgers, rounds=3)
    both(
        "`typesafe usage`, after that",
        lambda env: command("typesafe", "usage", env=env),
        ledgers,
        5,
    )


def time_the_rest(home):
    """What has no input to speak of."""

    def no_judge():
        try:
            chosen_client("bench")
        except NoJudgeError:
            return
        raise AssertionError("a judge was chosen")

    def report(what, timer):
        row(what, duration(medians(timer, rounds=7)[0]))

    table("typesafe-client", "time")
    report("Python doing nothing, for scale", command(*BARE_PYTHON))
    saved = os.environ | {"TYPESAFE_CLIENT_HOME": str(home / "saved")}
    for words in ("--help", "status", "check", "models"):
        report(f"`typesafe {words}`", command("typesafe", words))
    report("`typesafe login`", command("typesafe", "login", stdin="a-key", env=saved))
    report("`typesafe logout`", command("typesafe", "logout", env=saved))
    client = Client()
    report("`Client()`", call(Client))
    report("`check`", call(client.check))
    report("`models`", call(client.models))
    with mcp_server("typesafe", "mcp") as tool:
        report("MCP `models`", tool("models"))
    report("`chosen_client`, with a judge", call(chosen_client, "bench"))
    del os.environ["TYPESAFE_API_KEY"]
    report("`chosen_client`, with none", call(no_judge))


def main():
    server = CannedServer(("127.0.0.1", 0), Canned)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        os.environ |= {
            "TYPESAFE_CLIENT_HOME": folder,
            "TYPESAFE_BASE_URL": f"http://127.0.0.1:{server.server_port}",
            "TYPESAFE_API_KEY": "benchmark-key-0123456789",
        }
        targets("typesafe-client against the SDK")
        compare("import, judge, exit", one_shot("ours"), one_shot("sdk"), 0.55)
        compare("a warm call", warm_call("ours"), warm_call("sdk"), 1.0, rounds=9)
        time_by_size(home)
        time_the_rest(home)


if __name__ == "__main__":
    main()
