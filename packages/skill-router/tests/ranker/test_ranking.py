import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skill_router import Reason, Router
from skill_router._models import Request
from skill_router._ranker import _read_fully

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
        ("can I just sign this nda", None),
        ("my sink never fires", None),
        ("What are some easy walks near Lake Bled?", None),
        ("what's the total in @invoices/dec.pdf", "pdf"),
        ("???", None),
    ],
)
def test_it_speaks_only_when_a_skill_fits(roster, text, skill):
    assert roster(OFFICE).route(text).skills == ((skill,) if skill else ())


def test_a_skill_is_found_by_its_body(roster):
    body = "# Watermarks\n\nStamp a watermark on each page. Set the watermark's opacity and angle."
    assert roster(OFFICE, pdf=body).route("stamp a watermark on each page").skill == "pdf"


def test_a_roster_of_one_is_not_named_for_everything(roster):
    router = roster({"pdf": OFFICE["pdf"]})
    assert router.route("split this PDF").skill == "pdf"
    for text in ("list the files in this folder", "merge this branch", "split the bill in four"):
        assert router.route(text).skills == ()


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
    assert roster(OFFICE | others).route(text).skills == ((skill,) if skill else ())


@pytest.mark.parametrize(
    ("text", "skill"),
    [
        ("do I need an umbrella tomorrow?", "weather"),
        ("how are my nvidia shares doing", "markets"),
        ("¿va a llover mañana?", "weather"),
    ],
)
def test_a_skill_is_ranked_first_by_words_that_go_with_its_subject(roster, text, skill):
    others = {"weather": "Look up the forecast for a city.", "markets": "Get live stock quotes."}
    assert roster(OFFICE | others).route(text).candidates[0].name == skill


def test_the_confidence_setting_moves_the_point_at_which_it_speaks(roster, home):
    score = roster(OFFICE).route("merge these PDFs").candidates[0].score
    assert Router(home / "roster", confidence=score).route("merge these PDFs").skill == "pdf"
    assert Router(home / "roster", confidence=1).route("merge these PDFs").skills == ()
    assert Router(home / "roster", confidence=0).route("is it?").skills == ()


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


def test_what_a_description_rules_out_counts_against_it(roster):
    def score(description):
        router = roster(OFFICE | {"web-app": f"Build an interactive web app. {description}"})
        return dict(router.route("make a slide deck for my talk").candidates).get("web-app", 0)

    ruled_out, unsaid = score("Do not use for slide decks."), score("Do not use for invoices.")
    assert ruled_out < unsaid < score("Use for slide decks.")


@pytest.mark.parametrize("copies", [2, 3, 5])
def test_near_twins_do_not_cancel_each_other(roster, copies):
    twins = {f"pdf-{number}": f"{OFFICE['pdf']} Version {number}." for number in range(copies)}
    others = {name: OFFICE[name] for name in ("slides", "photos")}
    skills = roster(twins | others).route("merge these PDFs").skills
    assert len(skills) == min(copies, 3)
    assert set(skills) <= set(twins)


@pytest.mark.parametrize("link", [" and ", ", then ", ". Also ", "\n"])
def test_a_request_for_two_tasks_names_both_skills(roster, link):
    decision = roster(OFFICE).route(f"merge and compress these PDF files{link}crop the photos")
    assert (set(decision.skills), decision.skill) == ({"pdf", "photos"}, None)


def test_parts_that_are_background_do_not_push_out_the_best_for_the_whole():
    scores = {
        "crop photos and merge files": {0: 0.4, 1: 0.1, 2: 0.1},
        "crop photos": {1: 0.8},
        "merge files": {2: 0.8},
    }
    request = Request("crop photos and merge files")
    assert _read_fully(request, lambda part: dict(scores[part.words])) == scores[request.words]


@pytest.mark.parametrize(("source", "target"), [("csv", "json"), ("json", "csv")])
def test_the_order_of_words_tells_two_skills_apart(roster, source, target):
    both = {"to-json": "Convert CSV to JSON.", "to-csv": "Convert JSON to CSV."}
    assert roster(OFFICE | both).route(f"convert {source} to {target}").skills[0] == f"to-{target}"


def test_a_phrase_that_a_description_quotes_needs_no_rare_word(roster):
    router = roster(OFFICE | {"recap": 'Sum up the last session: "where did we leave off?"'})
    assert router.route("so where did we leave off").skills == ("recap",)
    assert router.route("leave the tests off").skills == ()


def test_a_files_type_finds_the_skill_for_that_kind_of_file(roster):
    assert roster(OFFICE).route("tidy up @talks/q3.pptx").skills == ("slides",)


@pytest.mark.parametrize(
    "text", ["The PDF won't open", "this pdf doesn't open, can you repair it?"]
)
def test_a_complaint_that_names_a_kind_of_file_is_a_request(skills, text):
    assert Router(skills, timeout=60).route(text).skill == "pdf-tools"


def test_a_paste_counts_only_where_the_words_settle_nothing(roster):
    log = "\nError: kubernetes rollout failed, pod evicted" * 3
    router = roster(OFFICE)
    assert router.route(f"merge these PDFs{log}") == router.route("merge these PDFs")
    assert router.route(f"what is going wrong here?{log}").skills == ("kubernetes",)
    assert router.route(f"thanks, that is all for today{log}").skills == ()


def test_a_paste_speaks_for_one_of_two_likely_skills_and_against_neither(roster):
    tuning = {
        "sql": "Speed up slow SQL queries: joins, indexes and plans.",
        "react": "Speed up slow React components: hooks, state and renders.",
    }
    router = roster(OFFICE | tuning)

    def scores(paste):
        return dict(router.route(f"speed this up, it is slow\n```\n{paste}\n```").candidates)

    code = "import React, {useState} from 'react'\nfunction List() { return render(items) }"
    alone, unrelated = scores(""), scores("Error: kubernetes rollout failed, pod evicted")
    assert scores(code)["react"] > 2 * alone["react"]
    assert unrelated == pytest.approx(alone, abs=0.02)


def test_a_long_request_is_read_at_both_ends(roster):
    story = " ".join(f"word{number}" for number in range(300))
    for text in (f"merge these PDFs {story}", f"{story} merge these PDFs"):
        assert roster(OFFICE).route(text).candidates[0].name == "pdf"


def test_examples_find_a_skill_by_words_that_it_does_not_have(roster, teach):
    router, text = roster(OFFICE), "staple the board packet together"
    assert router.route(text).skills == ()
    teach("pdf", "put the board packet together", "staple these scans", "make the packet smaller")
    assert router.route(text).skills == ("pdf",)


def test_a_taught_prompt_outranks_what_the_descriptions_say(roster, teach):
    teach("slides", "crop these pictures")
    teach(None, "merge these PDFs")
    router = roster(OFFICE)
    assert router.route("Crop these pictures!").skills[0] == "slides"
    assert router.route("merge these PDFs").skills == ()
    assert router.route("please merge these two PDFs").skills == ()
    assert router.route("compress a PDF").skills == ("pdf",)


def test_an_untaught_skill_keeps_its_odds_when_others_are_taught(roster, teach):
    def odds():
        scores = dict(router.route("shrink these pictures").candidates)
        return scores["photos"] / (1 - sum(scores.values()))

    router = roster(OFFICE)
    before = odds()
    teach("pdf", "shrink this document", "join these files")
    teach("slides", "put these pictures in a deck")
    assert odds() == pytest.approx(before)
