"""The router's [local] extra, with the real model. Run by `nox -s local`."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from skill_router import Router
from skill_router._models import Request

EXAMPLES = Path(__file__).parents[2] / "packages/skill-router/examples/skills"
PROMPT = "merge these two PDF files"
IN_DOUBT = "The PDF won't open"  # The base tier leaves this one to the model.
NO_HUB = {"HF_HUB_OFFLINE": "1"}
GOLDEN = {
    "combine these documents into one file": ("pdf-tools", 0.95),
    "why does this report take so long to load?": ("postgres-tuning", 0.71),
    "the backend crawls when we look up orders": ("postgres-tuning", 0.46),
    "sort the rows by date": ("spreadsheet", 0.08),
}


@pytest.fixture(scope="module")
def downloaded(tmp_path_factory):
    """The router's folder after one real `index`."""
    home = tmp_path_factory.mktemp("router")
    command = ["skill-router", "index", "--skills", EXAMPLES, "--json"]
    printed = subprocess.check_output(command, env=os.environ | {"SKILL_ROUTER_HOME": str(home)})
    assert json.loads(printed) == {"skills": 5, "tier": "local"}
    return home


@pytest.fixture
def skills(user):
    user.env |= NO_HUB
    return shutil.copytree(EXAMPLES, user.home / ".claude/skills")


@pytest.fixture
def model(downloaded, user):
    """A copy in a folder of the user's own, which the settings name."""
    (source,) = (downloaded / "models").glob("*--*")
    folder = shutil.copytree(source, user.home / "my-model")
    user.run("skill-router", "config", "embedding_model", folder)
    return folder


def hinted(user):
    return user.run("skill-router-hook", "claude", stdin=json.dumps({"prompt": IN_DOUBT}))


def test_until_index_is_run_the_base_tier_answers_and_nothing_is_downloaded(user, skills):
    assert "pdf-tools" in hinted(user)
    assert not list(user.home.rglob("*.onnx"))
    assert "base tier, until `skill-router index` is run" in user.run("skill-router", "status")


def test_a_failed_download_is_one_message(user, skills):
    done = user.attempt("skill-router", "index")
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "could not be downloaded" in done.stderr


def test_the_model_finds_a_skill_that_shares_no_word_with_the_prompt(downloaded, monkeypatch):
    monkeypatch.setenv("SKILL_ROUTER_HOME", str(downloaded))
    ranking = Router(EXAMPLES).ranker().rank(Request("the backend crawls when we look up orders"))
    assert (ranking.tier, ranking.candidates[0].name) == ("local", "postgres-tuning")


@pytest.mark.parametrize(
    ("text", "tier"), [(PROMPT, "base"), ("thanks, that worked", "base"), (IN_DOUBT, "local")]
)
def test_the_model_is_asked_only_in_doubt(downloaded, monkeypatch, text, tier):
    monkeypatch.setenv("SKILL_ROUTER_HOME", str(downloaded))
    assert Router(EXAMPLES).ranker().rank(Request(text)).tier == tier


def test_the_scores_are_those_of_the_last_fit(downloaded, monkeypatch):
    """Loosely, since a quantized model's sums differ between processors."""
    monkeypatch.setenv("SKILL_ROUTER_HOME", str(downloaded))
    found = {text: Router(EXAMPLES, timeout=60).route(text).candidates[0] for text in GOLDEN}
    assert found == {
        text: (name, pytest.approx(score, abs=0.08)) for text, (name, score) in GOLDEN.items()
    }


def test_examples_are_matched_by_meaning(user, skills, model):
    rows = user.home / "rows.jsonl"
    texts = ["tell customers what we shipped", "announce the new version", "what's new this month"]
    rows.write_text("\n".join(json.dumps({"text": t, "gold": "release-notes"}) for t in texts))

    def score():
        answer = user.run("skill-router", "suggest", "let users know our latest features", "--json")
        return {each["name"]: each["score"] for each in answer["candidates"]}["release-notes"]

    user.run("skill-router", "index")
    before = score()
    user.run("skill-router", "teach", "--from", rows)
    assert score() > before


def test_a_new_skill_is_embedded_in_the_turn_and_damage_is_mended(user, skills, model):
    assert user.run("skill-router", "index", "--json")["tier"] == "local"
    (skills / "garden").mkdir()
    (skills / "garden/SKILL.md").write_text("---\ndescription: Prune roses and hedges.\n---\n")
    suggest = ("skill-router", "suggest", "tidy up the hedge", "--json")  # one in doubt
    before = user.run(*suggest)
    assert before["skill"] == "garden"
    cache = user.home / ".cache/skill-router"
    (optimised,) = cache.glob("models/optimised-*")
    for file in (cache / "cache.sqlite3", optimised):
        file.write_text("damaged")
    user.run("skill-router", "index")
    assert user.run(*suggest) == before


def test_a_broken_model_costs_no_turn_and_index_names_it(user, skills, model):
    next(model.rglob("*.onnx")).write_text("half a download")
    assert "pdf-tools" in hinted(user)
    assert "can't be run" in user.attempt("skill-router", "index").stderr


def test_a_folder_with_no_model_is_named(user, skills):
    user.run("skill-router", "config", "embedding_model", user.folder)
    assert "is not an ONNX embedding model" in user.attempt("skill-router", "index").stderr
