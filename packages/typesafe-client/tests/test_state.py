import base64
import json
import uuid
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from pathlib import Path

import numpy as np
import pydantic
import pytest

from typesafe_client import Bool, Box, BoxAnswer, Choice, Image, InputError
from typesafe_client._state import MAX_IMAGE_BYTES

JPEG = b"\xff\xd8\xff\xe0 and the rest"
DOG = {"dog": Box("the dog")}


@dataclass
class Order:
    placed: date
    lines: list


class Customer(pydantic.BaseModel, arbitrary_types_allowed=True):
    seen: datetime
    password: pydantic.SecretStr
    other: object = None


@pytest.mark.parametrize(
    ("state", "sent"),
    [
        (Order(date(2026, 1, 2), [Decimal("1.10")]), {"placed": "2026-01-02", "lines": ["1.10"]}),
        (
            [Customer(seen=datetime(2026, 1, 2, tzinfo=UTC), password="x", other=np.int8(3))],
            [{"seen": "2026-01-02T00:00:00Z", "password": "**********", "other": 3}],
        ),
        (date(2026, 1, 2), "2026-01-02"),
        (np.int64(3), "3"),
        ((np.float32(0.1), np.float64(2), np.bool_(True), np.str_("a")), [0.1, 2.0, True, "a"]),
        (np.arange(4).reshape(2, 2), [[0, 1], [2, 3]]),
        ([np.datetime64("2026-01-02T03", "ns")], ["2026-01-02T03:00:00.000000000"]),
        ({date(2026, 1, 2): 1, np.int64(2): 3}, {"2026-01-02": 1, "2": 3}),
        (
            [Enum("Kind", {"FIX": "fix"}).FIX, Path("a"), uuid.UUID(int=0)],
            ["fix", "a", str(uuid.UUID(int=0))],
        ),
    ],
)
def test_python_objects_are_sent_as_their_json(server, ask, state, sent):
    server.client(cache=True).judge(state, ask)
    assert json.dumps(server.requests[0].json["state"]) == json.dumps(sent)


@pytest.mark.parametrize("state", [[np.float32("nan")], [object()], Order, {(1, 2): 3}])
def test_an_object_that_stands_for_no_json_is_refused(server, ask, state):
    with pytest.raises(InputError, match="the state must be JSON"):
        server.client().judge(state, ask)


@pytest.mark.parametrize("backend", ["typesafe", "openai", "chat"])
def test_half_an_emoji_never_goes_on_the_wire(server, backend):
    text = "cut \ud83d, split \ud83d\ude00, bytes \udc80"
    server.client(backend, cache=True).judge({text: text}, {"q": Bool(text)})
    assert server.requests[0].body.decode().count("cut \ufffd, split 😀, bytes \ufffd") == 3


def test_images_go_as_assets_wherever_they_stand(server, png, tmp_path):
    (tmp_path / "a.png").write_bytes(png)
    photo, logo = Image(tmp_path / "a.png"), Image(JPEG)
    questions = {"q": Choice("Which?", {"ours": ["It looks like", logo], "other": None})}
    server.client().judge(Order(date.min, [photo, Image(png)]), questions)
    [request] = server.requests
    body = request.json
    assert body["state"]["lines"] == [photo.reference] * 2
    assert body["questions"]["q"]["criteria"]["ours"][1] == logo.reference
    assert {
        reference: (asset["format"], base64.b64decode(asset["data_base64"]))
        for reference, asset in body["assets"].items()
    } == {photo.reference: ("png", png), logo.reference: ("jpeg", JPEG)}
    assert request.headers["typesafe-danger-zone-images"] == "true"


@pytest.mark.parametrize("backend", ["openai", "chat"])
def test_the_other_formats_get_an_image_as_a_data_url_and_no_box(server, ask, png, backend):
    server.client(backend).judge({"photo": Image(png)}, ask)
    assert Image(png).to_url().encode() in server.requests[0].body
    with pytest.raises(InputError, match="can't answer a box"):
        server.client(backend).judge(Image(png), DOG)


def test_a_box_is_answered_and_cached_by_the_images_content(server, png):
    edges = {"top": 0.2, "bottom": 0.66, "left": 0.19, "right": 0.68}
    server.answer(dog=edges)
    client = server.client(cache=True)
    images = [Image(png), Image.from_base64(Image(png).to_url()), Image(JPEG)]
    judgments = [client.judge(image, DOG) for image in images]
    assert [judgment.cached for judgment in judgments] == [False, True, False]
    assert judgments[1].boxes == {"dog": BoxAnswer(**edges)}
    assert judgments[1].to_json()["answers"]["dog"]["box"] == edges


def test_a_box_needs_an_image(server):
    with pytest.raises(InputError, match="'dog': a box needs an Image"):
        server.client().judge("a dog", DOG)


@pytest.mark.parametrize(
    ("source", "cause"),
    [("missing.png", "can't read the image 'missing.png'"), (b"GIF89a", "neither PNG nor JPEG")],
)
def test_an_unusable_image_names_its_cause(source, cause):
    with pytest.raises(InputError, match=cause):
        Image(source)


def test_images_past_the_limit_are_refused_alone_or_together(server, ask):
    half = bytes(MAX_IMAGE_BYTES // 2)
    with pytest.raises(InputError, match="larger than the limit"):
        Image(JPEG + half * 2)
    with pytest.raises(InputError, match="together"):
        server.client().judge([Image(JPEG + half), Image(JPEG + b"x" + half)], ask)


def test_an_image_is_never_lost_in_a_string(png):
    with pytest.raises(TypeError, match="use a list"):
        _ = f"Is {Image(png)} a dog?"
