"""The two rounds, against the mock. It proves the wire and the rules, never a judgment."""

import json
import threading

import pytest
import responses

from skill_router import Reason, Router
from typesafe_client import DisabledError
from typesafe_client.kit import schemas

PROMPT = "merge these PDF files"
SECRET = "ghp_" + "a1B2c3D4" * 4


def options(request):
    questions = request.json["questions"]
    return list((questions.get("rank") or questions["best"])["criteria"])


def rounds(judge):
    first = [request for request in judge.requests if "rank" in request.json["questions"]]
    return first, [request for request in judge.requests if request not in first]


def fitting(**fits):
    """Scripts each "does it fit" question by the skill that it names."""

    def answer(state, name, question):
        if name.startswith("fits"):
            return fits.get(question["instructions"].split('"')[1].replace("-", "_"), 0.01)
        return None

    return answer


@pytest.fixture
def many(tmp_path, add_skill):
    def many(count, description="Filler."):
        for number in range(count):
            add_skill(tmp_path / f"s{number:04}", description)
        return Router([tmp_path], mode="on", timeout=60)

    return many


def test_it_ranks_the_roster_then_rereads_the_best_three(judge, skills):
    judge.answer(rank={"video-clips": 0.2, "pdf-tools": 0.5, "spreadsheet": 0.3})
    judge.answer_with(fitting(pdf_tools=0.9, video_clips=0.1))
    decision = Router([skills]).route(PROMPT)
    assert (decision.skill, decision.source, decision.reason) == ("pdf-tools", "judge", "fits")
    assert decision.candidates == (("pdf-tools", 0.9), ("video-clips", 0.1), ("spreadsheet", 0.01))

    rank, reread = judge.requests
    assert list(rank.json["questions"]) == ["rank", "acts", "procedure", "prose", "named"]
    assert options(rank) == [*sorted(path.name for path in skills.iterdir()), "none_of_these"]
    assert rank.json["questions"]["rank"]["criteria"]["pdf-tools"].startswith("Merge, split")
    assert options(reread) == ["pdf-tools", "spreadsheet", "video-clips", "none_of_these"]
    assert len(reread.json["questions"]) == 4


@responses.activate
def test_what_is_sent_and_read_satisfies_the_schemas(skills, monkeypatch):
    def reply(request):
        body = json.loads(request.body)
        assert schemas.problem(body, schemas.load("typesafe_client", "request")) is None
        bare = {"noul": 0.8, "choice": "pdf-tools"}  # The least that the schema allows.
        kinds = {name: question["type"] for name, question in body["questions"].items()}
        answer = {"answers": {n: {"type": k, k: bare[k]} for n, k in kinds.items()}}
        assert schemas.problem(answer, schemas.load("typesafe_client", "response")) is None
        return 200, {}, json.dumps(answer)

    responses.add_callback("POST", "http://127.0.0.1:9/v1/systemone", reply)
    monkeypatch.setenv("TYPESAFE_API_KEY", "a-test-key")
    monkeypatch.setenv("TYPESAFE_BASE_URL", "http://127.0.0.1:9")
    assert Router([skills], mode="on").route(PROMPT).skill == "pdf-tools"
    assert len(responses.calls) == 2


@pytest.mark.parametrize(
    ("acts", "procedure", "prose", "named", "is_open"),
    [
        (0.3, 0.3, 0.7, 0, True),
        (0.29, 0.3, 0.7, 0, False),
        (0, 0, 0.1, 0, True),
        (0, 0, 1, 0.5, True),
        (0, 0, 1, 0.49, False),
    ],
)
def test_a_closed_gate_ends_it_after_one_call(
    judge, skills, acts, procedure, prose, named, is_open
):
    judge.answer(acts=acts, procedure=procedure, prose=prose, named=named)
    decision = Router([skills]).route(PROMPT)
    assert decision.reason is (Reason.FITS if is_open else Reason.NO_SKILL_NEEDED)
    assert len(judge.requests) == 1 + is_open
    assert decision.candidates[0].name == "pdf-tools"


@pytest.mark.parametrize(("fit", "skill"), [(0.4, "pdf-tools"), (0.39, None)])
def test_the_winner_needs_its_own_fit(judge, skills, fit, skill):
    judge.answer(rank={"pdf-tools": 0.6, "spreadsheet": 0.4}, best="pdf-tools")
    judge.answer_with(fitting(pdf_tools=fit, spreadsheet=0.99))
    assert Router([skills]).route(PROMPT).skill == skill


def test_the_judges_none_is_not_overruled_by_the_built_in_ranker(judge, skills):
    judge.answer(best="none_of_these")
    decision = Router([skills]).route(PROMPT)
    assert (decision.skill, decision.reason, decision.source) == (None, "nothing_fits", "judge")


def test_the_built_in_rankers_best_joins_the_shortlist(judge, skills):
    judge.answer(rank="video-clips")
    assert Router([skills], shortlist=1).route(PROMPT).skill == "pdf-tools"
    assert options(judge.requests[1]) == ["video-clips", "pdf-tools", "none_of_these"]


def test_a_roster_of_one_is_reread_with_its_excerpt(judge, tmp_path, add_skill):
    add_skill(tmp_path / "only", "Merge PDF files.", body="word " * 139 + "last!CUT")
    assert Router([tmp_path]).route(PROMPT).skill == "only"
    assert judge.requests[1].json["questions"]["best"]["criteria"]["only"].endswith("last!")


