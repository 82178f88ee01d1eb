import json
from pathlib import Path

import pytest

from typesafe_client import __version__
from typesafe_client._cli import main

QUESTIONS = Path(__file__).parents[1] / "examples/questions.json"


@pytest.mark.parametrize("command", [[], *([name] for name in main.list_commands(None))])
def test_every_command_has_an_example_and_a_version(typesafe, command):
    assert "Example:" in typesafe(*command, "--help").stdout
    assert typesafe(*command, "--version").stdout == f"typesafe {__version__}\n"


def test_judge_prints_json(typesafe, served):
    served.answer(refund=0.82)
    result = json.loads(typesafe("judge", "state", "--questions", QUESTIONS, "--json").stdout)
    assert list(result) == ["model", "answers", "usage"]
    assert result["answers"]["refund"] == {"type": "bool", "bool": 0.82}


@pytest.mark.parametrize(
    ("flags", "state"), [(["-"], '{"a": "é"}'), (["--json-state"], {"a": "é"})]
)
def test_the_state_can_come_from_standard_input(typesafe, served, flags, state):
    typesafe("judge", *flags, "-q", QUESTIONS, input='\ufeff{"a": "é"}'.encode())
    assert served.requests[0].json["state"] == state


@pytest.mark.parametrize(
    ("args", "stdin", "cause"),
    [
        (["x", "-q", "nope.json"], b"", "nope.json"),
        (["-q", QUESTIONS], b"\xff\xfe", "save it as UTF-8"),
        (["-q", QUESTIONS], b"", "non-empty"),
        (["{", "--json-state", "-q", QUESTIONS], b"", "not valid JSON"),
        (["x", "-q", QUESTIONS], b"", " login --backend typesafe`"),
    ],
)
def test_a_mistake_gets_one_line_on_stderr(typesafe, args, stdin, cause):
    result = typesafe("judge", *args, input=stdin)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr


def test_models_are_listed(typesafe, served):
    assert typesafe("models").stdout.split() == ["jev-latest", "Mock"]
    assert json.loads(typesafe("models", "--json").stdout)["models"][0]["name"] == "jev-latest"
