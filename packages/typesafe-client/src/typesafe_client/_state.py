"""The state that questions are about: text, JSON, images, and objects that stand for JSON."""

import base64
import dataclasses
import hashlib
import io
import json
import math
import os
from collections.abc import Mapping
from datetime import date, time
from enum import Enum
from typing import Any, Self, TypeAlias

from ._errors import InputError

MAX_STATE_CHARS = 4 << 20
MAX_IMAGE_BYTES = 20 << 20  # In base64, and with the text, that fits a request of 32 MiB.
MAX_DEPTH = 60  # The wire allows 64, and the request wraps what we are given.

# Text, JSON, an Image, a dataclass, a Pydantic model or a date; no narrower type covers them all.
State: TypeAlias = Any

_FORMATS = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg"}
# Every value of these modules is well described by its text.
_TEXTUAL = {"datetime", "decimal", "fractions", "ipaddress", "pathlib", "uuid"}


class Image:
    """A PNG or JPEG image. It can be a state, or stand anywhere in a state or a question.

    Example:
        client.judge({"before": Image("a.png"), "after": Image("b.png")}, questions)

    Args:
        source: the path of a file, or its bytes.

    Raises:
        InputError: it can't be read, is too large, or is neither PNG nor JPEG.
    """

    def __init__(self, source: str | os.PathLike[str] | bytes | bytearray | memoryview) -> None:
        if isinstance(source, str | os.PathLike):
            name = f"the image {os.fspath(source)!r:.200}"
            try:
                with open(source, "rb") as file:
                    self.data = file.read(MAX_IMAGE_BYTES + 1)
            except (OSError, ValueError) as error:
                cause = getattr(error, "strerror", error)
                raise InputError(f"can't read {name}: {cause}") from None
        else:
            name, self.data = "the image", bytes(source)
        if len(self.data) > MAX_IMAGE_BYTES:
            raise InputError(f"{name} is larger than the limit of {MAX_IMAGE_BYTES:,} bytes")
        self.format = next((f for start, f in _FORMATS.items() if self.data.startswith(start)), "")
        if not self.format:
            raise InputError(f"{name} is neither PNG nor JPEG: convert it to one of them")
        # What stands for it in JSON. Made from the content, it keeps the cache's keys right.
        self.reference = f"<image:{hashlib.sha256(self.data).hexdigest()[:32]}>"

    def __repr__(self) -> str:
        return f"Image({self.format}, {len(self.data):,} bytes)"

    def __format__(self, spec: str) -> str:
        raise TypeError('an image would be lost in a string: use a list, as in ["Is it?", image]')

    @classmethod
    def from_base64(cls, text: str) -> Self:
        """The image in `text`, which is base64 or a `data:` URL."""
        try:
            return cls(base64.b64decode(text.rpartition(",")[2]))
        except ValueError as error:
            raise InputError(f"can't read an image from that base64: {error}") from None

    @classmethod
    def from_pil(cls, image: Any, format: str = "png") -> Self:
        """A Pillow `image`, saved in `format`: "png" or "jpeg"."""
        image.save(buffer := io.BytesIO(), format=format)
        return cls(buffer.getvalue())

    def to_base64(self) -> str:
        """Its bytes, in base64."""
        return base64.b64encode(self.data).decode()

    def to_url(self) -> str:
        """It, as a `data:` URL."""
        return f"data:image/{self.format};base64,{self.to_base64()}"


def state_to_json(state: State, images: dict[str, Image] | None = None) -> Any:
    """`to_json`, for a whole state: it must come to text, an object or an array."""
    plain = to_json(state, "the state", images)
    if isinstance(plain, int | float) and type(state).__module__ == "numpy":
        return json.dumps(plain)
    if not isinstance(plain, str | dict | list) or (isinstance(plain, str) and not plain.strip()):
        raise InputError("the state must be non-empty text, or a JSON object or array")
    return plain


def to_json(value: object, what: str = "the state", images: dict[str, Image] | None = None) -> Any:
    """`value` as plain JSON. Raises an InputError about `what`.

    Each Image becomes its reference, and is added to `images`.
    """
    try:
        plain = _plain(value, {} if images is None else images, MAX_DEPTH)
        length = len(plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False))
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be JSON: {error}") from None
    if length > MAX_STATE_CHARS:
        raise InputError(f"{what} is longer than the limit of {MAX_STATE_CHARS:,} characters")
    return plain


def as_text(value: object) -> str:
    """Text as it is, and anything else as its JSON."""
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, default=lambda part: _converted(part, {}))


def _plain(value: Any, images: dict[str, Image], depth: int) -> Any:
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError("it can have no NaN or infinity")
        return float(value)
    if not isinstance(value, Mapping | list | tuple):
        return _plain(_converted(value, images), images, depth)
    if depth == 0:
        raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
    if isinstance(value, Mapping):
        return {_plain(k, images, depth): _plain(v, images, depth - 1) for k, v in value.items()}
    return [_plain(item, images, depth - 1) for item in value]


def _converted(value: Any, images: dict[str, Image]) -> object:
    """An object that JSON has no type for, one step nearer to one."""
    library = type(value).__module__.partition(".")[0]
    if isinstance(value, Image):
        images[value.reference] = value
        return value.reference
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, date | time):
        return value.isoformat()
    if library == "numpy":
        return _from_numpy(value)
    if isinstance(value, str):
        return str.__str__(value)  # A subclass's own `__str__` may return the subclass.
    if library in _TEXTUAL:
        return str(value)
    if isinstance(value, int):
        return int(value)
    if not isinstance(value, type):
        if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if hasattr(value, "model_dump"):
            from pydantic_core import to_jsonable_python  # It is there, as the value is its own.

            return to_jsonable_python(value, fallback=lambda part: _converted(part, images))
    raise TypeError(f"it holds a {type(value).__name__}")


def _from_numpy(value: Any) -> object:
    if value.dtype.kind in "mM":  # `tolist` would give a count of nanoseconds.
        value = value.astype(str)
    elif value.dtype.kind == "f":  # By way of its text, float32's 0.1 stays 0.1.
        value = value.astype(str).astype(float)
    return value.tolist()
