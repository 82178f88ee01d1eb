"""A host's settings, as text and as content. Each edit is made to both, then compared."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from typesafe_client import InputError
from typesafe_client.kit.files import read_text

from ..._documents import MAX_BYTES, Dialect, Place, parse_document
from .splice import Splicer


class SettingsFile:
    """The file at `path`, which need not exist. Raises InputError or OSError if unreadable."""

    def __init__(self, path: Path, dialect: Dialect) -> None:
        self.path = path
        self.before = read_text(path, limit=MAX_BYTES) if path.exists() else ""
        self._dialect = dialect
        self._is_json = path.suffix != ".yaml"
        self._splicer = Splicer(self.before, is_json=self._is_json)
        try:
            self.content = parse_document(self.before, str(path), dialect)
        except InputError as error:
            raise InputError(f"{error}. Mend it and try again") from None

    def at(self, place: Place) -> Any:
        """The value at a place that exists."""
        node: Any = self.content
        for step in place:
            node = node[step]
        return node

    def as_read(self, entry: dict[str, Any]) -> dict[str, Any]:
        """`entry` as it would be read back: YAML is read with its numbers as text."""
        return entry if self._is_json else {key: str(value) for key, value in entry.items()}

    def extend(self, keys: Sequence[str], more: list[Any] | dict[str, Any]) -> None:
        """Add `more` to the list or table under `keys`, making what is missing on the way."""
        node = self.content
        for key in keys[:-1]:
            node = self._collection(node, key, dict)
        target = self._collection(node, keys[-1], type(more))
        if isinstance(more, dict):
            target.update(more)
        else:
            target.extend(self.as_read(item) if isinstance(item, dict) else item for item in more)
        self._splicer.extend(keys, more)

    def remove(self, place: Place) -> None:
        """Take out what is at `place`, and each list or table that held nothing else."""
        while len(place) > 1 and len(self.at(place[:-1])) == 1:
            place = place[:-1]
        del self.at(place[:-1])[place[-1]]
        self._splicer.remove(place)

    def after(self, otherwise: str) -> str:
        """The edited text. If it does not say what it should, raise InputError with `otherwise`."""
        text = self._splicer.text
        try:
            is_right = parse_document(text, str(self.path), self._dialect) == self.content
        except InputError:
            is_right = False
        if not is_right:
            raise InputError(
                f"{self.path} can't be edited without changing something else, perhaps for a "
                "repeated key, a YAML alias under hooks, or the way that it ends. Nothing was "
                f"changed; {otherwise}"
            )
        return text

    def _collection(self, parent: dict[str, Any], key: str, kind: type) -> Any:
        found = parent.get(key)
        if found in (None, "", "~", "null"):
            found = kind()
        if not isinstance(found, kind):
            shape = "a table" if kind is dict else "a list"
            raise InputError(f"{self.path}: {key} must be {shape}. Nothing was changed")
        parent[key] = copy.copy(found)  # Through a YAML alias, it could be another key's too.
        return parent[key]
