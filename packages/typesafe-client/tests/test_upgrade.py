"""What version 0.1.0 stored still opens. That release wrote these files, against the mock."""

import json
import shutil
from pathlib import Path

import pytest

from typesafe_client import Client

URL = "http://127.0.0.1:48787"


@pytest.fixture(autouse=True)
def stored(home):
    shutil.copytree(Path(__file__).parent / "data/client-0.1.0", home)


def test_its_keys_and_settings_open():
    endpoint = Client(backend="vercel", base_url=URL).endpoint
    assert endpoint.key.reveal() == "not-a-real-key"
    assert (endpoint.model, endpoint.price) == ("typesafe-ai/jev-1.14.0", 0.05)


def test_its_cache_answers(questions):
    state = {"title": "Rename é", "lines": [1, 2.5, None]}
    result = Client(backend="vercel", base_url=URL).judge(state, questions)
    assert result.cached
    assert (result["risky"].probability, result["kind"].choice, result["size"].score) == (
        0.82,
        "refactor",
        1.4,
    )


def test_its_ledger_is_totalled(typesafe):
    [row] = json.loads(typesafe("usage", "--json").stdout)["rows"]
    assert (row["caller"], row["model"], row["calls"]) == ("judge", "typesafe-ai/jev-1.14.0", 1)
    assert row["cost"] == pytest.approx(row["input_tokens"] * 0.042 / 1e6)
