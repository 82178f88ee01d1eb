"""`text`: fixed words for the judge, such as a deadline or what the job is for."""

from typing import Any

from .._definition import Source
from .base import Context
from .document import Document


def prepare(entry: dict[str, Any]) -> list[str]:
    return []


def read(source: Source, context: Context) -> Document:
    return Document(source, context, source.target)
