"""How near a query is to each skill in meaning, by an embedding model. Needs `[local]`."""

import os
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import CompiledTokenizer, Tokenizer, Truncation

from .._cache import Cache
from .._examples import Examples
from .._models import Skill
from .document import BODY_CHARS, MOST_EXAMPLES, headings, split_description, spoken
from .download import ModelFiles
from .features import VIEWS, Features
from .index import Index, code_version, digest
from .model import load_model

MOST_TOKENS = 160
OPENING_CHARS = 700
SAMPLED_LINES = 8

Array = NDArray[np.float32]


class Encoder:
    """An ONNX model, centred on some ordinary prompts.

    Models differ in how alike they find any two texts, and centring evens that out.

    Args:
        files: the model's.
        anchors: the ordinary prompts.
        cache: where their vectors are kept, and an optimised copy of the model.
    """

    def __init__(self, files: ModelFiles, anchors: Sequence[str], cache: Cache) -> None:
        with ThreadPoolExecutor(1) as pool:  # Each is slow to load, and neither holds the GIL.
            tokenizer = pool.submit(_open_tokenizer, files)
            self._session = _open_session(files, cache.folder / "models")
        self._tokenizer = tokenizer.result()

        self.identity = digest(repr((files.identity(), anchors)))
        key = f"anchors {code_version()} {self.identity}"
        if (saved := cache.get(key)) is None:
            saved = np.array([self.uncentred(text) for text in anchors]).tobytes()
            cache.put(key, saved)
        vectors = np.frombuffer(saved, np.float32).reshape(len(anchors), -1)
        self._centre = vectors.mean(0)
        self.anchors = _unit(vectors - self._centre)

    def embed(self, texts: Iterable[str]) -> Array:
        """The mean direction of some texts."""
        return _unit(sum(_unit(self.uncentred(text) - self._centre) for text in texts))

    def uncentred(self, text: str) -> Array:
        """One text at a time: a quantized model's answer would depend on the rest of a batch."""
        whole_characters = text.encode(errors="ignore").decode()
        ids = np.array([self._tokenizer.encode(whole_characters).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        feed = {each.name: known[each.name] for each in self._session.get_inputs()}
        output = self._session.run(None, feed)[0].astype(np.float32)
        return _unit(output.reshape(-1, output.shape[-1]).mean(0))


@lru_cache(maxsize=1)
def load_encoder(files: ModelFiles, identity: str, cache: Path) -> Encoder:
    """The encoder for the shipped weights. It outlives a roster, until `identity` changes."""
    return Encoder(files, load_model("local").anchors, Cache(cache))


class EmbeddingIndex(Index):
    """Each skill's vectors: of its name, description, body and examples, and of all together."""

    def __init__(
        self, skills: Sequence[Skill], examples: Examples, cache: Cache, encoder: Encoder
    ) -> None:
        super().__init__(skills, examples, cache, f"embeddings {encoder.identity}")
        self._encoder = encoder

    def embed(self, text: str) -> "EmbeddedQuery":
        """A query, ready to be compared with this roster."""
        vector = self._encoder.embed([text])
        skills = np.frombuffer(self._summary, np.float16).reshape(-1, len(vector))
        return EmbeddedQuery(self, vector, skills, self._encoder.anchors)

    def _record(self, skill: Skill, examples: Sequence[str]) -> dict[str, bytes]:
        embed, name = self._encoder.embed, spoken(skill.name)
        description = embed([f"{name}: {split_description(skill.description)[0]}"])
        samples = _samples(skill.body()[:BODY_CHARS])
        body = _unit(sum(map(embed, samples))) if samples else description
        views = {"name": embed([name]), "description": description, "body": body}
        views["skill"] = _unit(description + body)
        views["examples"] = embed(examples[-MOST_EXAMPLES:]) if examples else body * 0
        views["all"] = _unit(views["skill"] + views["examples"])
        return {view: vector.astype(np.float16).tobytes() for view, vector in views.items()}

    def _sum_up(self, records: Iterable[Any]) -> tuple[Any, Sequence[Any]]:
        return b"".join(record["all"] for record in records), ()


class EmbeddedQuery(NamedTuple):
    """A query beside a roster's vectors. Its methods are those of `features.Embedded`."""

    roster: EmbeddingIndex
    vector: Array
    skills: NDArray[np.float16]
    anchors: Array

    def nearness(self) -> list[float]:
        return list(map(float, self.skills @ self.vector))

    def features(self, places: Sequence[int]) -> list[Features]:
        return [
            {f"embedded_{view}": self._cosine(record[view]) for view in VIEWS}
            for record in self.roster.records(places)
        ]

    def kind(self) -> list[float]:
        return list(map(float, self.anchors @ self.vector))

    def _cosine(self, saved: bytes) -> float:
        return float(np.frombuffer(saved, np.float16) @ self.vector)


def _open_tokenizer(files: ModelFiles) -> CompiledTokenizer:
    tokenizer = Tokenizer.from_file(str(files.tokenizer))
    tokenizer.padding, tokenizer.truncation = None, Truncation(MOST_TOKENS)
    return tokenizer.compile()


def _open_session(files: ModelFiles, folder: Path) -> onnxruntime.InferenceSession:
    """Optimising the network takes longer than all the rest, so a copy is kept in `folder`."""
    onnxruntime.disable_telemetry_events()
    copy = folder / f"optimised-{digest(files.identity() + onnxruntime.__version__)}.onnx"
    with suppress(Exception):  # There is none yet, or it is damaged.
        return _session(copy, optimise=False)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as scratch:
            session = _session(files.network, optimise=True, save_as=f"{scratch}/new.onnx")
            for old in folder.glob("optimised-*.onnx"):
                old.unlink()
            os.replace(f"{scratch}/new.onnx", copy)
            return session
    return _session(files.network, optimise=True)


def _session(network: Path, *, optimise: bool, save_as: str = "") -> onnxruntime.InferenceSession:
    levels, options = onnxruntime.GraphOptimizationLevel, onnxruntime.SessionOptions()
    level = levels.ORT_ENABLE_EXTENDED if optimise else levels.ORT_DISABLE_ALL
    options.graph_optimization_level, options.optimized_model_filepath = level, save_as
    # A pool of threads, or packed weights, take longer to make than one prompt to embed.
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.disable_prepacking", "1")
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])


def _samples(markdown: str) -> list[list[str]]:
    """A body's opening, its headings, and some lines from all through it."""
    prose = re.sub(r"(?ms)^```.*?(?:^```|\Z)", "", markdown).strip()
    lines = [line.strip("-*#>| ")[:200] for line in prose.splitlines() if len(line) > 30]
    spread = lines[:: max(1, len(lines) // SAMPLED_LINES)][:SAMPLED_LINES]
    samples = [[prose[:OPENING_CHARS]], [". ".join(headings(prose))[:OPENING_CHARS]], spread]
    return [texts for texts in samples if any(texts)]


def _unit(vectors: Any) -> Array:
    units: Array = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
    return units
