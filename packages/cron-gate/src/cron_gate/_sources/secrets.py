"""What of a source may leave the machine."""

import json
import re
from collections.abc import Iterator, Sequence

from typesafe_client.kit.redact import MASK, is_secret_file, redact

from .. import _patterns
from .._definition import Source
from .base import LOOK_BEHIND, Excerpt, Line

_LONGEST_SECRET = 8000  # characters
_SEARCHED_WHOLE = 50_000  # characters. In a longer text, only what is near the wanted lines is.

_UNPRINTABLE = re.compile(_patterns.ESCAPE_CODE + r"|[\x01-\x08\x0b-\x1f\x7f-\x9f]")
_GRAPH = r"(?:[*|/\\][ *|/\\]*)?"  # what `git log --graph` puts before each line
_DIFF_HEADER = re.compile(rf"{_GRAPH}(?:diff -|Index: |commit [0-9a-f]{{7}})")
_JSON_VALUE = re.compile(r' *(?:"(?:[^"\\]|\\.)*": )?(?:"(.+)"|(-?\d[^,]*)),?')
_GREP_PATH = re.compile(r"[^\s:]+(?=:)|[^\s:]+?(?=-\d+-)")


def printable(text: str) -> str:
    """`text` less escape codes, with a question mark for each byte that is not UTF-8."""
    return _UNPRINTABLE.sub("", text.encode(errors="replace").decode())


def sendable(source: Source, excerpt: Excerpt, lines: Sequence[Line]) -> list[str]:
    """Some of an excerpt's lines, in their order, with the secrets in them masked.

    Secrets are sought in the lines as they were read: a filter, a mask or a cut could leave a
    piece of one that matches no pattern.
    """
    if not lines:
        return []
    quoted = _from_key_files(excerpt.raw)
    named = _named_in_json(excerpt.json_text, "\n".join(excerpt.raw[line.place] for line in lines))
    texts = []
    for line, raw, safe in _masked_in_context(excerpt.raw, lines):
        text, path = printable(line.text), _GREP_PATH.match(raw)
        safe = named.sub(MASK, safe) if named else safe
        if line.place in quoted or (path and is_secret_file(path[0])):
            text = MASK
        elif safe != raw and text == _patterns.without(source.mask, raw):
            text = _patterns.without(source.mask, safe)
        elif safe != raw:  # Only the line's end is wanted.
            end = safe.rpartition(MASK)[2]
            text = text if end.endswith(text) else MASK + end * text.endswith(end)
        texts.append(text)
    return texts


def _masked_in_context(
    raw: Sequence[str], lines: Sequence[Line]
) -> Iterator[tuple[Line, str, str]]:
    """Each line, how it was read, and that masked."""
    wanted = {line.place: line for line in lines}
    places: Sequence[int] = range(len(raw))
    if sum(map(len, raw)) > _SEARCHED_WHOLE:  # The first line may name a table's columns.
        near = (range(max(0, place - LOOK_BEHIND), place + 1) for place in wanted)
        places = sorted({0}.union(*near))

    def part(place: int) -> str:
        text = wanted[place].text if place in wanted else ""
        is_end = raw[place].endswith(text)
        return printable(raw[place][-len(text) - _LONGEST_SECRET :] if is_end else raw[place])

    parts = [part(place) for place in places]
    masked = redact("\n".join(parts)).split("\n")
    for place, before, after in zip(places, parts, masked, strict=True):
        if place in wanted:
            yield wanted[place], before, after


def _named_in_json(original: str, wanted: str) -> re.Pattern[str] | None:
    """Finds the values in `wanted` that are secrets where they stand in the `original` JSON."""
    if not original:
        return None
    raw = json.dumps(json.loads(original), indent=1, ensure_ascii=False).split("\n")
    spellings = {}
    for place, line in enumerate(raw):
        if found := _JSON_VALUE.fullmatch(line):
            forms = {found[2]} if found[2] else {found[1], json.loads(f'"{found[1]}"')}
            if present := {printable(form) for form in forms if form in wanted} - {""}:
                spellings[place] = present
    if not spellings:
        return None
    masked = _masked_in_context(raw, [Line(raw[place], place) for place in spellings])
    secrets = {form for line, was, now in masked if was != now for form in spellings[line.place]}
    longest_first = sorted(secrets, key=len, reverse=True)
    return re.compile("|".join(map(re.escape, longest_first))) if secrets else None


def _from_key_files(raw: Sequence[str]) -> set[int]:
    """The places of the lines that a diff quotes from a key file, however far from its header."""
    places, inside = set(), False
    if any("@@" in line for line in raw):
        lines = [printable(line) for line in raw]
        for place, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
            has_names = line.startswith("--- ") and following.startswith("+++ ")
            if has_names or _DIFF_HEADER.match(line):
                header = f"{line} {following}" if has_names else line
                inside = any(map(is_secret_file, header.replace('"', " ").split()))
            elif inside:
                places.add(place)
    return places
