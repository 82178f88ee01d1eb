"""Read parsed JSON, YAML or TOML whose shape is someone else's to choose."""

from typing import Any

__all__ = ["dig"]


def dig(value: Any, *path: str | int) -> Any:
    """`value[a][b]...` for the keys and indexes in `path`, or None where it has another shape."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value
