"""The agent hosts. A new one is a file here, and its class in this table."""

from .base import Host, Turn
from .claude import Claude
from .codex import Codex
from .gemini import Gemini
from .hermes import Hermes

__all__ = ["HOSTS", "Host", "Turn"]

HOSTS: dict[str, Host] = {host.name: host for host in (Claude(), Codex(), Gemini(), Hermes())}
