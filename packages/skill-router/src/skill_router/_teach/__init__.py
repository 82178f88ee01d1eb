"""The three sources of examples: a file, the user's history, and a model."""

from collections.abc import Sequence

from .._discovery import Roster
from .._examples import Row, save_examples
from .._labels import Labelled


def teach_labelled(labelled: Sequence[Labelled], roster: Roster) -> int:
    """Save `labelled` rows, and return how many were new.

    A row corrects what its prompt was taught before, unless that is a skill outside `roster`.
    """
    rows = [Row(each.gold, each.text, "file") for each in labelled]
    pairs, texts = {row[:2] for row in rows}, {row.text for row in rows}
    golds = {None, *(skill.name for skill in roster.skills)}
    return save_examples(
        rows, drop=lambda old: old.text in texts and old.gold in golds and old[:2] not in pairs
    )
