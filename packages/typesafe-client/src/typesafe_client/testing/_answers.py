"""The mock's answers: scripted, or else a fixed function of the words."""

import re
from collections.abc import Mapping
from typing import Any, TypeAlias

from .._backends.logprobs import Distribution
from .._state import as_text

# A bool's probability; a choice's label; a score's level; probabilities by label or level; or a
# box's edges by name.
Script: TypeAlias = float | str | Mapping[Any, float]

_SURE = 0.9
_MIDDLE = {"top": 0.25, "bottom": 0.75, "left": 0.25, "right": 0.75}


def wire_answer(state: Any, question: Mapping[str, Any], script: Script | None) -> dict[str, Any]:
    if question["type"] == "noul":
        return {"type": "noul", "noul": 0.5 if script is None else script}
    if question["type"] == "box":
        return {"type": "box", "box": script or _MIDDLE, "confidence": None}
    criteria = question["criteria"]
    if question["type"] == "choice":
        texts = {label: f"{label} {as_text(text or '')}" for label, text in criteria.items()}
        got, probabilities = _distribution(state, texts, script)
        answer = {"choice": list(criteria)[got.winner], "confidence": got.choice_confidence}
    else:
        legend = {str(level): text for level, text in enumerate(criteria)}
        got, probabilities = _distribution(state, legend, script)
        answer = {
            "score": round(got.mean, 2),
            "confidence": got.score_confidence,
            "legend": legend,
        }
    answer["confidence"] = round(answer["confidence"], 2)
    return {"type": question["type"], **answer, "probabilities": probabilities}


def _distribution(
    state: Any, texts: Mapping[str, Any], script: Script | None
) -> tuple[Distribution, dict[str, float]]:
    if script is None:
        words = _words(state)
        script = max(texts, key=lambda label: len(words & _words(texts[label])))
    if isinstance(script, Mapping):
        given, rest = {str(label): p for label, p in script.items()}, 0.0
    else:
        given, rest = {str(script): _SURE}, (1 - _SURE) / (len(texts) - 1)
    if unknown := given.keys() - texts.keys():
        raise ValueError(f"the scripted answer {min(unknown)!r} is not among the options")
    shares = [given.get(label, rest) for label in texts]
    return Distribution(shares, real=True), {
        label: round(p, 2) for label, p in zip(texts, shares, strict=True)
    }


def _words(text: Any) -> set[str]:
    return {word[:5] for word in re.findall(r"\w{3,}", as_text(text).casefold())}
