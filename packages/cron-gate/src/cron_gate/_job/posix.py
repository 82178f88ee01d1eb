"""A process tree on Linux and macOS.

A job stays in the gate's process group, so a terminal treats the two as one: the job can read it,
and Ctrl-C and Ctrl-Z need no help. A group of its own would not hold the tree anyway, as agents
start their tools in new ones. So the members are looked up when they must be signalled.
"""

import errno
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from shutil import which
from typing import Any

assert sys.platform != "win32"

# The watchdog reads the first process's id, and then a line that dismisses it. If its input ends
# before that, the gate is dead, and it runs this module. Until then it costs only a shell.
_WATCHDOG = 'trap "" HUP INT QUIT TERM USR1 USR2; read pid; read dismissed || exec "$@" "$pid"'


def find_program(name: str) -> str | None:
    """The file that the command `name` starts, if there is one."""
    return which(name)


class Tree:
    """A process and all that it starts. They are killed if the gate dies before `close`.

    Args:
        command: the program and its arguments.
        env: its whole environment.
        lock: a descriptor for the tree to inherit, and for its watchdog to hold.
        options: the rest of `subprocess.Popen`'s arguments.
    """

    def __init__(
        self, command: Sequence[str], env: Mapping[str, str], lock: int | None, **options: Any
    ) -> None:
        tag = f"CRON_GATE_TREE_{os.urandom(8).hex().upper()}"
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG, "watchdog", sys.executable, "-P", "-m", __name__, tag],
            bufsize=0,
            stdin=subprocess.PIPE,
            pass_fds=[] if lock is None else [lock],
            start_new_session=True,
        )
        try:
            if lock is not None:
                os.set_inheritable(lock, True)
            self.process = _start(command, env={**env, tag: "1"}, **options)
        except BaseException:
            self.close()
            raise
        self._members = _Members(tag, self.process.pid)
        self._tell_watchdog(f"{self.process.pid}\n")

    def send(self, number: int) -> None:
        """Signal each member, unless the terminal has: many take a second Ctrl-C to mean "now"."""
        typed = number in (signal.SIGINT, signal.SIGQUIT) and _in_foreground()
        for pid in self._members.find():
            with suppress(OSError):
                if not (typed and os.getpgid(pid) == os.getpgrp()):
                    os.kill(pid, number)

    def kill(self) -> None:
        """Kill every member."""
        self._members.kill()

    def lives(self) -> bool:
        """Whether any member does."""
        return bool(self._members.find())

    def close(self) -> None:
        """Leave the remaining members to themselves."""
        self._watchdog.communicate(b"\n\n")

    def _tell_watchdog(self, line: str) -> None:
        assert self._watchdog.stdin
        with suppress(OSError):
            self._watchdog.stdin.write(line.encode())


def _start(command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(command, **options)
    except OSError as error:
        # A shell, and so cron, runs a file that has no #! line as a script of its own.
        if error.errno == errno.ENOEXEC and (script := find_program(command[0])):
            return subprocess.Popen(["/bin/sh", script, *command[1:]], **options)
        raise


def _in_foreground() -> bool:
    for stream in range(3):
        with suppress(OSError):
            return os.tcgetpgrp(stream) == os.getpgrp()
    return False


class _Members:
    """The first process, those whose environment has the tag, and the descendants of either.

    The tag finds an orphan, and descent finds a process that has cleared its environment.
    """

    def __init__(self, tag: str, first: int | None) -> None:
        self._tag = tag
        self._first = first
        self._known: set[tuple[int, float]] = set()  # With start times, as ids are used again.

    def find(self) -> list[int]:
        """The ids of those that live. Oldest first, or a script would start its next command."""
        import psutil  # Most runs end by themselves, and never need it.

        members, children = [], defaultdict(list)
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if process.status() == psutil.STATUS_ZOMBIE:
                    continue
                identity = (pid, process.create_time())
                children[process.ppid()].append(identity)
                if (
                    identity in self._known
                    or self._first in (pid, os.getpgid(pid))
                    or self._tag in process.environ()
                ):
                    members.append(identity)
        for pid, _ in members:  # The list grows as it is read.
            members += children.pop(pid, [])
        self._known = set(members)
        if not members:
            self._first = None
        return [pid for pid, _ in sorted(self._known, key=lambda identity: identity[::-1])]

    def kill(self) -> None:
        """Kill them, and any that they start meanwhile."""
        killed: set[int] = set()
        while found := [pid for pid in self.find() if pid not in killed]:
            for pid in found:
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
            killed.update(found)


if __name__ == "__main__":  # The watchdog's work. It holds the job's lock until it ends.
    orphans = _Members(sys.argv[1], int(sys.argv[2]) if sys.argv[2] else None)
    orphans.kill()
    while orphans.find():
        time.sleep(0.1)
