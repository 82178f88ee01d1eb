"""The agents that can be given a hint. A new one is a file here, and its name in `NAMES`."""

import os
from collections.abc import Iterator, Mapping
from importlib import import_module

from .base import Host, Turn

__all__ = ["HOSTS", "Host", "Turn", "default_hosts"]

NAMES = ("claude", "codex", "gemini", "hermes", "copilot", "opencode", "openclaw", "pi", "qwen")


class _Hosts(Mapping[str, Host]):
    """Each host by its name. A hook serves one, so each is imported when it is asked for."""

    def __getitem__(self, name: str) -> Host:
        if name not in NAMES:
            raise KeyError(name)
        host: Host = import_module(f".{name}", __name__).HOST
        return host

    def __iter__(self) -> Iterator[str]:
        return iter(NAMES)

    def __len__(self) -> int:
        return len(NAMES)


HOSTS: Mapping[str, Host] = _Hosts()


def default_hosts() -> list[Host]:
    """The hosts whose skills count when none is named.

    One that reads Claude Code's folders counts only if it is in use. Otherwise it would bring
    back the skills that are switched off in Claude Code.
    """
    return [h for h in HOSTS.values() if not h.reads_claude_folders or os.path.isdir(h.home())]
