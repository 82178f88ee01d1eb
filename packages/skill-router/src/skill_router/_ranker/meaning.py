"""How near a prompt is to each skill in meaning, by an embedding model. Needs `[local]`."""

import json
import os
import re
import zlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from .._roster.store import Store
from .._skill import Skill
from .model import Model
from .net import FOLDER
from .shelf import Shelf

MOST_TOKENS = 160
OPENING_CHARS = 700
SAMPLED_LINES = 12

Vectors = NDArray[np.float32]

_CODE = re.compile(r"^```.*?(?:^```|\Z)", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"^#{1,3} +(.+)", re.MULTILINE)


class Encoder:
    """Models differ in how alike they find any two texts, so each is centred on its `kinds`.

    Those are the mean vectors of some ordinary kinds of message, such as thanks or a question.
    """

    def __init__(self, model: Model, identity: str, cache: Path) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # A pool takes longer to start than one prompt to embed.
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(
            model.network, options, providers=["CPUExecutionProvider"]
        )
        tokenizer = Tokenizer.from_file(str(model.tokenizer))
        tokenizer.padding, tokenizer.truncation = None, Truncation(MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        self.identity = f"{zlib.crc32(identity.encode()):08x}"
        kinds = self._kinds(Store(cache / "kinds"))
        self._centre = kinds.mean(0)
        self.kinds = _unit(kinds - self._centre)

    def embed(self, texts: Sequence[str]) -> Vectors:
        return _unit(self._raw(texts) - self._centre)

    def views(self, skill: Skill) -> bytes:
        """A skill's vectors: of its description, opening, headings and prose, after their mean."""
        title = f"{re.sub('[-_:]', ' ', skill.name)}: {skill.description}"
        prose = _CODE.sub("", skill.body()) or title
        lines = [line.strip("-*#>| ") for line in prose.splitlines() if len(line) > 30] or [title]
        sample = lines[:: max(1, len(lines) // SAMPLED_LINES)][:SAMPLED_LINES]
        headings = ". ".join(_HEADING.findall(prose)) or title
        texts = [title, f"{title} {', '.join(skill.tags)}", prose[:OPENING_CHARS], headings]
        views = np.vstack([self.embed(texts), _unit(self.embed(sample).mean(0))])
        return np.vstack([_unit(views.mean(0)), views]).astype(np.float16).tobytes()

    def _kinds(self, store: Store) -> Vectors:
        if (saved := store.load(self.identity)) is None:
            with open(os.path.join(FOLDER, "kinds.json"), "rb") as file:
                saved = [self._raw(texts).mean(0).tobytes() for texts in json.load(file).values()]
            store.save(self.identity, saved)
        return np.array([np.frombuffer(kind, np.float32) for kind in saved])

    def _raw(self, texts: Sequence[str]) -> Vectors:
        """One at a time: a quantized model's answer would depend on the rest of a batch."""
        vectors = []
        for text in texts:
            ids = np.array([self._tokenizer.encode(text.encode(errors="ignore").decode()).ids])
            known = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            feed = {each.name: known[each.name] for each in self._session.get_inputs()}
            output = self._session.run(None, feed)[0]
            vectors.append(output.reshape(-1, output.shape[-1]).mean(0))
        return _unit(np.array(vectors, np.float32))


@lru_cache(maxsize=1)
def load_encoder(model: Model, identity: str, cache: Path) -> Encoder:
    """Kept across rosters, until the model's `identity` changes."""
    return Encoder(model, identity, cache)


class Meaning:
    def __init__(self, encoder: Encoder, folder: Path, skills: Sequence[Skill]) -> None:
        self._encoder = encoder
        self._width = encoder.kinds.shape[1]
        self.shelf = Shelf(folder, skills, encoder.views, self._means, encoder.identity)

    def search(self, text: str) -> "Nearness":
        (prompt,) = self._encoder.embed([text])
        # One more than there are skills, as a place for the absent.
        near = np.zeros(len(self.shelf.skills) + 1, np.float32)
        for segment, places in self.shelf.shares:
            near[places] = _vectors(segment.part(0), self._width) @ prompt
        return Nearness(self.shelf, prompt, near[:-1].tolist(), self._encoder.kinds @ prompt)

    def _means(self, records: list[Any]) -> list[bytes]:
        return [b"".join(record[: 2 * self._width] for record in records)]


class Nearness:
    """Of one prompt."""

    def __init__(self, shelf: Shelf, prompt: Vectors, near: list[float], kinds: Vectors) -> None:
        self._shelf, self._prompt, self._kinds = shelf, prompt, kinds
        self.by_skill = near

    def figures(self, places: list[int]) -> list[list[float]]:
        """For each of these skills: how near each view is, and its lead over the others'."""
        width = len(self._prompt)
        near = [_vectors(self._shelf.record(place), width) @ self._prompt for place in places]
        rivals = [np.max([own * 0, *near[:n], *near[n + 1 :]], 0) for n, own in enumerate(near)]
        return [
            (3 * np.concatenate([own, own - rival, self._kinds])).tolist()
            for own, rival in zip(near, rivals, strict=True)
        ]


def _vectors(data: bytes, width: int) -> Vectors:
    return np.frombuffer(data, np.float16).reshape(-1, width).astype(np.float32)


def _unit(vectors: Vectors) -> Vectors:
    units: Vectors = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
    return units
