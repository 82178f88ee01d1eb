"""The lock that says a gate's job still lives."""

import os
import sys
from contextlib import suppress
from pathlib import Path

if sys.platform == "win32":
    import msvcrt

    _HELD = PermissionError

    def _take(descriptor: int) -> None:
        os.lseek(descriptor, 1 << 30, os.SEEK_SET)  # Past the end, as a locked byte can't be read.
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

    def _free(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
else:
    import fcntl

    _HELD = BlockingIOError

    def _take(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _free(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)


class JobLock:
    """Held from a wake until the job has ended. The system frees it when its holders are dead.

    On POSIX the job's processes inherit it, so it outlasts a gate that is killed.

    Args:
        folder: the gate's state folder, which gets the file `job.lock`.
        definition: the gate's definition, which is locked instead when that file can't be made.

    Attributes:
        descriptor: the locked file, while there is one.
        job_stopped: whether the job was cut short, rather than ending by itself.
    """

    def __init__(self, folder: Path, definition: Path) -> None:
        self.descriptor: int | None = None
        self.job_stopped = False
        self._file = folder / "job.lock"
        self._definition = definition

    def acquire(self) -> bool:
        """Take the lock, or return False at once if an earlier job lives. In doubt, True."""
        if self.descriptor is not None:
            return True
        with suppress(OSError):
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            self.descriptor = _locked(self._file, os.O_RDWR | os.O_CREAT, os.O_RDONLY)
            # Always tried: an earlier job may have started when the folder was read-only.
            spare = _locked(self._definition, os.O_RDONLY)
        except _HELD:
            self.release()
            return False
        if self.descriptor is None:
            self.descriptor = spare
        elif spare is not None:
            os.close(spare)
        return True

    def release(self) -> None:
        """Let go. What is left of a stopped job holds on; a finished job's daemon does not."""
        if self.descriptor is not None:
            if not self.job_stopped:
                with suppress(OSError):
                    _free(self.descriptor)
            os.close(self.descriptor)
            self.descriptor = None


def _locked(path: Path, *modes: int) -> int | None:
    """Open `path` in the first mode that works, and lock it. None if it can't be done at all."""
    for mode in modes:
        try:
            descriptor = os.open(path, mode | getattr(os, "O_NONBLOCK", 0), 0o600)
        except OSError:
            continue
        try:
            _take(descriptor)
        except OSError as error:
            os.close(descriptor)
            if isinstance(error, _HELD):
                raise
        else:
            return descriptor
    return None
