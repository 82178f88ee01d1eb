import json
from pathlib import Path

import pytest

from skill_router import Router
from skill_router._ranker.profile import Profile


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
    names, real = [], Profile.of

    def of(skill):
        names.append(skill.name)
        return real(skill)

    monkeypatch.setattr(Profile, "of", of)
    return names


@pytest.fixture
def segments(home):
    return lambda: sorted(Path(home, "router", "words").glob("[0-9]*"))
