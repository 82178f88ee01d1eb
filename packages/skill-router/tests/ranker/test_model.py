"""The weights and the code that they were fitted for must not drift apart."""

import json
import shutil
from pathlib import Path

import pytest

from skill_router import Router
from skill_router._models import Request
from skill_router._ranker import model
from skill_router._ranker.features import feature_names, gather
from skill_router._ranker.lexicon import look_up
from skill_router._ranker.query import read_query
from skill_router._ranker.tokens import stems

# After `nox -s fit -- --save`, put in the scores that the failing test shows.
GOLDEN = {
    "combine these documents into one file": ("pdf-tools", 0.943),
    "why does this report take so long to load from the database?": ("postgres-tuning", 0.524),
    "write up what changed since the last version": ("release-notes", 0.981),
    "shorten this screen capture": ("video-clips", 0.994),
    "plot the excel formulas in sales.xlsx": ("spreadsheet", 0.997),
    "sort the rows by date": ("spreadsheet", 0.121),
    "shorten this clip a bit": ("video-clips", 0.955),
}


def test_the_scores_are_those_of_the_last_fit(skills, add_skill, teach):
    add_skill(skills / "charts", "Plot charts from tables. Do not use for Excel formulas.")
    teach("video-clips", "shorten this recording", "make a gif of my screen", "cut the intro")
    teach(None, "shorten this function")
    router = Router(skills, timeout=60)
    found = {text: router.route(text).candidates[0] for text in GOLDEN}
    assert {text: (name, round(score, 3)) for text, (name, score) in found.items()} == GOLDEN


def test_the_features_that_are_measured_are_those_that_are_listed(skills):
    ranker = Router(skills).ranker()
    ranker.build()
    evidence = gather(read_query(Request("merge PDFs"), ranker._words, {}), ranker._words, None)
    assert sorted(evidence.features[0]) == sorted(feature_names("base"))


@pytest.mark.parametrize(
    ("field", "change", "message"),
    [
        ("features", lambda names: [names[1], names[0], *names[2:]], "other features"),
        ("features", lambda names: names[:-1], "other features"),
        ("version", lambda version: version + 1, "not a weights file of version"),
    ],
)
def test_weights_for_other_code_are_refused(tmp_path, monkeypatch, field, change, message):
    path = Path(shutil.copy(Path(model.FOLDER, "base.json"), tmp_path))
    fields = json.loads(path.read_bytes())
    path.write_text(json.dumps(fields | {field: change(fields[field])}))
    monkeypatch.setattr(model, "FOLDER", tmp_path)
    with pytest.raises(ValueError, match=message):
        model.load_model.__wrapped__("base")


@pytest.mark.parametrize("tier", ["base", "local"])
def test_no_weight_belongs_to_a_rare_word_or_a_product(tier):
    common = stems(" ".join(model.load_model(tier).words))
    assert min(look_up(stem).in_english for stem in common) > 0.5
