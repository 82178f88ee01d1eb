import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skill_router import Reason, Router

TRAINING = Path(__file__).parents[2] / "training"
OFFICE = {
    "pdf": "Merge, split and compress PDF files.",
    "slides": "Build PowerPoint presentations from an outline.",
    "photos": "Resize and crop photographs in bulk.",
    "kubernetes": "Troubleshoot Kubernetes pods and rollouts.",
}


@pytest.mark.parametrize(
    ("text", "skill"),
    [
        ("merge these PDFs", "pdf"),
        ("use the slides skill", "slides"),
        ("build a power point presentation", "slides"),
        ("crop these pictures", "photos"),
        ("troubleshoot the kuberentes rollout", "kubernetes"),
        ("thanks, that worked", None),
        ("what is the capital of Peru?", None),
        ("book me a table for two", None),
        ("???", None),
    ],
)
def test_it_speaks_only_when_a_skill_fits(roster, text, skill):
    assert roster(OFFICE).route(text).skill == skill


def test_a_skill_is_found_by_its_body(roster):
    body = "# Watermarks\n\nStamp a watermark on each page. Set the watermark's opacity and angle."
    assert roster(OFFICE, pdf=body).route("stamp a watermark on each page").skill == "pdf"


def test_a_roster_of_one_is_not_named_for_everything(roster):
    router = roster({"pdf": OFFICE["pdf"]})
    assert router.route("split this PDF").skill == "pdf"
    for text in ("list the files in this folder", "merge this branch", "split the bill in four"):
        assert router.route(text).skill is None


@pytest.mark.parametrize(
    ("text", "skill"),
    [
        ("请给会议录音生成纪要", "minutes"),
        ("выстави счёт клиенту", "invoice"),
        ("reserver un hotel", "hôtel"),
        ("今天天气真好", None),
        ("как дела?", None),
    ],
)
def test_prompts_and_skills_in_other_scripts_match(roster, text, skill):
    others = {
        "minutes": "根据会议录音生成会议纪要。",
        "invoice": "Выставление счетов клиентам.",
        "hôtel": "Réserver un hôtel près de la gare.",
    }
    assert roster(OFFICE | others).route(text).skill == skill


def test_the_confidence_setting_moves_the_point_at_which_it_speaks(roster, home):
    score = roster(OFFICE).route("merge these PDFs").candidates[0].score
    assert Router(home / "roster", confidence=score).route("merge these PDFs").skill == "pdf"
    assert Router(home / "roster", confidence=1).route("merge these PDFs").skill is None
    assert Router(home / "roster", confidence=0).route("qqq").skill is None


def test_a_skill_with_no_content_words_harms_nothing(roster):
    assert roster(OFFICE | {"it": "It is what it is."}).route("merge these PDFs").skill == "pdf"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text(st.characters()) | st.sampled_from([*OFFICE.values(), "\ud800"])))
def test_any_text_gets_scores_in_order(skills, pieces):
    decision = Router(skills).route(" ".join(pieces))
    scores = [score for _, score in decision.candidates]
    assert decision.reason is not Reason.ERROR
    assert scores == sorted(scores, reverse=True)
    assert all(0 <= score <= 1 for score in scores)


@pytest.mark.skipif(not TRAINING.exists(), reason="an sdist has no training rows")
def test_the_shipped_weights_keep_their_floors_on_rows_that_they_never_saw(roster, cli, home):
    lines = (TRAINING / "rosters" / "shop.jsonl").read_text(encoding="utf-8").splitlines()
    roster({skill["name"]: skill["description"] for skill in map(json.loads, lines)})
    report = cli("eval", TRAINING / "held-back/shop.jsonl", "--skills", home / "roster", "--json")
    assert report["right"]["share"] >= 0.42
    assert report["wrong"]["share"] <= 0.03
    assert report["needless"]["rows"] <= 2
