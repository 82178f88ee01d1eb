"""Tell when the system's clock has jumped, since every age is worked out from it."""

import sys
import time
from contextlib import suppress
from typing import NamedTuple, Self

_BACK = 5  # seconds; time servers make smaller steps
_FORWARD = 86_400


class Moment(NamedTuple):
    time: float
    boot: str = ""  # Linux only, like `uptime`
    uptime: float = 0

    @classmethod
    def now(cls) -> Self:
        if sys.platform == "linux":
            with suppress(OSError), open("/proc/sys/kernel/random/boot_id", "rb") as file:
                uptime = time.clock_gettime(time.CLOCK_BOOTTIME)
                return cls(time.time(), file.read().decode().strip(), uptime)
        return cls(time.time())

    def jumped_since(self, earlier: "Moment") -> bool:
        passed = self.time - earlier.time
        if passed < -_BACK:
            return True
        same_boot = bool(self.boot) and self.boot == earlier.boot
        return same_boot and passed - (self.uptime - earlier.uptime) > _FORWARD


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
