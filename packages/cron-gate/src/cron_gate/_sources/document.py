"""A source that is one text. Only hashes of it are kept: of the whole, and of each line."""

import json
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from typesafe_client.kit.files import write_whole
from typesafe_client.kit.text import one_line

from .. import _patterns
from .._definition import ON_DISK, Source
from .._digest import digest
from .._errors import SourceError
from .._storage.state import Mark
from .base import Context, Excerpt, Line, differs, split_lines

MAX_LINES = 250_000  # Past this, no hashes are kept, and after a change every line is new.

_HEADER = "version 1\n"
_NEARBY = 8  # A repeated line is paired only with an old one this near to it in rank.


class Document:
    """The reading of a file, a page, a command's output or fixed text.

    Args:
        stamp: whatever else must be the same for the source to count as unchanged.
        modified: when it was last written, if that is known.
        origins: the paths that the text may have come from, to tell whether it is a key file.
        unread: why `text` is not all that should have been read, if it is not.
    """

    def __init__(
        self,
        source: Source,
        context: Context,
        text: str,
        *,
        stamp: str = "",
        modified: float | None = None,
        origins: Sequence[str] = (),
        unread: str = "",
    ) -> None:
        self.modified = modified
        self._source = source
        self._context = context
        self._as_read = text
        self._text = _by_value(text, source)
        self._stamp = stamp
        self._origins = origins
        self.unread = unread
        if source.match or source.drop:
            compared = "\n".join(line.text for line in self.whole.lines)
        else:
            compared = _patterns.without(source.mask, self._text)
        self.mark: Mark = {
            "digest": self._digest(compared),
            "lines": digest(compared),
            "stamp": stamp,
        }
        path = self._hashes_path(self.mark)
        if not (context.dry_run or path.exists() or compared.count("\n") > MAX_LINES):
            with suppress(OSError):  # Without them, every line is new.
                write_whole(path, (_HEADER + " ".join(self._hashes)).encode(), durable=False)

    @cached_property
    def whole(self) -> Excerpt:
        """Its lines; of a very long text that nothing searches, only the last."""
        source, raw = self._source, split_lines(self._text)
        is_searched = source.match or source.drop or source.due
        return Excerpt.of(source, raw if is_searched else raw[-MAX_LINES:])

    def changes(self, old: Mark | None) -> Sequence[str]:
        if not self._differs(old):
            return []
        if self._source.kind in ON_DISK:
            return [self._context.gate.locate(self._source)]
        from typesafe_client.kit.redact import redact

        return [
            one_line(redact(self._source.label))[:500]
        ]  # A URL or a command line may hold a token.

    def excerpt(self, old: Mark | None) -> Excerpt:
        from typesafe_client.kit.redact import is_secret_file

        new, removed, gap = set[int](), 0, self.unread
        if self._differs(old):
            new, removed = self._compare(old)
            if old and old.get("outdated"):  # What the job removed, and is back, is new too.
                new |= self._compare(old["outdated"])[0]
            if old and old.get("stamp", self._stamp) != self._stamp:
                gap = gap or "it was replaced, or has grown past the part that was compared"
            elif old and not (new or removed):
                gap = gap or "it changed, though none of its lines did"
        return self.whole._replace(
            lines=[
                Line(text, place, n in new) for n, (text, place, _) in enumerate(self.whole.lines)
            ],
            removed=removed,
            gap=gap,
            json_text=self._as_read if self._text is not self._as_read else "",
            is_document=True,
            is_key_file=any(map(is_secret_file, self._origins)),
        )

    def _differs(self, old: Mark | None) -> bool:
        if old is None:
            return True
        if "lines" not in old:  # Version 1 of the state took JSON as it was written.
            as_read = _patterns.without(self._source.mask, self._as_read)
            return differs(old, {"digest": self._digest(as_read)})
        # The digest covers only the tail. A judge must also hear of an edit before it.
        before_tail = self._context.gate.question and old["lines"] != self.mark["lines"]
        return differs(old, self.mark) or bool(before_tail)

    def _digest(self, text: str) -> str:
        return digest(f"{self._stamp} {len(text)} {text[-(self._source.tail or 0) :]}")

    @cached_property
    def _hashes(self) -> list[str]:
        return [digest(line.text)[:16] for line in self.whole.lines]

    def _hashes_path(self, mark: Mark) -> Path:
        return self._context.store.lines / str(mark["lines"])

    def _compare(self, old: object) -> tuple[set[int], int]:
        """The indexes of the lines that `old` did not have, and how many of its own are gone."""
        before: list[str] = []
        if isinstance(old, dict) and "lines" in old:
            with suppress(OSError, UnicodeError):
                before = self._hashes_path(old).read_text("ascii").removeprefix(_HEADER).split()
        kept = common_lines(before, self._hashes) if before else set()
        return set(range(len(self.whole.lines))) - kept, len(before) - len(kept)


def common_lines(before: Sequence[str], after: Sequence[str]) -> set[int]:
    """The indexes in `after` of lines that `before` has too, in the same order.

    This is Hunt and Szymanski's longest common subsequence, which takes n log n time where
    difflib's can take n squared.
    """
    places = defaultdict(list)
    for place, line in enumerate(before):
        places[line].append(place)
    ranks = Counter[str]()
    ends: list[int] = []  # for each length, the first place in `before` where such a run ends
    runs: list[Any] = [None]  # those runs, as linked lists of indexes in `after`
    for index, line in enumerate(after):
        rank = ranks[line]
        ranks[line] += 1
        for place in reversed(places[line][max(0, rank - _NEARBY) : rank + _NEARBY]):
            length = bisect_left(ends, place)
            if ends[length : length + 1] != [place]:
                ends[length : length + 1] = [place]
                runs[length + 1 : length + 2] = [(index, runs[length])]
    indexes, run = set(), runs[-1]
    while run:
        index, run = run
        indexes.add(index)
    return indexes


def _by_value(text: str, source: Source) -> str:
    """JSON in one layout, so that only its values count. Other text stays as it is."""
    if source.select:
        value = _selected(text, source.select)
        items = value if isinstance(value, list) else [value]
        if items and all(
            isinstance(item, str) and item.strip() and item.isprintable() for item in items
        ):
            return "\n".join(map(str, items))  # as from `jq -r`, so that `^` finds their start
        return _laid_out(value)
    # A tail, a filter and a mask were each written for the text as it is.
    if text.lstrip().startswith(("{", "[")) and not (source.tail or source.match or source.drop):
        with suppress(ValueError, RecursionError):
            tidy = _laid_out(_parsed(text))
            masked = [sorted(_patterns.matches(source.mask, each)) for each in (text, tidy)]
            if masked[0] == masked[1]:
                return tidy
    return text


def _selected(text: str, expression: str) -> object:
    try:
        value = _parsed(text)
    except (ValueError, RecursionError) as error:
        raise SourceError(f"`select` needs JSON, and this is not: {error}") from None
    return _patterns.select(expression, value)


def _parsed(text: str) -> object:
    def number(literal: str) -> float:
        value = float(literal)
        return int(value) if value.is_integer() else value

    def table(pairs: list[tuple[str, object]]) -> dict[str, object]:
        if len(members := dict(pairs)) < len(pairs):
            raise ValueError("an object has the same key twice")
        return members

    return json.loads(text, parse_float=number, object_pairs_hook=table)


def _laid_out(value: object) -> str:
    return json.dumps(value, indent=1, sort_keys=True, ensure_ascii=False)
