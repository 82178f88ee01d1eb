"""Keys, and the file that `typesafe login` keeps them in."""

import json
from pathlib import Path
from urllib.parse import quote

from .._errors import SettingsError
from ..kit.files import write_whole
from ..kit.folders import config_folder
from ..kit.settings import read_toml

VERSION = 1


class Key:
    """A secret that stays out of reprs, and so out of logs and tracebacks."""

    def __init__(self, secret: str, source: str) -> None:
        self._secret = secret.strip()
        self.source = source

    def __repr__(self) -> str:
        return f"Key(from {self.source})"

    def check(self) -> None:
        """Refuse what a header can't carry, since an HTTP library would quote it in its error."""
        if not self._secret or not all("!" <= c <= "~" for c in self._secret):
            raise SettingsError(
                f"the key from {self.source} is empty or holds a space, a line break or a "
                "non-ASCII character: copy it again"
            )

    def reveal(self) -> str:
        return self._secret

    def scrub(self, text: str) -> str:
        """A server's text, less any echo of this key."""
        if len(self._secret) < 4:  # A placeholder such as "x", which is in every other word.
            return text
        in_json = json.dumps(self._secret)[1:-1]
        for form in {in_json, in_json.replace("/", "\\/"), quote(self._secret, safe="")}:
            text = text.replace(form, "[key]")
        return text.replace(self._secret, "[key]")

    @property
    def is_distinctive(self) -> bool:
        """Whether it is too long to be in a reply by chance, as part of a label."""
        return len(self._secret) >= 16


def keys_path() -> Path:
    return config_folder("typesafe-client") / "keys.toml"


def saved_keys() -> dict[tuple[str, str], Key]:
    """Each saved key, by the backend and the base URL that it was saved for."""
    path = keys_path()
    try:
        return {
            (entry["backend"], entry["base_url"]): Key(entry["key"], str(path))
            for entry in read_toml(path, version=VERSION).get("keys", [])
        }
    except SettingsError as error:
        raise SettingsError(f"{error}. Mend it, or delete it and run `typesafe login`") from None
    except (KeyError, TypeError, AttributeError):
        raise SettingsError(f"{path} is damaged: delete it and run `typesafe login`") from None


def save_key(backend: str, base_url: str, key: Key) -> None:
    key.check()
    _write(saved_keys() | {(backend, base_url): key})


def forget_keys(backend: str | None, base_url: str | None) -> list[tuple[str, str]]:
    """Remove the saved keys that match what is given, and say which they were."""
    keys = saved_keys()
    gone = [
        (name, url) for name, url in keys if backend in (None, name) and base_url in (None, url)
    ]
    if gone:
        _write({place: key for place, key in keys.items() if place not in gone})
    return gone


def _write(keys: dict[tuple[str, str], Key]) -> None:
    import tomlkit

    entries = [
        {"backend": backend, "base_url": base_url, "key": key.reveal()}
        for (backend, base_url), key in keys.items()
    ]
    write_whole(keys_path(), tomlkit.dumps({"version": VERSION, "keys": entries}).encode())
