"""Run an agent's command with no terminal, away from any project, and leave nothing behind."""

import os
import shutil
import subprocess
import threading
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Self

from typesafe_client import TypeSafeError
from typesafe_client.kit.folders import cache_folder
from typesafe_client.kit.redact import redact
from typesafe_client.kit.text import one_line

from .._hosts.base import WINDOWS
from .._settings import APP

SECONDS = 600  # for one request
MAX_OUTPUT_BYTES = 16 << 20


class AgentError(TypeSafeError):
    """An agent could not be run, or gave no reply."""


def find_program(name: str) -> str:
    """The file on PATH that is the command `name`. Raises AgentError."""
    # On Windows, npm puts `name.cmd` beside a shell script `name`, which can't be started there.
    endings = (".exe", ".cmd", ".bat") if WINDOWS else ("",)
    for folder in filter(os.path.isabs, os.get_exec_path()):
        for ending in endings:
            if found := shutil.which(os.path.join(folder, name + ending)):
                return found
    raise AgentError(f"the command `{name}` is not on PATH: install it, or name another --with")


class Headless:
    """A context in which `program` can be run, from several threads. Leaving it stops them all.

    Attributes:
        cwd: the empty folder in which it runs.
        env: its variables.
    """

    def __init__(self, program: str) -> None:
        self._program = program
        self._running: list[subprocess.Popen[bytes]] = []
        self._starting = threading.Lock()
        # Agents read settings from the folders above their own, and anyone may write to /tmp.
        parent = cache_folder(APP)
        parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder = TemporaryDirectory(prefix="teach-", dir=parent, ignore_cleanup_errors=True)
        self.cwd = os.path.join(self._folder.name, "empty")
        os.mkdir(self.cwd)
        # Should an administrator's settings run our hook all the same, it finds itself off.
        self.write("config.toml", 'mode = "off"\n')
        self.env = os.environ | {"SKILL_ROUTER_HOME": self._folder.name, "PWD": self.cwd}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._starting:
            for process in self._running:
                _stop(process)
            self._folder.cleanup()

    def write(self, name: str, text: str) -> str:
        """Write a file that lasts as long as this context, and return its path."""
        path = Path(self._folder.name, name)
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, "utf-8")
        return str(path)

    def run(self, arguments: Sequence[str], stdin: str = "") -> str:
        """What it prints, given these `arguments` and `stdin`. Raises AgentError."""
        name = Path(self._program).stem
        # Files, since a pipe stays open for as long as any helper that the agent started lives.
        with TemporaryFile() as given, TemporaryFile() as out, TemporaryFile() as errors:
            given.write(stdin.encode(errors="replace"))
            given.seek(0)
            try:
                process = self._start(arguments, given, out, errors)
                status = process.wait(SECONDS)
            except subprocess.TimeoutExpired:
                _stop(process)
                raise AgentError(f"{name} gave no reply within {SECONDS} seconds") from None
            except OSError as error:
                raise AgentError(f"{self._program} can't be run: {error.strerror}") from None
            if status:
                # Claude Code prints its errors as it prints a reply.
                why = _last_words(_read(out).strip() or _read(errors))
                raise AgentError(f"{name} exited with status {status}: {why}")
            return _read(out)

    def _start(self, arguments: Sequence[str], *files: IO[bytes]) -> subprocess.Popen[bytes]:
        words = [self._program, *arguments]
        is_batch_file = WINDOWS and not self._program.endswith(".exe")
        stdin, stdout, stderr = files
        with self._starting:
            process = subprocess.Popen(
                _for_cmd(words) if is_batch_file else words,
                shell=is_batch_file,
                cwd=self.cwd,
                env=self.env,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
            )
            self._running.append(process)
        return process


def _for_cmd(words: Sequence[str]) -> str:
    """A line for cmd.exe, to which `&` and the like are syntax except inside quotes."""
    if unsafe := next((word for word in words if set(word) & set('"%\r\n')), None):
        raise AgentError(f"{unsafe!r} can't be passed to a .cmd file")
    return " ".join(f'"{word}"' for word in words)


def _stop(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is not None:
        return
    if WINDOWS:  # The agent is a child of cmd.exe.
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
    process.terminate()  # Unlike a kill, this is passed on by npm's launchers.
    try:
        process.wait(5)
    except subprocess.TimeoutExpired:
        process.kill()


def _last_words(output: str) -> str:
    """The end of a failed agent's `output`, less Node's stack frames."""
    lines = [
        line for line in output.splitlines() if line.strip() and not line.startswith("    at ")
    ]
    return one_line(redact("\n".join(lines[-3:])))[-600:]


def _read(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(MAX_OUTPUT_BYTES).decode(errors="replace")
