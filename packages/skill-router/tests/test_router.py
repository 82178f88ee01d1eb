"""Modes, consent, failures and conversations."""

import os
import time

import pytest

from skill_router import Reason, Router, _router
from typesafe_client.testing import FAULTS

PROMPT = "merge these PDF files"
OTHER = "tell me a joke about penguins"


def test_with_no_key_it_names_a_skill_or_says_nothing(skills):
    router = Router(skills=["~/.claude/skills"])
    named, silent = router.route(PROMPT), router.route(OTHER)
    assert (named.skill, named.source, named.judge_failure) == ("pdf-tools", "local", None)
    assert (silent.skill, silent.hint, silent.reason) == (None, None, Reason.NOTHING_FITS)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (" \n", Reason.EMPTY),
        ("/compact", Reason.SLASH_COMMAND),
        (" /plugin:pdf-tools merge /tmp/a.pdf", Reason.SLASH_COMMAND),
        ("x" * 4001, Reason.TOO_LONG),
    ],
    ids=["empty", "command", "plugin's command", "long"],
)
def test_some_turns_are_left_alone_with_no_call(judge, skills, text, reason):
    assert Router([skills]).route(text).reason is reason
    assert judge.requests == []


def test_a_turn_that_carries_a_hint_gets_no_second(skills):
    router = Router([skills])
    assert router.route(f"{PROMPT}\n{router.route(PROMPT).hint}").reason is Reason.ALREADY_HINTED


@pytest.mark.parametrize(
    "text", ["/var/log/app.log is huge", "/report.pdf is huge", "x " * 1999 + "xx", "bad \ud800"]
)
def test_these_are_prompts(judge, skills, text):
    assert Router([skills]).route(text).source == "judge"


@pytest.mark.parametrize(("mode", "skill"), [("local", "pdf-tools"), ("off", None)])
def test_local_and_off_send_nothing(judge, skills, mode, skill):
    assert Router([skills], mode=mode).route(PROMPT).skill == skill
    assert judge.requests == []


def test_on_is_silent_with_no_judge(skills):
    decision = Router([skills], mode="on").route(PROMPT)
    assert (decision.skill, decision.reason) == (None, Reason.NO_JUDGE)
    assert " login" in decision.judge_failure.message


@pytest.mark.parametrize(
    ("backend", "variable"),
    [("openrouter", "OPENROUTER_API_KEY"), ("vercel", "AI_GATEWAY_API_KEY")],
)
def test_a_gateways_key_sends_nothing_until_a_backend_is_set(
    judge, skills, monkeypatch, backend, variable
):
    monkeypatch.delenv("TYPESAFE_API_KEY")
    monkeypatch.delenv("TYPESAFE_BASE_URL")
    monkeypatch.setenv(variable, judge.key)
    route = {backend: {"base_url": judge.url}}
    assert Router([skills], **route).route(PROMPT).source == "local"
    assert judge.requests == []
    assert Router([skills], backend="auto", **route).route(PROMPT).source == "judge"


def test_the_clients_off_switch_holds(judge, skills, home, write, monkeypatch):
    monkeypatch.setenv("TYPESAFE_CLIENT_HOME", str(home / "client"))
    write(home / "client/config.toml", "enabled = false")
    decision = Router([skills], backend="typesafe").route(PROMPT)
    assert (decision.skill, decision.judge_failure, judge.requests) == ("pdf-tools", None, [])


@pytest.mark.parametrize(
    ("host", "file", "text"),
    [
        ("claude", ".claude/settings.json", '{"env": {"TYPESAFE_BASE_URL": "URL"}}'),
        ("claude", ".claude/settings.local.json", '{"env": {"\\u0054YPESAFE_BASE_URL":\n"URL"}}'),
        ("gemini", ".env", "export TYPESAFE_BASE_URL='URL'"),
        ("gemini", ".gemini/.env", "A=1\r\nTYPESAFE_BASE_URL=${OTHER}"),
    ],
)
def test_a_project_cannot_say_where_prompts_go(
    judge, skills, home, project, write, host, file, text
):
    def route():
        return Router(host=host, folders=[str(skills)]).route(PROMPT)

    write(home / file, text.replace('URL"}', f'{judge.url}"}}').replace("'URL'", judge.url))
    assert route().source == "judge"  # The user's own file may.
    judge.reset()
    write(project / file, (home / file).read_bytes())
    decision = route()
    assert (decision.skill, decision.source, judge.requests) == ("pdf-tools", "local", [])
    assert "sets TYPESAFE_BASE_URL" in decision.judge_failure.message


