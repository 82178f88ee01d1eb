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
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import psutil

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
        self._witness: _Witness | None = None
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
        assert self._watchdog.stdin
        with suppress(OSError):  # The job has started, so nothing more may fail.
            self._watchdog.stdin.write(b"%d\n" % self.process.pid)
            self._witness = None if options.get("start_new_session") else _Witness()

    def terminate(self) -> None:
        """Ask every member to stop."""
        self._members.send(signal.SIGTERM)

    def relay(self, number: int) -> None:
        """Pass on a signal that the gate got. Only once: many take a second to mean "now"."""
        whole_group = self._witness is not None and self._witness.saw(number)
        self._members.send(number, except_group=os.getpgrp() if whole_group else None)

    def kill(self) -> None:
        """Kill every member."""
        self._members.kill()

    def lives(self) -> bool:
        """Whether any member does."""
        return bool(self._members.find())

    def close(self) -> None:
        """Leave the remaining members to themselves."""
        self._watchdog.communicate(b"\n\n")
        if self._witness:
            self._witness.close()


class _Witness:
    """An idle shell in the gate's process group.

    A handler can't tell a signal for the gate alone from one for its whole group, as Ctrl-C is. But
    only the second kind kills this shell.
    """

    def __init__(self) -> None:
        self._start()

    def saw(self, number: int) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._shell.wait(0.05)
        if (status := self._shell.returncode) is not None:
            self.close()
            self._start()
        return status == -number

    def close(self) -> None:
        with self._shell:
            self._shell.kill()

    def _start(self) -> None:
        command = ["/bin/sh", "-c", "ulimit -c 0; read never"]
        self._shell = subprocess.Popen(command, stdin=subprocess.PIPE)


def _start(command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(command, **options)
    except OSError as error:
        # A shell, and so cron, runs a file that has no #! line as a script of its own.
        if error.errno == errno.ENOEXEC and (script := find_program(command[0])):
            return subprocess.Popen(["/bin/sh", script, *command[1:]], **options)
        raise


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
                    or self._tag in _environment(process)
                ):
                    members.append(identity)
        for pid, _ in members:  # The list grows as it is read.
            members += children.pop(pid, [])
        self._known = set(members)
        if not members:
            self._first = None
        return [pid for pid, _ in sorted(self._known, key=lambda identity: identity[::-1])]

    def send(self, number: int, *, except_group: int | None = None) -> None:
        for pid in self.find():
            with suppress(OSError):
                if os.getpgid(pid) != except_group:
                    os.kill(pid, number)

    def kill(self) -> None:
        """Kill them, and any that they start meanwhile."""
        killed: set[int] = set()
        while found := [pid for pid in self.find() if pid not in killed]:
            for pid in found:
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
            killed.update(found)


def _environment(process: "psutil.Process") -> dict[str, str]:
    """It reads as empty while the process is inside `exec`, so an empty one is read again."""
    end = time.monotonic() + 1
    for _ in range(10):
        if (variables := process.environ()) or os.getpgid(process.pid) == 0:  # a kernel thread
            break
        while not process.cmdline() and time.monotonic() < end:  # It is back when `exec` is done.
            time.sleep(0.001)
    return variables


if __name__ == "__main__":  # The watchdog's work. It holds the job's lock until it ends.
    orphans = _Members(sys.argv[1], int(sys.argv[2]) if sys.argv[2] else None)
    orphans.kill()
    pause = 0.01
    while orphans.find():
        time.sleep(pause := min(pause * 1.3, 1))
