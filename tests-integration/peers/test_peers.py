"""The mock and the client, held to references that we did not write."""

import base64
import email
import json
import socket
import subprocess
import time

import PIL.Image
import pytest
import typesafe_sdk as sdk
from jevcompat.spec import REQUIREMENTS
from typesafe_sdk._schemas.models import SystemOneRequest

from typesafe_client import (
    AuthenticationError,
    Bool,
    Box,
    Choice,
    Client,
    Image,
    Score,
    TransportError,
)
from typesafe_client.testing import Fault, MockServer


@pytest.mark.parametrize("key", [None, "peer-key"])
def test_the_mock_passes_every_must_of_jevcompat(tmp_path, key):
    with MockServer(key=key) as server:
        flags = ["--json", tmp_path / "report.json", *(["--key", key] if key else [])]
        subprocess.run(["jevcompat", "test", server.url, *flags], check=True)
    report = json.loads((tmp_path / "report.json").read_text())
    passed = {row["id"] for row in report["results"] if row["status"] == "pass"}
    musts = {name for name, rule in REQUIREMENTS.items() if rule.level == "MUST"}
    # One of the two applies with a key, and the other without.
    assert musts - passed == {"auth.ignored-when-off" if key else "auth.bearer"}


def test_the_official_sdk_reads_the_mock():
    questions = {
        "risky": sdk.Noul(instructions="Risky?"),
        "kind": sdk.Choice(instructions="Kind?", criteria={"fix": None, "other": "else"}),
        "size": sdk.Score(instructions="Size?", criteria=["small", "large"]),
    }
    with MockServer() as server:
        server.answer(risky=0.82, kind="other", size=1)
        client = sdk.TypeSafeClient(api_key=server.key, base_url=server.url)
        answers = client.system_one("state", questions).answers
        assert (answers["risky"].noul, answers["kind"].choice, answers["size"].score) == (
            0.82,
            "other",
            0.9,
        )
        assert client.models.list().models[0].name == "jev-latest"
        server.fail("401")
        with pytest.raises(sdk.TypeSafeAuthenticationError, match="scripted fault"):
            client.system_one("state", questions)


def test_an_image_a_box_and_extras_make_the_same_request_and_answer_as_the_sdks():
    photo = Image.from_pil(PIL.Image.new("RGB", (8, 8)))
    extras = {"extra_headers": {"X-Team": "ours"}, "extra_body": {"user": "me"}, "timeout": 5}
    edges = {"top": 0.2, "bottom": 0.66, "left": 0.19, "right": 0.68}
    with MockServer() as server:
        server.answer(dog=edges)
        their_photo = sdk.Image(photo.data)
        theirs = sdk.TypeSafeClient(api_key=server.key, base_url=server.url).system_one(
            {"photo": their_photo},
            {"dog": sdk.Box(instructions="The dog")},
            assets={photo.reference: their_photo},
            **extras,
        )
        ours = server.client().judge({"photo": photo}, {"dog": Box("The dog")}, **extras)
    assert theirs.boxes["dog"].box.model_dump() == ours["dog"].to_json()["box"] == edges
    assert theirs.raw_http_response.json() == ours.raw.json()

    their_request, our_request = server.requests
    assert their_request.headers["x-team"] == our_request.headers["x-team"]
    assert their_request.json | {"assets": None} == our_request.json | {"assets": None}
    # The SDK uploads an image as a part of a form. We use the other way that its schema allows.
    head = f"Content-Type: {their_request.headers['content-type']}\n\n".encode()
    uploaded = email.message_from_bytes(head + their_request.body).get_payload(1)
    asset = SystemOneRequest.model_validate(our_request.json).assets[photo.reference]
    assert base64.b64decode(asset.data_base64) == uploaded.get_payload(decode=True)
    assert (asset.type, asset.format.value) == ("image", "png")


def test_a_calls_own_timeout_ends_it_as_the_sdks_does():
    with MockServer() as server:
        server.fail(Fault(delay=60), times=None)
        theirs = sdk.TypeSafeClient(api_key=server.key, base_url=server.url, timeout=60)
        with pytest.raises(sdk.TypeSafeAPITimeoutError):
            theirs.system_one("state", {"q": sdk.Noul(instructions="Is it?")}, timeout=0.2)
        with pytest.raises(TransportError, match=r"no reply within 0\.2 s"):
            server.client(timeout=60).judge("state", {"q": Bool("Is it?")}, timeout=0.2)
        assert len(server.requests) == 3 + 3


@pytest.fixture
def jevcompat_mock():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen(
        ["jevcompat", "mock", "--port", str(port), "--key", "peer-key"]
    ) as process:
        for _ in range(300):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
        process.kill()


def test_our_client_reads_jevcompats_mock(jevcompat_mock):
    options = [f"queue {n}" for n in range(255)]
    questions = {
        "risky": Bool("Risky?", true="breaks callers"),
        "queue": Choice("Which queue?", options),
        "size": Score("Size?", ["small", "medium", "large"]),
    }
    client = Client(base_url=jevcompat_mock, api_key="peer-key")
    result = client.judge({"title": "Rename parse_config"}, questions)
    assert list(result["queue"].probabilities) == options
    mean = sum(level * p for level, p in result["size"].probabilities.items())
    assert result["size"].score == pytest.approx(mean, abs=0.05)
    assert result.usage.input_tokens > 0
    assert "jev-latest" in [model.name for model in client.models()]
    with pytest.raises(AuthenticationError):
        Client(base_url=jevcompat_mock, api_key="wrong").judge("state", questions)
