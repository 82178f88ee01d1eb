import os
import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

from skill_router import Reason, Router
from skill_router._ranker import shelf

PROMPT = "merge these two PDF files"


def scores(skills, text=PROMPT):
    return Router(skills).route(text).candidates


def test_only_an_added_or_edited_skill_is_worked_on_again(skills, add_skill, analysed):
    router = Router(skills)
    router.route(PROMPT)
    assert len(analysed) == 5
    analysed.clear()

    add_skill(skills / "garden", "Prune roses and plan flower beds.")
    assert router.route("prune the roses").skill == "garden"
    add_skill(skills / "garden", "Brew beer and bottle it.")
    assert router.route("prune the roses").skill is None
    assert router.route("brew some beer").skill == "garden"
    shutil.rmtree(skills / "garden")
    assert Router(skills).route("brew some beer").skill is None
    assert analysed == ["garden", "garden"]


def test_another_roster_reuses_the_skills_that_it_shares(skills, add_skill, home, analysed):
    scores(skills)
    analysed.clear()
    add_skill(home / "more" / "garden", "Prune roses.")
    scores([skills, home / "more"])
    assert analysed == ["garden"]


def test_scores_do_not_depend_on_the_caches_history(skills, add_skill, home, segments, monkeypatch):
    monkeypatch.setattr(shelf, "MOST_SPARE", 2)
    draw = random.Random(0)
    for _ in range(40):
        folder = skills / f"extra-{draw.randrange(15)}"
        if folder.exists() and draw.random() < 0.3:
            shutil.rmtree(folder)
        else:
            add_skill(folder, " ".join(draw.sample([*PROMPT.split(), "roses", "beer"], 3)))
        aged = scores(skills)
    assert len(segments()) <= shelf.MOST_SMALL + 1 + 2
    shutil.rmtree(home / "router")
    assert scores(skills) == aged


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: random.Random(0).randbytes(len(data)),
        lambda data: data[:-9000] + bytes(9000),
        lambda data: data.replace(b"pdf", b"fdp"),
    ],
)
@pytest.mark.parametrize("removable", [True, False])
def test_a_damaged_index_costs_no_turn(skills, segments, damage, removable, monkeypatch):
    running, before = Router(skills), scores(skills)
    running.route("cut this video")  # It knows the file, but has not read what PROMPT needs.
    if not removable:
        monkeypatch.setattr(shelf, "_discard", lambda path: None)
    for router in (running, Router(skills)):
        for file in segments():
            file.write_bytes(damage(file.read_bytes()))
        assert router.route(PROMPT).candidates == before


def test_a_running_router_outlives_its_cache(skills, home):
    router = Router(skills)
    router.route("cut this video")
    shutil.rmtree(home / "router")
    assert router.route(PROMPT).skill == "pdf-tools"


def test_a_cache_that_cannot_be_written_costs_no_turn_and_index_says_so(skills, home, write, cli):
    write(home / "router" / "words", "a file where the folder should be")
    assert Router(skills).route(PROMPT).skill == "pdf-tools"
    assert "could not be saved" in cli("index", status=1)


def test_old_leavings_are_dropped_but_an_old_index_in_use_is_not(
    skills, add_skill, segments, write
):
    scores(skills)
    (in_use,) = segments()
    leavings = [write(in_use.with_name(name), "half") for name in (".0.tmp", "0-0-other-release")]
    for file in (in_use, *leavings):
        os.utime(file, (0, 0))
    add_skill(skills / "garden")
    scores(skills)
    assert [file.exists() for file in (in_use, *leavings)] == [True, False, False]


def test_twenty_at_once_do_the_work_once(skills, analysed, segments):
    with ThreadPoolExecutor(20) as pool:
        found = list(pool.map(lambda _: Router(skills, timeout=60).route(PROMPT).skill, range(20)))
    assert found == ["pdf-tools"] * 20
    assert (len(analysed), len(segments())) == (5, 1)


def test_a_build_that_misses_the_deadline_is_finished_elsewhere(skills, home, segments, analysed):
    Router(skills).roster()
    (home / "router" / "words").mkdir()
    with FileLock(home / "router" / "words" / ".lock"):
        assert Router(skills, timeout=0.2).route(PROMPT).reason is Reason.INDEXING
    give_up = time.monotonic() + 60
    while not segments() and time.monotonic() < give_up:
        time.sleep(0.05)
    assert (Router(skills).route(PROMPT).skill, analysed) == ("pdf-tools", [])


def test_a_large_roster_is_split_into_segments(skills, segments, cli, monkeypatch, home):
    whole = scores(skills)
    shutil.rmtree(home / "router")
    monkeypatch.setattr(shelf, "SEGMENT_SKILLS", 2)
    assert cli("index", "--json") == {"skills": 5, "tier": "base"}
    assert (len(segments()), scores(skills)) == (3, whole)


def test_a_model_setting_without_the_extra_is_named(skills, cli, configure):
    configure('embedding_model = "some/model"')
    assert "needs the [local] extra" in cli("index", status=1)
