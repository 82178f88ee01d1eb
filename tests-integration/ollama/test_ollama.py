"""The chat backend against a real Ollama. The model is tiny: this proves the wire, not judgment."""

import json
import subprocess

import pytest

from typesafe_client import Bool, Choice, Client, Score, StatusError

URL = "http://127.0.0.1:11434"  # The sandbox has a network of its own.
STATE = "I was charged twice. Please refund one of the charges."


@pytest.fixture
def client(ollama):
    return Client(backend="chat", base_url=URL, model="tiny", timeout=120)


def test_every_type_gets_probabilities_from_the_tokens(client):
    result = client.judge(
        STATE,
        {
            "refund": Bool("Does the customer ask for money back?"),
            "team": Choice(
                "Which team?", {"billing": "charges", "technical": "bugs", "other": None}
            ),
            "urgency": Score("How urgent?", ["low", "medium", "high"]),
        },
    )
    # An answer read from the text alone would be all or nothing.
    assert 0.001 < result["refund"].probability < 0.999
    for name in ("team", "urgency"):
        assert sum(result[name].probabilities.values()) == pytest.approx(1)
        assert max(result[name].probabilities.values()) < 0.999
    assert result.usage.input_tokens > 100


def test_there_can_be_more_options_than_top_tokens(client):
    options = [f"queue {n}" for n in range(45)]
    probabilities = client.judge(STATE, {"q": Choice("Which queue?", options)})["q"].probabilities
    assert list(probabilities) == options
    assert sum(probabilities.values()) == pytest.approx(1)


def test_models_are_listed_and_an_unknown_one_is_refused_in_ollamas_words(client):
    assert [model.name for model in client.models()] == ["tiny:latest"]
    with pytest.raises(StatusError, match="not found"):
        client.judge(STATE, {"q": Bool("Is it?")}, model="absent")


def test_the_command_reaches_it(client):
    questions = json.dumps({"q": {"type": "bool", "instructions": "Is this about money?"}})
    flags = ["--backend", "chat", "--base-url", URL, "--model", "tiny", "--json"]
    printed = subprocess.check_output(["typesafe", "judge", STATE, "-q", questions, *flags])
    assert 0 < json.loads(printed)["answers"]["q"]["bool"] < 1
