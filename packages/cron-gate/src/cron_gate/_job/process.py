"""Run the job as if no gate stood in between: the same streams, signals and exit status."""

import errno
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from .._decision import Decision

KEPT_BYTES = 64 << 10  # of each stream's end, for `idle_pattern`

_STOPPING = ("SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT")
_OTHERS = ("SIGUSR1", "SIGUSR2")
_PR_SET_PDEATHSIG = 1


class Outcome(NamedTuple):
    status: int
    stopped: bool = False  # It was told to stop, so even a status of 0 is not a job done.
    output: str = ""
    problem: str = ""


def run(command: Sequence[str], decision: Decision, *, keep_output: bool) -> Outcome:
    with ExitStack() as stack:
        relay = stack.enter_context(_Relay())
        tees = [stack.enter_context(_tee(stream)) for stream in (1, 2) if keep_output]
        try:
            process = subprocess.Popen(
                command,
                env=_environment(decision),
                stdout=tees[0][0] if tees else None,
                stderr=tees[1][0] if tees else None,
                close_fds=False,  # Those that we were given pass on; our own never do.
                preexec_fn=_dying_with_parent(),
            )
        except OSError as error:
            if error.errno == errno.ENOEXEC and (script := _script(command[0])):
                stack.close()
                return run(["/bin/sh", script, *command[1:]], decision, keep_output=keep_output)
            status = 127 if isinstance(error, FileNotFoundError) else 126
            return Outcome(status, problem=f"can't start {command[0]}: {error.strerror}")
        relay.to(process)
        status = process.wait()
    output = b"\n".join(kept for _, kept in tees).decode(errors="replace").replace("\r\n", "\n")
    return Outcome(128 - status if status < 0 else status, relay.stopped, output)


def _script(program: str) -> str | None:
    """A shell, and so cron, runs a file that has no #! line as a script of its own."""
    import shutil

    return shutil.which(program) if os.name == "posix" else None


def _environment(decision: Decision) -> dict[str, str]:
    encoding = sys.getfilesystemencoding()
    changed = "\n".join(decision.changed).encode(encoding, "backslashreplace").decode(encoding)
    return {
        **os.environ,
        "CRON_GATE_NAME": decision.gate,
        "CRON_GATE_REASON": decision.reason.value,
        "CRON_GATE_CHANGED": changed,
        "CRON_GATE_PROBABILITY": "" if decision.probability is None else str(decision.probability),
    }


def _dying_with_parent() -> Callable[[], object] | None:
    """Pass on the one signal that can't be caught, or the job would outlive its lock."""
    if sys.platform == "linux":
        with suppress(ImportError, OSError):
            import ctypes

            prctl = ctypes.CDLL(None).prctl
            return lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    return None


class _Relay:
    """Passes signals on to the job, those that come while it is starting included."""

    def __init__(self) -> None:
        self.stopped = False
        self._process: subprocess.Popen[bytes] | None = None
        self._early: list[int] = []
        self._restore = ExitStack()

    def __enter__(self) -> "_Relay":
        if threading.current_thread() is threading.main_thread():
            for name in (*_STOPPING, *_OTHERS):
                number = getattr(signal, name, None)
                if number and signal.getsignal(number) not in (signal.SIG_IGN, None):
                    previous = signal.signal(number, self._receive)
                    self._restore.callback(signal.signal, number, previous)
        return self

    def __exit__(self, *exception: object) -> None:
        self._restore.close()

    def to(self, process: "subprocess.Popen[bytes]") -> None:
        self._process = process
        for number in self._early:
            process.send_signal(number)

    def _receive(self, number: int, frame: object) -> None:
        name = signal.Signals(number).name
        self.stopped |= name in _STOPPING
        if self._process is None:
            self._early.append(number)
        elif not (name in ("SIGINT", "SIGQUIT") and _terminal_tells_the_job()):
            self._process.send_signal(number)


def _terminal_tells_the_job() -> bool:
    """Ctrl-C reaches the job by itself, and many programs take a second one to mean "now"."""
    if sys.platform == "win32":
        return True
    with suppress(OSError):
        return os.tcgetpgrp(0) == os.getpgrp()
    return False


@contextmanager
def _tee(stream: int) -> Iterator[tuple[int, bytearray]]:
    """A pipe whose content goes on to `stream`, and the end of that content."""
    reader, writer = os.pipe()
    kept = bytearray()
    # A daemon that the job leaves behind may keep the pipe open, so its end is marked instead.
    end = os.urandom(16)

    def pump() -> None:
        ended = b""
        while not ended and (chunk := os.read(reader, 1 << 20)):
            chunk, ended, _ = chunk.partition(end)
            kept.extend(chunk)
            del kept[:-KEPT_BYTES]
            with suppress(OSError):
                while chunk:
                    chunk = chunk[os.write(stream, chunk) :]

    thread = threading.Thread(target=pump, daemon=True)
    thread.start()
    try:
        yield writer, kept
    finally:
        os.write(writer, end)
        os.close(writer)
        thread.join()
        os.close(reader)
