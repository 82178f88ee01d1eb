"""Examples from a file of labelled prompts."""

from collections.abc import Sequence

from .._discovery import Roster
from .._examples import Row, save_examples


def save_labelled(rows: Sequence[Row], roster: Roster) -> int:
    """Save `rows`, and return how many were new.

    A row corrects what its prompt was taught before, unless that is a skill outside `roster`.
    """
    pairs, texts = {(row.gold, row.text) for row in rows}, {row.text for row in rows}
    golds = {None, *(skill.name for skill in roster.skills)}

    def is_corrected(old: Row) -> bool:
        return old.text in texts and old.gold in golds and (old.gold, old.text) not in pairs

    return save_examples(rows, drop=is_corrected)
