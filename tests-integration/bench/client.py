"""typesafe-client beside the official typesafe-sdk, against one loopback server in one run."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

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
    body = json.dumps(
        {"model": "jev-1.14.0", "answers": {"q": {"type": "noul", "noul": 0.9}}, "usage": usage}
    )

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        head = (
            f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(self.body)}"
        )
        self.wfile.write(f"{head}\r\n\r\n{self.body}".encode())


class CannedServer(ThreadingHTTPServer):
    request_queue_size = 512


def env(url):
    return os.environ | {"TYPESAFE_BASE_URL": url, "TYPESAFE_API_KEY": "benchmark-key-0123456789"}


def one_shot(url, name):
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", ";".join(PROGRAMS[name])], env=env(url), check=True)
    return time.perf_counter() - started


def warm_call(url, name):
    setup, call = PROGRAMS[name]
    program = (
        f"import statistics, timeit; {setup};"
        f"print(statistics.median(timeit.repeat(lambda: {call}, number=1, repeat=500)))"
    )
    return float(subprocess.check_output([sys.executable, "-c", program], env=env(url)))


def side_by_side(measure, url, rounds):
    times = [(measure(url, "ours"), measure(url, "sdk")) for _ in range(rounds)]
    ours, sdk = map(statistics.median, zip(*times, strict=True))
    return f"{ours * 1000:.4g} ms against {sdk * 1000:.4g} ms", ours / sdk


def batch(url, count):
    """Run `typesafe batch` over `count` rows; return its seconds, peak MB and rows answered."""
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, "in.txt"), Path(folder, "out.jsonl")
        with source.open("w") as file:
            file.writelines(f"{n}: {STATE}\n" for n in range(count))
        command = ["typesafe", "batch", source, "--questions", json.dumps(QUESTIONS), "--out", out]
        started = time.perf_counter()
        process = subprocess.Popen(command, env=env(url), stderr=subprocess.DEVNULL)
        usage = os.wait4(process.pid, 0)[2]
        seconds = time.perf_counter() - started
        with out.open() as file:
            return seconds, usage.ru_maxrss / 1024, sum('"answers"' in line for line in file)


@contextmanager
def limited_mock():
    flags = ["--latency", "0.3", "--rate-limit", "80"]
    command = [sys.executable, "-m", "typesafe_client.testing", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def report(what, detail, figure, target, met):
    print(f"| {what} | {detail} | {figure} | {target} | {'met' if met else 'MISSED'} |", flush=True)


def main():
    server = CannedServer(("127.0.0.1", 0), Canned)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    print("| typesafe-client | measured | figure | target | |\n|---|---|---|---|---|")

    detail, ratio = side_by_side(one_shot, url, 21)
    report("import, judge, exit", detail, f"{ratio:.2f}x the SDK", "<= 0.7x", ratio <= 0.7)
    detail, ratio = side_by_side(warm_call, url, 9)
    report("a warm call", detail, f"{ratio:.2f}x the SDK", "<= 1.0x", ratio <= 1)

    with limited_mock() as mock_url:
        seconds, _, answered = batch(mock_url, 3000)
    share = answered / seconds / 80
    detail = f"{answered:,} of 3,000 rows in {seconds:.1f} s"
    met = share >= 0.9 and answered == 3000
    report("a batch at 300 ms and 80 a second", detail, f"{share:.0%} of the limit", ">= 90%", met)

    (_, small, _), (_, large, answered) = batch(url, 10_000), batch(url, 100_000)
    met = large / small <= 1.1 and answered == 100_000
    detail = f"{large:.0f} MB against {small:.0f} MB"
    report("memory, 100,000 rows against 10,000", detail, f"{large / small:.2f}x", "<= 1.1x", met)


if __name__ == "__main__":
    main()
