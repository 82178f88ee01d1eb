"""Make the ranker's lexicon: how common each word is, what kind it is, and what it means.

A word's vector is fitted so that a sentence's words add up to MiniLM's vector for the sentence.
The sentences come from WordNet and from four publishers' skills, none of them a benchmark's.
"""

import json
import math
import random
import re
from base64 import b64encode
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import onnxruntime
import sources
from huggingface_hub import hf_hub_download
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from tokenizers import Tokenizer

from skill_router._ranker import lexicon
from skill_router._ranker.tokens import stems, stems_of, words

MODEL = "Xenova/all-MiniLM-L6-v2"
PUBLISHERS = ["clawdbot", "adclaw", "full-stack", "pm-skills"]
GLOSSES, LINES_A_PUBLISHER = 25_000, 15_000
LEAST_USES = 5  # A use in a skill counts three times, and a place in MiniLM's vocabulary twice.
PULL = 1.5  # of each word's vector towards MiniLM's for the word alone, in sentences
STEPS = 8
MOST_SALIENT = 1.4  # the length of vector that counts as a salience of 1


class Corpus:
    """Sentences, and counts of the words in them."""

    def __init__(self):
        self.sentences = []
        self.forms = defaultdict(Counter)  # how each stem is spelled
        self.senses = defaultdict(Counter)  # by part of speech
        self.in_english = Counter()
        self.in_skills = Counter()  # the share of skills that use it, each publisher alike

    def count(self, text, worth):
        for word in words(text):
            for stem in stems_of(word):
                self.forms[stem][word] += worth

    def keep(self, sentences, most):
        sentences = sorted(set(sentences))
        self.sentences += random.Random(0).sample(sentences, min(most, len(sentences)))

    def read_wordnet(self):
        senses = list(sources.wordnet())
        for part, lemmas, gloss in senses:
            self.count(" ".join([gloss, *lemmas]), 1)
            self.in_english.update(stems(gloss))
            for stem in stems(" ".join(filter(str.isalpha, lemmas))):
                self.senses[stem][part] += 1
        self.keep([gloss.split(";")[0] for _, _, gloss in senses], GLOSSES)

    def read_publisher(self, skills):
        lines = set()
        for skill in skills:
            text = f"{skill['description']}\n{skill['body']}"
            for stem in set(stems(text)):
                self.in_skills[stem] += 1 / len(skills) / len(PUBLISHERS)
            prose = re.sub(r"(?s)```.*?```|[#*|>`_]", " ", text)
            lines |= {" ".join(line.split()).strip("- ") for line in re.split(r"\n|\. ", prose)}
        lines = [line for line in sorted(lines) if line.isascii() and 2 <= len(stems(line)) <= 20]
        self.count(" ".join(lines), 3)
        self.keep(lines, LINES_A_PUBLISHER)

    def spellings(self):
        """The commonest spelling of each stem that is worth knowing."""
        return {
            stem: forms.most_common(1)[0][0]
            for stem, forms in sorted(self.forms.items())
            if forms.total() >= LEAST_USES and stem.isascii() and stem[0].isalpha()
        }


def embed(texts):
    """MiniLM's unit vectors. Texts of one length go together, so that none needs padding."""
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.padding = None
    tokenizer = tokenizer.compile()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    network = hf_hub_download(MODEL, "onnx/model_quantized.onnx")
    session = onnxruntime.InferenceSession(network, options)
    batches = defaultdict(dict)
    for place, text in enumerate(texts):
        ids = tokenizer.encode(text).ids
        batches[len(ids), place // 500][place] = ids
    vectors = np.zeros((len(texts), lexicon.DIMENSIONS), np.float32)
    for batch in batches.values():
        ids = np.array(list(batch.values()), np.int64)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        vectors[list(batch)] = session.run(None, feed)[0].mean(1)
    return normalize(vectors)


def word_vectors(spellings, sentences):
    """Ridge regression by conjugate gradients, for all dimensions at once."""
    bag = TfidfVectorizer(analyzer=stems, vocabulary=list(spellings), use_idf=False)
    uses = bag.fit_transform(sentences).astype(np.float32)
    alone, whole = embed(list(spellings.values())), embed(sentences)
    vectors = normalize(alone - np.average(alone, 0, uses.sum(0).A1))
    residual = uses.T @ (normalize(whole - whole.mean(0)) - uses @ vectors)
    scale = 1 / (uses.power(2).sum(0).A1[:, None] + PULL)
    direction, last_error = 0, 1
    for _ in range(STEPS):
        error = (scale * residual**2).sum(0) + 1e-9
        direction = scale * residual + error / last_error * direction
        effect = uses.T @ (uses @ direction) + PULL * direction
        step = error / ((direction * effect).sum(0) + 1e-9)
        vectors, residual, last_error = vectors + step * direction, residual - step * effect, error
    return vectors


def main():
    corpus = Corpus()
    corpus.read_wordnet()
    for publisher in PUBLISHERS:
        corpus.read_publisher(sources.skills(publisher))
    tokens = json.loads(Path(hf_hub_download(MODEL, "tokenizer.json")).read_bytes())
    corpus.count(" ".join(filter(str.isalpha, tokens["model"]["vocab"])), 2)
    spellings = corpus.spellings()
    vectors = word_vectors(spellings, corpus.sentences)

    with open(lexicon.PATH, "w", encoding="ascii", newline="\n") as file:
        for stem, vector in zip(spellings, vectors, strict=True):
            senses = corpus.senses[stem]
            figures = [
                np.linalg.norm(vector) / MOST_SALIENT,
                math.log1p(corpus.in_english[stem]) / math.log(3000),
                math.sqrt(corpus.in_skills[stem]),
                senses["v"] / (senses.total() or 1),
            ]
            cells = [f"{min(figure, 1) * 99:.0f}" for figure in figures]
            print(stem, *cells, b64encode(np.packbits(vector > 0)).decode(), sep="\t", file=file)
    print(f"The lexicon has {len(spellings):,} stems.")


if __name__ == "__main__":
    main()
