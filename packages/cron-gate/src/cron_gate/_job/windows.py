"""A process tree on Windows, which keeps track of one by itself, as a job object."""

import ctypes
import errno
import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from ctypes import wintypes
from pathlib import Path
from shutil import which
from typing import Any

assert sys.platform == "win32"

_CREATE_SUSPENDED = 0x4
_BREAKAWAY_OK, _KILL_ON_JOB_CLOSE = 0x800, 0x2000
_ACCOUNTING, _EXTENDED_LIMITS = 1, 9  # what to ask of a job object, or to set

# The end of the batch file that npm makes for a command: a script with its interpreter, or an .exe.
_NPM_SHIM = re.compile(
    r'CALL :find_dp0\s+(?:IF EXIST [^)]+\) ELSE \(\s+SET "_prog=(?P<interpreter>\w+)"[^)]+\)\s+'
    r'endLocal [^\n]+ "%_prog%" +)?"%dp0%\\(?P<target>[^"%]+)" +%\*\s*\Z'
)

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = wintypes.HANDLE


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with only the field that we use named."""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("sizes", ctypes.c_size_t * 4),
        ("classes", wintypes.DWORD * 2),
        ("io", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


class _Accounting(ctypes.Structure):
    """JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, likewise."""

    _fields_ = (
        ("times", ctypes.c_int64 * 4),
        ("totals", wintypes.DWORD * 2),
        ("active", wintypes.DWORD),
        ("terminated", wintypes.DWORD),
    )


def find_program(name: str) -> str | None:
    """The file that the command `name` starts. Of npm's `agent` and `agent.cmd`, the second."""
    endings = os.environ.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").lower().split(";")
    for candidate in (name, *(name + ending for ending in endings)):
        if (found := which(candidate)) and os.path.splitext(found)[1].lower() in endings:
            return found
    return None


class Tree:
    """A process and all that it starts. The arguments and methods are those of `posix.Tree`.

    The tree needs no share of the lock, since it dies with the gate's handle to the job object.
    """

    def __init__(
        self, command: Sequence[str], env: Mapping[str, str], lock: int | None, **options: Any
    ) -> None:
        line = _command_line(find_program(command[0]) or command[0], command[1:])
        # Suspended, so that it starts nothing before it is in the job object.
        self.process = subprocess.Popen(line, env=env, creationflags=_CREATE_SUSPENDED, **options)
        handle = wintypes.HANDLE(vars(self.process)["_handle"])  # It has no public name.
        self._job = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
        self._limit(_BREAKAWAY_OK | _KILL_ON_JOB_CLOSE)
        _kernel.AssignProcessToJobObject(self._job, handle)
        ctypes.WinDLL("ntdll").NtResumeProcess(handle)

    def terminate(self) -> None:
        """Kill every member, as Windows has no way to ask."""
        self.kill()

    def relay(self, number: int) -> None:
        """Do nothing: the console has given Ctrl-C to every member."""

    def kill(self) -> None:
        """Kill every member."""
        if not (self.lives() and _kernel.TerminateJobObject(self._job, 1)):
            self.process.kill()  # The system may have refused the job object.

    def lives(self) -> bool:
        """Whether any member does."""
        counts = _Accounting()
        size = ctypes.sizeof(counts)
        _kernel.QueryInformationJobObject(self._job, _ACCOUNTING, ctypes.byref(counts), size, None)
        return bool(counts.active)

    def close(self) -> None:
        """Leave the remaining members to themselves."""
        self._limit(_BREAKAWAY_OK)
        _kernel.CloseHandle(self._job)

    def _limit(self, flags: int) -> None:
        limits = _Limits(flags=flags)
        size = ctypes.sizeof(limits)
        _kernel.SetInformationJobObject(self._job, _EXTENDED_LIMITS, ctypes.byref(limits), size)


def _command_line(program: str, arguments: Sequence[str]) -> str:
    """The line that starts `program`, with no argument taken for syntax."""
    if not program.lower().endswith((".bat", ".cmd")):
        return subprocess.list2cmdline([program, *arguments])
    if target := _npm_target(Path(program)):
        return subprocess.list2cmdline([*target, *arguments])
    if any(re.search("[\r\n]", word) for word in arguments):
        raise OSError(errno.EINVAL, "a batch file's argument can't hold a line break")
    shell = os.path.join(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "cmd.exe")
    line = " ".join(map(_quoted, [os.path.normpath(program), *arguments]))
    return f'"{shell}" /d /e:on /v:off /s /c "{line}"'


def _npm_target(batch: Path) -> list[str] | None:
    """What npm's batch file would start. Without cmd.exe, a prompt can have several lines."""
    if not (shim := _NPM_SHIM.search(batch.read_text("utf-8", "replace"))):
        return None
    target = str(batch.parent / shim["target"])
    if not (name := shim["interpreter"]):
        return [target] if target.lower().endswith(".exe") else None
    interpreter = which(str(batch.with_name(f"{name}.exe"))) or which(f"{name}.exe")
    return [interpreter, target] if interpreter else None


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w./:@+-]+", word):
        return word
    # Backslashes count as escapes only before a quote. cmd.exe knows no \", so a quote is doubled.
    word = re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""')
    # Nothing escapes a % inside quotes. An empty slice of %cd% keeps it from opening a variable.
    return '"' + word.replace("%", "%%cd:~,%") + '"'