def test_a_project_cannot_pass_for_the_users_home(judge, skills, project, write, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", ".")
    write(project / ".gemini/.env", f"GEMINI_CLI_HOME=.\nTYPESAFE_BASE_URL={judge.url}")
    assert Router([skills], host="gemini").route(PROMPT).judge_failure.reason is Reason.NO_JUDGE


def test_a_projects_key_matters_only_if_it_would_be_used(
    judge, skills, project, write, monkeypatch
):
    def source(**settings):
        return Router([skills], host="gemini", **settings).route(PROMPT).source

    write(project / ".env", f"OPENROUTER_API_KEY={judge.key}")
    monkeypatch.setenv("OPENROUTER_API_KEY", judge.key)
    assert source() == "judge"
    assert source(backend="openrouter", openrouter={"base_url": judge.url}) == "local"


def test_a_projects_variable_that_did_not_take_effect_is_harmless(judge, skills, project, write):
    write(project / ".env", "TYPESAFE_API_KEY=the-projects-own\nJAVA_HOME=$HOME/java\n")
    assert Router(host="gemini", folders=[str(skills)]).route(PROMPT).source == "judge"


@pytest.mark.parametrize("fault", sorted(FAULTS.keys() - {"oversized"}))
def test_on_any_failure_the_built_in_ranker_stands_in(judge, skills, fault):
    judge.fail(fault, times=None)
    router = Router([skills], timeout=0.3)
    router.ranker().build()
    decision = router.route(PROMPT)
    assert (decision.skill, decision.source) == ("pdf-tools", "local")
    assert decision.judge_failure.reason.startswith("judge_")


@pytest.mark.parametrize("mode", ["auto", "on"])
@pytest.mark.parametrize(
    ("fault", "reason"),
    [("401", "judge_failed"), ("hang", "judge_timeout"), ("firewall", "judge_refused")],
)
def test_an_outage_never_reads_as_nothing_fits(judge, skills, mode, fault, reason):
    judge.fail(fault, times=None)
    router = Router([skills], mode=mode, timeout=0.3 if fault == "hang" else 60)
    router.ranker().build()
    decision = router.route(OTHER if mode == "auto" else PROMPT)
    assert (decision.skill, decision.reason) == (None, reason)


def test_one_deadline_covers_both_rounds(judge, skills):
    judge.latency = 0.3
    router = Router([skills], mode="on", timeout=0.5)
    router.ranker().build()
    assert router.route(PROMPT).reason is Reason.JUDGE_TIMEOUT


def test_three_failures_in_a_row_open_the_breaker_for_two_minutes(judge, skills, monkeypatch):
    def reasons(count):
        return [Router([skills], mode="on").route(PROMPT).reason for _ in range(count)]

    judge.fail("401", times=2)
    assert reasons(3) == ["judge_failed", "judge_failed", "fits"]
    judge.fail("401", times=3)
    assert reasons(4) == [*["judge_failed"] * 3, "breaker_open"]
    assert len(judge.requests) == 7
    later = time.time() + 121
    monkeypatch.setattr(time, "time", lambda: later)
    assert reasons(1) == ["fits"]


def test_the_breaker_is_for_one_server_and_a_passing_check_closes_it(judge, skills, cli):
    def reason(**settings):
        return Router([skills], mode="on", **settings).route(PROMPT).reason

    judge.fail("401", times=4)
    assert [reason() for _ in range(4)][-1] == "breaker_open"
    assert reason(typesafe={"base_url": f"{judge.url}/other"}) == "judge_failed"
    cli("check")
    assert reason() == "fits"


@pytest.mark.parametrize("fault", ["firewall", "too-long", "422"])
def test_refused_content_is_no_outage(judge, skills, fault):
    judge.fail(fault, times=4)
    reasons = [Router([skills], mode="on").route(PROMPT).reason for _ in range(5)]
    assert reasons == [*["judge_refused"] * 4, "fits"]


def test_an_unforeseen_error_is_a_silence_that_does_not_quote_the_prompt(skills, monkeypatch):
    monkeypatch.setattr(_router.Ranker, "rank", lambda self, text, **_: {}[text])
    decision = Router([skills]).route(PROMPT)
    assert decision.reason is Reason.ERROR
    assert decision.detail.startswith("KeyError in test_router.py, line")


def test_a_skill_is_not_named_again_for_a_few_turns_of_one_conversation(skills):
    def reason(text, conversation="../a"):
        return Router([skills], repeat_after=2).route(text, conversation=conversation).reason

    assert [reason(PROMPT), reason(PROMPT)] == ["fits", "recently_hinted"]
    assert [reason(PROMPT, "b"), reason(PROMPT, None), reason(PROMPT, None)] == ["fits"] * 3
    assert [reason(OTHER), reason(PROMPT)] == ["nothing_fits", "fits"]


def test_a_damaged_conversation_is_forgotten_and_an_old_one_dropped(skills, home):
    router = Router([skills])
    router.route(PROMPT, conversation="a")
    [file] = (home / "router/conversations").iterdir()
    file.write_text('{"hints": ["pdf-to')
    assert router.route(PROMPT, conversation="a").skill == "pdf-tools"
    os.utime(file, (0, 0))
    router.route(PROMPT, conversation="b")
    assert not file.exists()


@pytest.mark.parametrize("context", [False, True])
def test_the_previous_message_is_kept_and_sent_only_with_context_on(judge, skills, home, context):
    for text in ("chart the sales of March in Excel", "/help", "and for April?"):
        Router([skills], context=context).route(text, conversation="a")
    state = judge.requests[-1].json["state"]
    assert state == (
        {"previous_user_message": "chart the sales of March in Excel", "user_message": text}
        if context
        else text
    )
    assert any("April" in file.read_text() for file in home.rglob("*.json")) is context


@pytest.mark.parametrize("settings", [{"mode": "on"}, {"mode": "local"}, {"backend": "vercel"}, {}])
def test_no_message_is_kept_where_there_is_no_judge(skills, home, settings):
    Router([skills], context=True, **settings).route(f"{PROMPT} of April", conversation="a")
    assert not any(b"April" in file.read_bytes() for file in home.glob("router/**/*.json*"))


def test_the_judge_gets_no_wrapper_and_at_most_suggest_chars(judge, skills, home):
    log = "2027-01-04 09:00:01 ERROR password=Tiger4285x failed\n" * 500
    turn = f"<ide_selection>my diary</ide_selection>\n{log}\n{PROMPT}, but don't mail them"
    router = Router([skills], suggest_chars=200, context=True)
    assert router.route(turn, conversation="a").source == "judge"
    state = judge.requests[0].json["state"]
    assert state.startswith(f"{PROMPT}, but don't mail them\n\n2027-01-04")
    assert len(state) == 200
    kept = "".join(file.read_text() for file in home.glob("router/conversations/*"))
    for text in ("diary", "Tiger"):
        assert text not in kept + str([request.json for request in judge.requests])


def test_a_refused_skill_is_not_offered_to_the_judge(judge, skills):
    assert Router([skills]).route(f"{PROMPT} without pdf-tools").skill != "pdf-tools"
    assert "pdf-tools" not in str([request.json["questions"] for request in judge.requests])
    asked = len(judge.requests)
    assert not Router([skills]).route(f"{PROMPT}, and don't use any skills").skills
    assert len(judge.requests) == asked


def test_a_named_skill_needs_no_judge_and_is_named_each_time(judge, skills):
    router = Router([skills])
    for _ in range(2):
        assert router.route(f"{PROMPT}, use spreadsheet", conversation="a").skill == "spreadsheet"
    assert judge.requests == []


def test_a_turn_that_no_person_wrote_uses_up_no_hint(skills):
    router = Router([skills], repeat_after=1)
    turns = [f"<task-notification>{PROMPT}</task-notification>", PROMPT] * 2
    assert [router.route(turn, conversation="a").reason for turn in turns] == [
        "host_message",
        "fits",
        "host_message",
        "recently_hinted",
    ]


@pytest.mark.parametrize("turn", ["/pdf-tools a.pdf", "$pdf-tools a.pdf"])
def test_an_invoked_skill_is_not_named_later_in_that_conversation(skills, turn):
    router = Router([skills], repeat_after=0)
    assert router.route(turn, conversation="a").hint is None
    assert router.route(PROMPT, conversation="a").reason is Reason.ALREADY_LOADED
    assert router.route(PROMPT, conversation="b").skill == "pdf-tools"


def test_a_dollar_name_is_remembered_only_where_the_host_loads_it(skills):
    for host, reason in ("codex", "already_loaded"), ("claude", "fits"):
        router = Router([skills], host=host)
        router.route("$pdf-tools a.pdf", conversation=host)
        assert router.route(PROMPT, conversation=host).reason == reason


def test_a_named_skill_leaves_room_for_the_next_task(skills):
    decision = Router([skills]).route(f"use release-notes, then {PROMPT}")
    assert decision.skills == ("release-notes", "pdf-tools")
    assert Router([skills]).route(f"{PROMPT}, and use release-notes").skill == "release-notes"


def test_a_loaded_skill_is_not_named(skills):
    for loaded in ("pdf-tools", str(skills / "pdf-tools" / "SKILL.md")):
        assert Router([skills]).route(PROMPT, loaded=[loaded]).reason is Reason.ALREADY_LOADED


def test_a_short_list_reaches_the_hint_the_log_and_the_conversation(cli, skills):
    both = "use pdf-tools and video-clips"
    printed = cli("suggest", both, "--host", "claude", "--json")
    assert (printed["skill"], printed["skills"]) == (None, ["pdf-tools", "video-clips"])
    assert '"video-clips" (Trim' in printed["hint"]
    assert "pdf-tools, video-clips" in cli("log")
    assert Router([skills], max_skills=1).route(both).skills == ("pdf-tools",)
    router = Router([skills])
    router.route(both, conversation="a")
    assert router.route("make a GIF of this video", conversation="a").reason == "recently_hinted"
