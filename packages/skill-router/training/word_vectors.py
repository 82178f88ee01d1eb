"""Fit a vector for each stem, so that a prompt's words add up to the kind of skill that it needs.

First the sums are fitted to MiniLM's vectors of whole sentences, which gives every word a meaning.
Then they are tuned on our topics: made-up skills, each with prompts and words that call for it.
"""

import json
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import adam
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from tokenizers import Tokenizer

from skill_router._ranker.document import spoken
from skill_router._ranker.lexicon import DIMENSIONS
from skill_router._ranker.tokens import stems

MODEL = "Xenova/all-MiniLM-L6-v2"
TOPIC_WEIGHT = 8  # of a topic's text, in sentences
TOPIC_SHARE = 0.75  # of the vector that such a text is fitted to; the rest is its own
PULL = 4  # of each word's vector towards MiniLM's for the word alone, in sentences
STEPS = 8
EVENNESS = 3  # The higher, the less is made of how prompts differ from descriptions.
EPOCHS, BATCH, RATE, SHARPNESS = 8, 1024, 0.002, 10
LEFT_OUT_OF_PROMPT, LEFT_OUT_OF_DESCRIPTION = 0.3, 0.15  # so that no one word is leant on


class Topic(NamedTuple):
    name: str
    description: str
    prompts: list[str]
    words: str
    in_other_languages: tuple[str, ...] = ()  # more prompts, which MiniLM can't read

    @property
    def summary(self):
        return f"{spoken(self.name)}: {self.description}"

    @property
    def cues(self):
        """Its words, a few at a time, as a prompt would have them."""
        words = self.words.split()
        count = len(words) // 3
        return [" ".join(words[start::count]) for start in range(count)]


def all_topics():
    paths = sorted((Path(__file__).parent / "topics").glob("*.jsonl"))
    lines = [line for path in paths for line in path.read_text(encoding="utf-8").splitlines()]
    return [Topic(**json.loads(line)) for line in lines]


def fit(spellings, sentences, topics):
    """A row for each stem in `spellings`. Its length is how much the word says."""
    bag = TfidfVectorizer(
        analyzer=stems,
        vocabulary=list(spellings),
        use_idf=False,
        sublinear_tf=True,
        dtype=np.float32,
    ).fit(sentences)
    summaries = [topic.summary for topic in topics]
    prompts, prompt_topics = _with_owners(topic.prompts for topic in topics)
    cues, cue_topics = _with_owners(topic.cues for topic in topics)
    foreign, foreign_topics = _with_owners(topic.in_other_languages for topic in topics)

    own, owners = embed(summaries + prompts), np.hstack([range(len(topics)), prompt_topics])
    centres = own[: len(topics)] * 3
    np.add.at(centres, owners, own)
    centres = normalize(centres)
    blended = TOPIC_SHARE * centres[owners] + (1 - TOPIC_SHARE) * own
    unread = centres[np.hstack([cue_topics, foreign_topics])]
    targets = np.vstack([embed(sentences), normalize(blended), unread])
    weights = np.where(np.arange(len(targets)) < len(sentences), 1, TOPIC_WEIGHT).astype("f")
    uses = bag.transform(sentences + summaries + prompts + cues + foreign)
    vectors = _regress(uses, targets, weights, embed(list(spellings.values())))

    asked, described = bag.transform(prompts), bag.transform(summaries)
    vectors = _evened(vectors, asked, described[prompt_topics])
    asked = sparse.vstack([asked, bag.transform(cues[::4] + foreign)])
    owners = np.hstack([prompt_topics, cue_topics[::4], foreign_topics])
    vectors = _contrast(vectors, asked, described, owners)
    return _fewer_dimensions(vectors, sparse.vstack([asked, described]))


def embed(texts):
    """MiniLM's unit vectors. Texts of one length go together, so that none needs padding."""
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.padding = None
    tokenizer = tokenizer.compile()
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model_quantized.onnx"))
    batches = defaultdict(dict)
    for place, text in enumerate(texts):
        ids = tokenizer.encode(text).ids
        batches[len(ids), place // 500][place] = ids
    vectors = {}
    for batch in batches.values():
        ids = np.array(list(batch.values()), np.int64)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        vectors.update(zip(batch, session.run(None, feed)[0].mean(1), strict=True))
    return normalize([vectors[place] for place in range(len(texts))]).astype("f")


def _with_owners(lists):
    """The texts of all lists, and the number of the list that each is from."""
    owned = [(text, number) for number, texts in enumerate(lists) for text in texts]
    return [text for text, _ in owned], np.array([number for _, number in owned])


def _regress(uses, targets, weights, alone):
    """Ridge regression by conjugate gradients, for all dimensions at once."""
    roots = sparse.diags(np.sqrt(weights))
    uses, targets = roots @ uses, roots @ normalize(targets - np.average(targets, 0, weights))
    vectors = normalize(alone - np.average(alone, 0, uses.sum(0).A1))
    residual = uses.T @ (targets - uses @ vectors)
    scale = 1 / (uses.power(2).sum(0).A1[:, None] + PULL)
    direction, last_error = 0, 1
    for _ in range(STEPS):
        error = (scale * residual**2).sum(0) + 1e-9
        direction = scale * residual + error / last_error * direction
        effect = uses.T @ (uses @ direction) + PULL * direction
        step = error / ((direction * effect).sum(0) + 1e-9)
        vectors, residual, last_error = vectors + step * direction, residual - step * effect, error
    return vectors


def _evened(vectors, asked, described):
    """Shrink the directions in which prompts stray most from their own descriptions."""
    strays = normalize(asked @ vectors) - normalize(described @ vectors)
    spreads, directions = np.linalg.eigh(strays.T @ strays)
    return vectors @ directions / np.sqrt(1 + spreads / spreads.mean() / EVENNESS)


def _contrast(vectors, asked, described, owners):
    """Bring each prompt nearer to its own topic's description than to the others."""
    draw, used = np.random.default_rng(0), np.union1d(asked.indices, described.indices)
    asked, described, tuned = asked[:, used], described[:, used], vectors[used]

    def thinned(uses, share):
        uses = uses.copy()
        uses.data *= draw.random(len(uses.data)) > share
        return uses

    def gradients(batch):
        """Of the cross-entropy of the right topic."""
        sides = (
            thinned(asked[batch], LEFT_OUT_OF_PROMPT),
            thinned(described, LEFT_OUT_OF_DESCRIPTION),
        )
        prompts, topics = (normalize(uses @ tuned) for uses in sides)
        error = normalize(np.exp(SHARPNESS * prompts @ topics.T), "l1")
        error[np.arange(len(batch)), owners[batch]] -= 1
        error *= SHARPNESS / len(batch)
        return [to_words(sides[0], error @ topics) + to_words(sides[1], error.T @ prompts)]

    def to_words(uses, gradient):
        """From the gradient of some texts' unit vectors, that of their words."""
        units, lengths = normalize(uses @ tuned, return_norm=True)
        along = (gradient * units).sum(1, keepdims=True)
        return uses.T @ ((gradient - along * units) / lengths[:, None])

    adam.descend([tuned], gradients, adam.batches_of(len(owners), BATCH, EPOCHS, draw), RATE)
    vectors[used] = tuned
    return vectors


def _fewer_dimensions(vectors, uses):
    """The main directions of the texts, turned so that all vary alike and so round alike."""
    texts = normalize(uses @ vectors)
    main = np.linalg.eigh(texts.T @ texts)[1][:, -DIMENSIONS:]
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(DIMENSIONS, DIMENSIONS)))[0]
    return vectors @ main @ turn
