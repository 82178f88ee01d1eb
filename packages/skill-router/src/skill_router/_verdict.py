"""What the judge said about one prompt, and what follows from it at given thresholds."""

from typing import NamedTuple

from ._decision import Candidate, Reason

NAMED_OPENS = 0.5


class Verdict(NamedTuple):
    need: float  # the mean of the three questions about the turn
    named: float  # whether it asks for a named tool, format or method
    candidates: tuple[Candidate, ...]  # best first: by fit after a re-read, else as ranked
    winner: Candidate | None = None  # the re-read's choice, with its fit
    real_probabilities: bool = True  # False if some answer was only a yes, a no or a name

    def gate_is_open(self, gate: float) -> bool:
        return self.need >= gate or self.named >= NAMED_OPENS

    def decide(self, *, gate: float, fits: float) -> tuple[str | None, Reason]:
        """The skill to name, if any, and why."""
        if not self.gate_is_open(gate):
            return None, Reason.NO_SKILL_NEEDED
        if self.winner is None or self.winner.score < fits:
            return None, Reason.NOTHING_FITS
        return self.winner.name, Reason.FITS
