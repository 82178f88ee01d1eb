"""API keys, and the file that `typesafe login` keeps them in."""

import json
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from .._errors import SettingsError
from .command import typesafe_command
from .files import locked, write_whole
from .folders import config_folder
from .settings import read_toml

__all__ = ["Key", "forget_keys", "keys_path", "save_key", "saved_keys"]

VERSION = 1


class Key:
    """A secret that stays out of reprs, and so out of logs and tracebacks.

    Args:
        secret: the key itself.
        source: where it came from, for messages: a variable's name or a file's path.
    """

    def __init__(self, secret: str, source: str) -> None:
        self.source = source
        self._secret = secret.strip()
        in_json = json.dumps(self._secret)[1:-1]
        in_url = quote(self._secret, safe="", errors="replace")
        self._echoes = {self._secret, in_json, in_json.replace("/", "\\/"), in_url}

    def __repr__(self) -> str:
        return f"Key(from {self.source})"

    @property
    def is_distinctive(self) -> bool:
        """Whether it is too long to be in a reply by chance, as part of a label."""
        return len(self._secret) >= 16

    def check(self) -> None:
        """Refuse what a header can't carry, since an HTTP library would quote it in its error."""
        if not self._secret or not all("!" <= c <= "~" for c in self._secret):
            raise SettingsError(
                f"the key from {self.source} is empty or holds a space, a line break or a "
                "non-ASCII character: copy it again"
            )

    def reveal(self) -> str:
        """The key itself."""
        return self._secret

    def scrub(self, text: str) -> str:
        """A server's `text`, less any echo of this key."""
        if len(self._secret) >= 4:  # A placeholder such as "x" is in every other word.
            for echo in self._echoes:
                text = text.replace(echo, "[key]")
        return text


def keys_path() -> Path:
    """The file of saved keys."""
    return config_folder("typesafe-client") / "keys.toml"


def saved_keys() -> Mapping[tuple[str, str], Key]:
    """Each saved key, by the backend and the base URL that it was saved for.

    The file is read again only once it has changed. Raises SettingsError if it is damaged.
    """
    path = keys_path()
    try:
        stat = path.stat()
    except OSError:
        return _read(path)
    return _read_once(path, (stat.st_ino, stat.st_size, stat.st_mtime_ns))


def save_key(backend: str, base_url: str, key: Key) -> None:
    """Save `key` for one `backend` at one `base_url`, in place of any that was there."""
    key.check()
    path = keys_path()
    with locked(path.with_suffix(".lock")):
        _write(path, _read(path) | {(backend, base_url): key})


def forget_keys(backend: str | None, base_url: str | None) -> list[tuple[str, str]]:
    """Delete the saved keys of `backend` at `base_url`, and list them. None matches any."""
    path = keys_path()
    if not path.exists():
        return []
    with locked(path.with_suffix(".lock")):
        keys = _read(path)
        gone = [
            (name, url) for name, url in keys if backend in (None, name) and base_url in (None, url)
        ]
        _write(path, {place: key for place, key in keys.items() if place not in gone})
    return gone


@lru_cache(1)
def _read_once(path: Path, stamp: object) -> Mapping[tuple[str, str], Key]:
    return _read(path)


def _read(path: Path) -> dict[tuple[str, str], Key]:
    try:
        return {
            (entry["backend"].lower(), entry["base_url"]): Key(entry["key"], str(path))
            for entry in read_toml(path, version=VERSION).get("keys", [])
        }
    except SettingsError as error:
        cause = str(error)
    except (KeyError, TypeError, AttributeError):
        cause = f"{path} is damaged"
    raise SettingsError(f"{cause}. Mend it, or delete it and run `{typesafe_command('login')}`")


def _write(path: Path, keys: Mapping[tuple[str, str], Key]) -> None:
    import tomlkit

    entries = [
        {"backend": backend, "base_url": base_url, "key": key.reveal()}
        for (backend, base_url), key in keys.items()
    ]
    write_whole(path, tomlkit.dumps({"version": VERSION, "keys": entries}).encode())
