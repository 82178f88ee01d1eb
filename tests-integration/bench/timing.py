"""What the benchmarks share: timing things in turns, and printing a Markdown table of the result.

A *timer* is a function that does something once and returns the seconds that it took.
"""

import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager

BARE_PYTHON = [sys.executable, "-c", "pass"]


def run(arguments, *, status=0, stdin=b"", **options):
    """Run a command that must exit with `status`. Returns its seconds and its peak memory in MB."""
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, **quiet | options) as process:
        process.stdin.write(stdin.encode() if isinstance(stdin, str) else stdin)
        process.stdin.close()
        _, code, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(code)
    assert process.returncode == status, f"{arguments} exited with {process.returncode}"
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6


def command(*arguments, **options):
    """A timer of a whole process. The options are those of `run`."""
    return lambda: run(arguments, **options)[0]


def call(function, *arguments, **keywords):
    """A timer of one call in this process."""

    def timer():
        started = time.perf_counter()
        function(*arguments, **keywords)
        return time.perf_counter() - started

    return timer


@contextmanager
def mcp_server(program, *arguments, env=None, cwd=None):
    """Start an MCP server, and give `tool(name, **arguments)`, which makes a timer of one call."""
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, StdioServerParameters

    server = StdioServerParameters(
        command=str(program), args=[*map(str, arguments)], env=env or dict(os.environ), cwd=cwd
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server)) as client,
    ):

        def call_tool(name, arguments):
            result = portal.call(client.call_tool, name, arguments)
            assert not result.is_error, f"{name}: {result.content}"

        yield lambda name, /, **arguments: call(call_tool, name, arguments)


def medians(*timers, rounds=11):
    """Each timer's median. They take turns, so that a busy moment slows them all alike."""
    times = [[timer() for timer in timers] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(*headers):
    print()
    row(*headers)
    print("|---" * len(headers) + "|")


def targets(title):
    """Start the table that `compare` and `report` fill."""
    table(title, "measured", "figure", "target", "")


def report(what, measured, figure, target, met):
    row(what, measured, figure, target, "met" if met else "MISSED")


def compare(what, ours, yardstick, at_most, rounds=21):
    """Report one timer as a ratio to another."""
    a, b = medians(ours, yardstick, rounds=rounds)
    measured = f"{duration(a)} against {duration(b)}"
    report(what, measured, f"{a / b:.2f}×", f"≤ {at_most}×", a / b <= at_most)


def sizes(title):
    """Start the table that `scale` fills."""
    table(title, "usual input", "ten times as large", "growth")


def scale(what, usual, large, rounds=5):
    """Report a timer on a usual input beside one on an input ten times as large."""
    a, b = medians(usual, large, rounds=rounds)
    row(what, duration(a), duration(b), f"{b / a:.1f}×")
