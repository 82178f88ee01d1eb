import json

import pytest

from skill_router import Router
from skill_router._examples import Row, save_examples
from skill_router._ranker.document import Document


@pytest.fixture
def roster(home, add_skill):
    """Make a folder of skills from their names and descriptions."""

    def roster(descriptions, **bodies):
        for name, description in descriptions.items():
            add_skill(home / "roster" / name, json.dumps(description), body=bodies.get(name, ""))
        return Router(home / "roster")

    return roster


@pytest.fixture
def analysed(monkeypatch):
    """The names of the skills that this process has worked on."""
    names, real = [], Document.of

    def of(skill, examples):
        names.append(skill.name)
        return real(skill, examples)

    monkeypatch.setattr(Document, "of", of)
    return names


@pytest.fixture
def teach():
    """Teach a skill, or with None no skill, some prompts."""
    return lambda name, *texts: save_examples(Row(name, text) for text in texts)
