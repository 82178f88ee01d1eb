"""Texts that hold a secret, for the masker's tests and its benchmark.

In places.txt, SECRET stands for the secret and ⏎ for a line break. In formats.txt, <h32> stands
for 32 random characters of the alphabet h.
"""

import re
import string
from pathlib import Path

ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "A": string.ascii_uppercase + string.digits,
    "b": string.ascii_letters + string.digits + "+/",
    "d": string.digits,
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase + string.digits,
    "u": string.ascii_letters + string.digits + "-_",
    "z": string.ascii_letters,
}
PLACES, FORMATS = (
    Path(__file__).with_name(name).read_text("utf-8").replace("\r", "").splitlines()
    for name in ("places.txt", "formats.txt")
)


def in_place(place, secret):
    return re.sub(r"SECRET(?!_)", secret, place).replace("⏎", "\n")


def token(form, rng):
    """A token of this format, and its random parts."""
    parts = []

    def fill(match):
        parts.append("".join(rng.choices(ALPHABETS[match[1]], k=int(match[2]))))
        return parts[-1]

    return re.sub(r"<(\w)(\d+)>", fill, form), parts
