"""Read a TOML settings file, naming whatever is wrong with it.

A spec maps each setting to a nested spec (a table) or to a check: a function that returns the
value to use, or raises ValueError with the rest of the sentence "NAME must be ...".
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from .._errors import InputError, SettingsError
from .files import read_text

__all__ = [
    "MAX_BYTES",
    "Check",
    "Spec",
    "check_settings",
    "flag",
    "number",
    "one_of",
    "read_settings",
    "read_toml",
    "text",
]

Check: TypeAlias = Callable[[Any], Any]
Spec: TypeAlias = Mapping[str, "Check | Spec"]

MAX_BYTES = 1 << 20


def read_settings(path: Path, spec: Spec) -> dict[str, Any]:
    """The settings in `path`, checked by `spec`; none if it is missing. Raises SettingsError."""
    return check_settings(read_toml(path), spec, f"{path}: ")


def read_toml(path: Path, *, version: int = 1) -> dict[str, Any]:
    """The content of the TOML file at `path`; empty if it is missing.

    The file may state its format's `version`, which must be this one. Raises SettingsError.
    """
    try:
        source = read_text(path, limit=MAX_BYTES)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (InputError, OSError) as error:
        raise SettingsError(str(error)) from None
    import tomllib

    try:
        content = tomllib.loads(source)
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{path} is not valid TOML: {error}") from None
    if str(content.pop("version", version)) != str(version):
        raise SettingsError(f"{path} is not of format version {version}: upgrade this program")
    return content


def check_settings(given: Mapping[str, Any], spec: Spec, prefix: str = "") -> dict[str, Any]:
    """The `given` settings, checked by `spec`. A SettingsError's message starts with `prefix`."""
    checked = {}
    for name, value in given.items():
        rule = spec.get(name)
        if rule is None:
            raise SettingsError(f"{prefix}{name} is not a setting; there are: {', '.join(spec)}")
        if callable(rule):
            try:
                checked[name] = rule(value)
            except ValueError as error:
                raise SettingsError(f"{prefix}{name} must be {error}") from None
        elif isinstance(value, dict):
            checked[name] = check_settings(value, rule, f"{prefix}{name}.")
        else:
            raise SettingsError(f"{prefix}{name} must be a table, as in [{name}]")
    return checked


def flag(value: object) -> bool:
    """The check that `value` is true or false."""
    if not isinstance(value, bool):
        raise ValueError("true or false, without quotes")
    return value


def text(value: object) -> str:
    """The check that `value` is text, which it trims."""
    if not isinstance(value, str):
        raise ValueError("text in quotes")
    return value.strip()


def one_of(*words: str) -> Check:
    """A check for one of `words`, in any letter case."""

    def check(value: object) -> str:
        if (word := str(value).strip().lower()) not in words:
            raise ValueError(f"one of {', '.join(words)}")
        return word

    return check


def number(low: float, high: float, *, whole: bool = False) -> Check:
    """A check for a number from `low` to `high`, and an integer if `whole`."""

    def check(value: Any) -> float:
        if type(value) not in ((int,) if whole else (int, float)) or not low <= value <= high:
            raise ValueError(f"a {'whole ' * whole}number from {low:,} to {high:,}")
        return value  # type: ignore[no-any-return]

    return check
