"""Tell the job what is new, so that its agent need not read everything again."""

from collections.abc import Sequence

from typesafe_client.kit.redact import redact
from typesafe_client.kit.text import one_line

from .._definition import FIXED, ON_DISK, Definition, Source
from .._sources import Observation
from .._sources.base import Excerpt, Line
from .._sources.secrets import printable, sendable
from .._storage.state import Baseline
from .layout import end_of, fair_shares, last_lines, unforged

MAX_CHARS = 20_000  # Windows holds a variable to 32,767.


def news(
    gate: Definition, seen: Observation, baseline: Baseline | None, now: float, *, masked: bool
) -> str:
    """The lines, commits and paths that are new since `baseline`, and the lines now due.

    Args:
        masked: mask secrets, as for text that goes straight into a prompt or a CI log.
    """
    marks = baseline.marks if baseline else {}
    sections = []
    for source, lines in seen.due(baseline, now).items():
        excerpt = seen.readings[source].excerpt(seen.readings[source].mark)
        sections.append(_section(gate, source, excerpt._replace(note="due"), lines, masked))
    for source in seen.changes(marks):
        if source.kind not in FIXED:
            excerpt = seen.readings[source].excerpt(marks.get(source.id))
            lines = [line for line in excerpt.lines if line.new]
            sections.append(_section(gate, source, excerpt, lines, masked))
    room = max(0, MAX_CHARS - sum(len(heading) + 2 for heading, _ in sections))
    shares = fair_shares([len(body) for _, body in sections], room)
    parts = [(h, end_of(body, share)) for (h, body), share in zip(sections, shares, strict=True)]
    return "\n".join(text for part in parts for text in part if text)[:MAX_CHARS]


def _section(
    gate: Definition, source: Source, excerpt: Excerpt, lines: Sequence[Line], masked: bool
) -> tuple[str, str]:
    label = gate.locate(source) if source.kind in ON_DISK else redact(source.label)
    notes = [excerpt.note, f"{excerpt.removed} removed" * bool(excerpt.removed), excerpt.gap]
    lines = last_lines(lines, MAX_CHARS + 1)
    readable = [line for line in lines if "\0" not in line.text]
    if excerpt.is_key_file or (excerpt.is_document and readable != lines):
        texts = []
    elif masked and not excerpt.is_paths:
        texts = sendable(source, excerpt, readable)
    else:
        texts = [
            printable(excerpt.raw[line.place][-MAX_CHARS:]).replace("\0", "") for line in readable
        ]
    said = "; ".join(filter(None, notes))
    return f"=== {one_line(label)[:500]}{f' ({said})' if said else ''}", unforged("\n".join(texts))
