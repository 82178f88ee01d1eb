"""Run a job, or a source's command, and leave no part of it behind when it is cut short."""

import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from queue import Empty, SimpleQueue
from typing import NamedTuple

from typesafe_client import DeadlineError
from typesafe_client.kit.deadline import Deadline

from .._errors import SourceError
from .lock import JobLock
from .output import Tee

if sys.platform == "win32":
    from .windows import Tree, find_program

    _STOPPING = _RELAYED = (signal.SIGINT, signal.SIGBREAK)
else:
    from .posix import Tree, find_program

    _STOPPING = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT)
    _RELAYED = (*_STOPPING, signal.SIGUSR1, signal.SIGUSR2)

__all__ = ["Outcome", "capture", "find_program", "run"]

GRACE_SECONDS = 5  # for a tree that was told to stop, before it is killed
TIMED_OUT = 124  # as from timeout(1)

_Events = SimpleQueue[int | None]  # the signals that the gate gets; None when the job has exited


class Outcome(NamedTuple):
    """How a job ended."""

    status: int  # as a shell would give it
    stopped: bool = False  # It was told to stop, so even a status of 0 is not a job done.
    timed_out: bool = False
    failure_seen: bool = False  # in its output
    output: str = ""  # the end of stdout, then of stderr
    problem: str = ""  # for the user, when the status is not the job's own


def run(
    command: Sequence[str],
    variables: Mapping[str, str],
    *,
    lock: JobLock | None = None,
    timeout: float | None = None,
    keep_output: bool = False,
    is_failure: Callable[[str], bool] | None = None,
) -> Outcome:
    """Run a job as if no gate stood in between: the same streams, signals and exit status.

    Args:
        command: the program and its arguments.
        variables: added to its environment.
        lock: the gate's, which the job then holds too.
        timeout: the seconds after which its whole tree is stopped.
        keep_output: whether to fill in `Outcome.output`.
        is_failure: says whether a block of its output reports a failure.
    """
    with ExitStack() as stack:
        events = stack.enter_context(_catching_signals())
        streams = (1, 2) if keep_output or is_failure else ()
        tees = [stack.enter_context(closing(Tee(stream, is_failure))) for stream in streams]
        try:
            tree = Tree(
                command,
                {**os.environ, **{name: _encodable(text) for name, text in variables.items()}},
                lock.descriptor if lock else None,
                stdout=tees[0].writer if tees else None,
                stderr=tees[1].writer if tees else None,
                close_fds=False,  # The descriptors that the gate was given pass on.
            )
        except OSError as error:
            status = 127 if isinstance(error, FileNotFoundError) else 126
            return Outcome(status, problem=f"can't start {command[0]}: {error.strerror}")
        stack.enter_context(_owning(tree))
        outcome = _watch(tree, events, timeout)
        if lock:
            lock.job_stopped = outcome.stopped
    return outcome._replace(
        failure_seen=any(tee.failure_seen for tee in tees),
        output="\n".join(tee.tail for tee in tees),
    )


def capture(
    words: Sequence[str],
    *,
    cwd: str,
    limit: Deadline,
    max_bytes: int,
    env: Mapping[str, str] | None = None,
) -> tuple[int, bytes]:
    """The exit status and the stdout of a command, which gets no input and no terminal.

    Args:
        words: the program and its arguments.
        cwd: the folder to run it in.
        limit: when its whole tree is killed.
        max_bytes: the most that it may print.
        env: its whole environment; by default the gate's.

    Raises:
        SourceError: it passed either limit.
        OSError: it can't be started.
    """
    late = SourceError(f"it did not finish within {limit.seconds:.3g} s")
    if limit.expired:
        raise late
    tree = Tree(
        words,
        os.environ if env is None else env,
        None,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )

    def read() -> tuple[int, bytes]:
        assert tree.process.stdout
        with tree.process.stdout as stdout:
            output = stdout.read(max_bytes + 1)
        if len(output) > max_bytes:
            raise SourceError(f"it printed more than the limit of {max_bytes:,} bytes")
        return tree.process.wait(), output

    with _owning(tree):
        try:
            return limit.run(read)
        except DeadlineError:
            raise late from None


@contextmanager
def _owning(tree: Tree) -> Iterator[None]:
    """Kill the tree on any error. Otherwise a daemon that it has left lives on."""
    with closing(tree):
        try:
            yield
        except BaseException:
            tree.kill()
            threading.Thread(target=tree.process.wait, daemon=True).start()  # Leave no zombie.
            raise


@contextmanager
def _catching_signals() -> Iterator[_Events]:
    """Queue the signals that are the job's, those that come while it is starting included."""
    events: _Events = SimpleQueue()
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in _RELAYED:
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    previous = signal.signal(number, lambda received, _: events.put(received))
                    restore.callback(signal.signal, number, previous)
        yield events


def _watch(tree: Tree, events: _Events, timeout: float | None) -> Outcome:
    """Pass signals on until the job exits. If it was cut short, see the rest of its tree out."""

    def report_exit() -> None:
        tree.process.wait()
        events.put(None)

    threading.Thread(target=report_exit, daemon=True).start()
    limit, told_to_stop = Deadline(timeout or math.inf), False
    try:
        while number := _next_event(events, limit):
            told_to_stop |= number in _STOPPING
            tree.relay(number)
    except Empty:
        tree.terminate()
        _see_out(tree, events)
        problem = f"the job was stopped after its job_timeout of {timeout:g} s"
        return Outcome(TIMED_OUT, stopped=True, timed_out=True, problem=problem)
    status = tree.process.returncode
    told_to_stop |= not events.empty()  # Ctrl-C may end the job before the gate hears of it.
    if status < 0 and not told_to_stop:  # If that was a wrapper, its agent is still at work.
        tree.terminate()
    if stopped := told_to_stop or status < 0:
        _see_out(tree, events)
    return Outcome(128 - status if status < 0 else status, stopped)


def _next_event(events: _Events, limit: Deadline) -> int | None:
    """Raises Empty at the limit. It polls, as a signal that another thread takes ends no wait."""
    while True:
        try:
            return events.get(timeout=min(limit.remaining, 0.25))
        except Empty:
            if limit.expired:
                raise


def _see_out(tree: Tree, events: _Events) -> None:
    """Wait until none of the tree lives, and kill what outlasts the grace period."""
    grace, pause = Deadline(GRACE_SECONDS), 0.01
    while tree.lives():
        if grace.expired:
            tree.kill()
        elif not events.empty() and (number := events.get()):
            tree.relay(number)
        time.sleep(pause := min(pause * 1.3, 1))  # One that sudo started may last for hours.


def _encodable(text: str) -> str:
    """`text`, with an escape for each character that the locale can't put in a variable."""
    try:
        os.fsencode(text)
    except UnicodeError:
        return os.fsdecode(text.encode(sys.getfilesystemencoding(), "backslashreplace"))
    return text
