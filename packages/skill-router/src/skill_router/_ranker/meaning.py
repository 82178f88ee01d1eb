"""How near a prompt is to each skill in meaning, by an embedding model. Needs `[local]`."""

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from .._discovery.store import Store
from .._models import Skill
from .evidence import Likeness
from .model import Model
from .net import FOLDER
from .profile import HEADING
from .shelf import Shelf

MOST_TOKENS = 160
OPENING_CHARS = 700
SAMPLED_LINES = 12

Vectors = NDArray[np.float32]

_CODE = re.compile(r"^```.*?(?:^```|\Z)", re.DOTALL | re.MULTILINE)


class Encoder:
    """An ONNX model, centred on `anchors`: some ordinary messages, such as thanks or a question.

    Models differ in how alike they find any two texts, and centring evens that out. A prompt's
    nearness to each anchor also tells the net what kind of message it is.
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
        anchors = self._anchors(Store(cache / "anchors"))
        self._centre = anchors.mean(0)
        self.anchors = _unit(anchors - self._centre)

    def embed(self, texts: Sequence[str]) -> Vectors:
        return _unit(np.array([self.uncentred(text) for text in texts]) - self._centre)

    def uncentred(self, text: str) -> Vectors:
        """One text at a time: a quantized model's answer would depend on the rest of a batch."""
        whole_characters = text.encode(errors="ignore").decode()
        ids = np.array([self._tokenizer.encode(whole_characters).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        feed = {each.name: known[each.name] for each in self._session.get_inputs()}
        output = self._session.run(None, feed)[0].astype(np.float32)
        return _unit(output.reshape(-1, output.shape[-1]).mean(0))

    def views(self, skill: Skill) -> bytes:
        """A skill's vectors: of its description, opening, headings and prose, after their mean."""
        title = f"{re.sub('[-_:]', ' ', skill.name)}: {skill.description}"
        prose = _CODE.sub("", skill.body()) or title
        lines = [line.strip("-*#>| ") for line in prose.splitlines() if len(line) > 30] or [title]
        sample = lines[:: max(1, len(lines) // SAMPLED_LINES)][:SAMPLED_LINES]
        headings = ". ".join(HEADING.findall(prose)) or title
        texts = [title, f"{title} {', '.join(skill.tags)}", prose[:OPENING_CHARS], headings]
        views = np.vstack([self.embed(texts), _unit(self.embed(sample).mean(0))])
        return np.vstack([_unit(views.mean(0)), views]).astype(np.float16).tobytes()

    def _anchors(self, store: Store) -> Vectors:
        if (saved := store.load(self.identity)) is None:
            texts = Path(FOLDER, "anchors.txt").read_text(encoding="ascii").splitlines()
            saved = [self.uncentred(text).tobytes() for text in texts]
            store.save(self.identity, saved)
        return np.array([np.frombuffer(anchor, np.float32) for anchor in saved])


@lru_cache(maxsize=1)
def load_encoder(model: Model, identity: str, cache: Path) -> Encoder:
    """Kept across rosters, until the model's `identity` changes."""
    return Encoder(model, identity, cache)


class Meaning:
    """A roster's vectors."""

    def __init__(self, encoder: Encoder, folder: Path, skills: Sequence[Skill]) -> None:
        self._encoder = encoder
        self._width = encoder.anchors.shape[1]
        self.shelf = Shelf(folder, skills, encoder.views, self._means, encoder.identity)

    def embed(self, text: str) -> Vectors:
        prompt: Vectors = self._encoder.embed([text])[0]
        return prompt

    def nearness(self, prompt: Vectors) -> list[float]:
        """To each skill, from -1 to 1."""
        near = np.zeros(len(self.shelf.skills) + 1, np.float32)  # The last is for the absent.
        for segment, places in self.shelf.shares:
            near[places] = self._vectors(segment.part(0)) @ prompt
        by_skill: list[float] = near[:-1].tolist()
        return by_skill

    def likenesses(self, prompt: Vectors, forms: list[str], places: list[int]) -> list[Likeness]:
        """How near the prompt, and each of its words, is to each view of these skills."""
        views = [self._vectors(self.shelf.record(place)) for place in places]
        near, words = [each @ prompt for each in views], self._encoder.embed(forms)
        found = []
        for turn, own in enumerate(near):
            rival = np.max([own * 0, *near[:turn], *near[turn + 1 :]], 0)
            overall = np.concatenate([3 * own, 3 * (own - rival), self._encoder.anchors @ prompt])
            by_term = 2 * words @ np.vstack([prompt, views[turn]]).T
            found.append(Likeness(overall.tolist(), by_term.tolist()))
        return found

    def _means(self, records: list[bytes]) -> list[bytes]:
        return [b"".join(record[: 2 * self._width] for record in records)]

    def _vectors(self, data: bytes) -> Vectors:
        return np.frombuffer(data, np.float16).reshape(-1, self._width).astype(np.float32)


def _unit(vectors: Vectors) -> Vectors:
    units: Vectors = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
    return units
