import json

import pytest
import responses

from typesafe_client.kit import schemas
from typesafe_client.testing import FAULTS


def test_what_is_sent_and_read_fits_the_schemas(settled, queue, monkeypatch):
    monkeypatch.setenv("TYPESAFE_API_KEY", "key-for-a-test")
    check = settled({"file": queue}, question="Is there work?", base_url="http://127.0.0.1:1")
    reply = {"model": "jev-1.14.0", "answers": {"useful": {"type": "noul", "noul": 0.05}}}
    assert schemas.problem(reply, schemas.load("typesafe_client", "response")) is None
    with responses.RequestsMock() as wire:
        wire.post("http://127.0.0.1:1/v1/systemone", json=reply)
        assert check().probability == 0.05
        request = json.loads(wire.calls[0].request.body)
    assert schemas.problem(request, schemas.load("typesafe_client", "request")) is None
    assert request["questions"] == {"useful": {"type": "noul", "instructions": "Is there work?"}}


@pytest.mark.parametrize(("probability", "wake"), [(0, False), (0.19, False), (0.2, True)])
def test_the_judge_is_asked_even_when_nothing_changed(judged, judge, queue, probability, wake):
    judge.answer(useful=probability)
    decision = judged({"file": queue})()
    assert (decision.wake, decision.probability) == (wake, probability)


def test_a_change_that_the_judge_passed_over_stays_a_change(judged, queue):
    check = judged({"file": queue}, max_skips=2)
    queue.write_text("a typo mended")
    decisions = [check() for _ in range(3)]
    assert [d.reason for d in decisions] == ["judged_idle", "judged_idle", "max_skips"]
    assert {d.changed for d in decisions} == {(str(queue),)}


def test_a_change_that_lies_under_a_mask_wakes(judged, queue):
    queue.write_text("Deploy\nAuthorization: pending1\n")
    check = judged({"file": queue})
    assert check().reason == "judged_idle"
    queue.write_text("Deploy v2\nAuthorization: pending1\n")
    assert check().reason == "judged_idle"
    queue.write_text("Deploy\nAuthorization: approved\n")
    assert check().reason == "unseen_change"


def test_a_gate_without_a_question_sends_nothing(gates, settled, judge, queue):
    assert not settled({"file": queue})()
    assert gates.show("job") is None
    assert judge.requests == []


@pytest.mark.parametrize("fault", FAULTS)
def test_every_fault_wakes(judged, judge, queue, fault):
    check = judged({"file": queue}, timeout=0.6)
    judge.fail(fault, times=None)
    assert check().reason in ("judge_error", "bad_answer", "network_error", "deadline")


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("echo-key", "judge_error"),
        ("drop", "network_error"),
        ("nan", "bad_answer"),
        ("hang", "deadline"),
    ],
)
def test_faults_are_told_apart_and_log_no_key(gates, judged, judge, queue, fault, reason):
    check = judged({"file": queue}, timeout=1 if fault == "hang" else 30)
    judge.fail(fault, times=None)
    assert check().reason == reason
    assert judge.key not in json.dumps(gates.log())


def test_a_key_that_merely_sits_there_chooses_no_judge(gates, judged, judge, queue, monkeypatch):
    monkeypatch.delenv("TYPESAFE_API_KEY")
    monkeypatch.setenv("OPENROUTER_API_KEY", judge.key)
    check = judged({"file": queue}, base_url=judge.url)
    decision = check()
    assert (decision.reason, judge.requests) == ("no_judge", [])
    assert "no judge is chosen" in decision.detail
    gates.define("job", backend="openrouter")
    assert [check().reason, check().reason] == ["definition_changed", "judged_idle"]
    assert judge.requests[0].route == "openrouter"


def test_the_clients_switch_stops_all_sending(judged, judge, queue, home, monkeypatch):
    check = judged({"file": queue})
    (home / "client").mkdir()
    (home / "client/config.toml").write_text("enabled = false")
    monkeypatch.setenv("TYPESAFE_CLIENT_HOME", str(home / "client"))
    assert (check().reason, judge.requests) == ("no_judge", [])


def test_settings_choose_the_judge_for_every_gate(judged, judge, queue, home):
    check = judged({"file": queue})
    (home / "config.toml").write_text('model = "jev-1.13.0"')
    check()
    assert judge.requests[0].json["model"] == "jev-1.13.0"
    (home / "config.toml").write_text('modle = "x"')
    decision = check()
    assert decision.reason == "broken_settings"
    assert "modle is not a setting" in decision.detail


def test_a_gates_own_backend_does_not_inherit_anothers_server(judged, judge, queue, home):
    check = judged({"file": queue}, backend="typesafe")
    (home / "config.toml").write_text(f'backend = "chat"\nbase_url = "{judge.url}/chat"')
    assert check().reason == "judged_idle"


@pytest.mark.parametrize(
    ("tokens", "reason"),
    [
        ({"No": 0.95, "Yes": 0.05}, "judged_idle"),
        ({"No": 0.1, "Yes": 0.9}, "judged_useful"),
        ("No", "no_probabilities"),
        ({"No": 0.05, "The": 0.9}, "no_probabilities"),
    ],
)
def test_a_chat_model_skips_only_on_real_probabilities(judged, judge, queue, tokens, reason):
    judge.chat_with(lambda prompt: tokens)
    check = judged({"file": queue}, backend="chat", base_url=judge.url, model="mock-chat")
    judge.key = None
    assert check().reason == reason