def test_chunks_are_asked_side_by_side_and_each_winner_is_reread(judge, many):
    router = many(900)
    together = threading.Barrier(4, timeout=30)

    def last_option(state, name, question):
        if name == "rank":
            together.wait()
            return list(question["criteria"])[-2]
        return None

    judge.answer_with(last_option)
    router.route(PROMPT)
    first, [second] = rounds(judge)
    assert sorted(len(options(request)) for request in first) == [181, 241, 241, 241]
    assert {options(request)[-1] for request in first} == {"none_of_these"}
    assert sum("acts" in request.json["questions"] for request in first) == 1
    assert options(second)[:4] == ["s0239", "s0479", "s0719", "s0899"]


@pytest.mark.parametrize("description", ["word " * 200, "文档" * 500], ids=["English", "Chinese"])
def test_long_descriptions_are_chunked_by_size(judge, many, description):
    assert many(200, description).route("字" * 4000).judge_failure is None
    first, _ = rounds(judge)
    assert sum(len(options(request)) - 1 for request in first) == 200
    assert max(len(request.body) for request in judge.requests) < 65_536


@pytest.mark.parametrize("cap", [2, 4, 26])
def test_the_backends_cap_holds_in_both_rounds(judge, many, write, monkeypatch, tmp_path, cap):
    monkeypatch.setenv("TYPESAFE_CLIENT_HOME", str(tmp_path / "client"))
    write(tmp_path / "client/config.toml", f"[typesafe]\nmax_options = {cap}\n")
    judge.max_options = cap
    fits = fitting(s0000=0.5, s0075=0.9)

    def answer(state, name, question):
        labels = list(question.get("criteria", []))
        return (
            ("s0075" if "s0075" in labels else labels[0]) if labels else fits(state, name, question)
        )

    judge.answer_with(answer)
    assert many(80).route(PROMPT).skill == "s0075"


def test_past_a_thousand_skills_the_built_in_ranker_preselects(judge, many, tmp_path, add_skill):
    add_skill(tmp_path / "zz-pdf", "Merge PDF files.")
    assert many(1100).route(PROMPT).skill == "zz-pdf"
    assert sum(len(options(request)) - 1 for request in rounds(judge)[0]) == 1000


def test_secrets_are_masked_even_where_the_excerpt_cuts_one(judge, tmp_path, add_skill, home):
    add_skill(tmp_path / "pdf", f"Merge PDFs as {SECRET}", body="word " * 138 + SECRET)
    router = Router([tmp_path], context=True)
    for _ in range(2):
        router.route(f"{PROMPT}, password=hunter22", conversation="1")
    stored = [file.read_bytes() for file in home.rglob("*.json*")]
    assert len(judge.requests) == 4
    for data in (*(request.body for request in judge.requests), *stored):
        assert b"ghp_" not in data
        assert b"hunter22" not in data


@pytest.mark.parametrize("backend", ["openrouter", "vercel", "chat"])
def test_each_backend_works_by_its_own_base_url(judge, skills, configure, backend):
    judge.key = None
    model = 'model = "mock-chat"' if backend == "chat" else ""
    configure(f'backend = "{backend}"\n[{backend}]\nbase_url = "{judge.url}"\n{model}')
    decision = Router([skills], mode="on").route(PROMPT)
    assert (decision.skill, decision.detail) == ("pdf-tools", None)
    assert {request.route for request in judge.requests} == {backend}


@pytest.mark.parametrize(
    ("said", "fits", "skill"),
    [
        ("Yes", 1, "pdf-tools"),
        ("No", 0.1, None),
        ({"Yes": 0.03, "No": 0.02, "Well": 0.95}, 0.9, "pdf-tools"),
        ({"Yes": 0.02, "No": 0.03, "Well": 0.95}, 0.1, None),
    ],
)
def test_an_answer_with_no_real_probability_is_a_plain_yes_or_no(judge, skills, said, fits, skill):
    judge.key = None
    judge.chat_with(lambda p: said if "Does the skill" in p else "Yes" if "Yes, No" in p else "A")
    chat = {"base_url": judge.url, "model": "mock-chat"}
    decision = Router([skills], backend="chat", chat=chat, fits=fits).route(PROMPT)
    assert (decision.skill, decision.source) == (skill, "judge")
    assert "no real probabilities" in decision.detail


def test_one_verdict_serves_any_thresholds(judge, skills):
    judge.answer(acts=0.1, procedure=0.1, prose=0.9, named=0)
    verdict = Router([skills]).verdict(PROMPT)
    assert verdict.decide(gate=0.3, fits=0.4) == (None, Reason.NO_SKILL_NEEDED)
    assert verdict.decide(gate=0.1, fits=0.4) == ("pdf-tools", Reason.FITS)
    assert verdict.decide(gate=0.1, fits=0.6) == (None, Reason.NOTHING_FITS)
    assert len(judge.requests) == 2


def test_no_verdict_is_asked_for_in_local_mode(judge, skills):
    with pytest.raises(DisabledError):
        Router([skills], mode="local").verdict(PROMPT)
    assert judge.requests == []
