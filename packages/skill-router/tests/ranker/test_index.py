import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from skill_router import Router
from skill_router._models import Request
from skill_router._ranker import index, lexicon

PROMPT = "merge these two PDF files"


def scores(skills, text=PROMPT):
    return Router(skills, timeout=60).route(text).candidates


def test_only_an_added_edited_or_taught_skill_is_worked_on_again(
    skills, add_skill, teach, analysed
):
    router = Router(skills, timeout=60)
    router.route(PROMPT)
    assert len(analysed) == 5
    analysed.clear()

    add_skill(skills / "hobby", "Tune a piano and voice its hammers.")
    assert router.route("tune the piano").skill == "hobby"
    add_skill(skills / "hobby", "Brew beer and bottle it.")
    assert router.route("tune the piano").skill is None
    assert router.route("brew some beer").skill == "hobby"
    shutil.rmtree(skills / "hobby")
    assert Router(skills).route("brew some beer").skill is None
    teach("pdf-tools", "staple these scans")
    assert Router(skills).route("staple these scans").skill == "pdf-tools"
    assert analysed == ["hobby", "hobby", "pdf-tools"]


def test_another_roster_reuses_the_skills_that_it_shares(skills, add_skill, home, analysed):
    scores(skills)
    analysed.clear()
    add_skill(home / "more" / "garden", "Prune roses.")
    scores([skills, home / "more"])
    assert analysed == ["garden"]


def test_scores_do_not_depend_on_the_caches_history(skills, add_skill, home, monkeypatch):
    monkeypatch.setattr(index, "BATCH", 2)
    draw = random.Random(0)
    for _ in range(15):
        folder = skills / f"extra-{draw.randrange(6)}"
        if folder.exists() and draw.random() < 0.3:
            shutil.rmtree(folder)
        else:
            add_skill(folder, " ".join(draw.sample([*PROMPT.split(), "roses", "beer"], 3)))
        aged = scores(skills)
    shutil.rmtree(home / "router")
    assert scores(skills) == aged


@pytest.mark.parametrize("which", ["%", "%pdf-tools%", "% _"], ids=["all", "a record", "parts"])
def test_what_the_cache_loses_is_made_again(skills, home, which):
    running = Router(skills, timeout=60)
    before = running.route(PROMPT).candidates
    for router in (running, Router(skills, timeout=60)):
        with closing(sqlite3.connect(home / "router" / "cache.sqlite3")) as database, database:
            lose = "DELETE FROM entries WHERE CAST(key AS TEXT) LIKE ?"
            assert database.execute(lose, [which]).rowcount
        assert router.route(PROMPT).candidates == before


@pytest.mark.parametrize("changed", ["document.py", "data/lexicon.tsv"])
def test_new_code_or_a_new_lexicon_gets_a_new_index(skills, home, analysed, monkeypatch, changed):
    (home / "code" / "data").mkdir(parents=True)
    for name in ("document.py", "data/lexicon.tsv"):
        (home / "code" / name).write_text("old")
    lexicon.look_up("opened")  # before its path is changed
    monkeypatch.setattr(index, "__file__", str(home / "code" / "index.py"))
    monkeypatch.setattr(lexicon, "PATH", str(home / "code" / "data" / "lexicon.tsv"))
    monkeypatch.setattr(index, "code_version", index.code_version.__wrapped__)
    assert scores(skills) == scores(skills)
    assert len(analysed) == 5
    (home / "code" / changed).write_text("newer")
    scores(skills)
    assert len(analysed) == 10


def test_a_cache_that_cannot_be_written_costs_no_turn_and_index_says_so(skills, home, cli):
    (home / "router" / "cache.sqlite3").mkdir(parents=True)
    assert Router(skills).route(PROMPT).skill == "pdf-tools"
    assert "could not be saved" in cli("index", status=1)


def test_many_at_once_all_get_the_answer(skills):
    shared = Router(skills, timeout=60)
    routers = [shared] * 5 + [Router(skills, timeout=60) for _ in range(5)]
    with ThreadPoolExecutor(10) as pool:
        assert {each.skill for each in pool.map(lambda r: r.route(PROMPT), routers)} == {
            "pdf-tools"
        }


def test_a_build_that_misses_its_deadline_keeps_what_it_did(skills, analysed):
    class AfterTwoSkills:
        expired = property(lambda self: len(analysed) == 2)

    ranking = Router(skills).ranker().rank(Request(PROMPT), deadline=AfterTwoSkills())
    assert (ranking.candidates, ranking.finished) == ((), False)
    assert scores(skills)[0].name == "pdf-tools"
    assert len(analysed) == 5


def test_index_reports_what_it_did(skills, cli):
    assert cli("index", "--json") == {"skills": 5, "tier": "base"}


def test_a_model_setting_without_the_extra_is_named(skills, cli, configure):
    configure('embedding_model = "some/model"')
    assert "needs the [local] extra" in cli("index", status=1)
