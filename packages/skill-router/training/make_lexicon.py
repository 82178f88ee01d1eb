"""Make the ranker's lexicon: how common each word is, what kind it is, and what it means.

The text comes from WordNet, from our topics, and from six publishers' skills. None of it is a
benchmark's, or a row that the weights are fitted on.
"""

import json
import math
import random
import re
from base64 import b64encode
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import sources
import word_vectors
from huggingface_hub import hf_hub_download

from skill_router._ranker import lexicon
from skill_router._ranker.tokens import stems, stems_of, words

PUBLISHERS = ["clawdbot", "adclaw", "full-stack", "pm-skills", "ecc", "agentic-qe"]
GLOSSES, LINES_A_PUBLISHER = 25_000, 8_000
LEAST_USES = 5  # A use in a skill counts three times, and a place in MiniLM's vocabulary twice.
MOST_SALIENT = 0.8  # the length of vector that counts as a salience of 1
LEVEL = 0.335  # in standard deviations: the step that rounds a normal variable best, with 16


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


def packed(vector):
    """Its direction, as a number below LEVELS for each dimension, two to a byte."""
    spread = np.linalg.norm(vector) / math.sqrt(len(vector))
    levels = np.floor(vector / spread / LEVEL + lexicon.LEVELS / 2).clip(0, lexicon.LEVELS - 1)
    return b64encode(bytes.fromhex("".join(f"{int(level):x}" for level in levels))).decode()


def main():
    corpus, topics = Corpus(), word_vectors.all_topics()
    corpus.read_wordnet()
    for publisher in PUBLISHERS:
        corpus.read_publisher(sources.skills(publisher))
    for topic in topics:
        texts = [topic.summary, topic.words, *topic.prompts, *topic.in_other_languages]
        corpus.count(" ".join(texts), LEAST_USES)
    tokens = json.loads(Path(hf_hub_download(word_vectors.MODEL, "tokenizer.json")).read_bytes())
    corpus.count(" ".join(filter(str.isalpha, tokens["model"]["vocab"])), 2)
    spellings = corpus.spellings()
    vectors = word_vectors.fit(spellings, corpus.sentences, topics)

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
            print(stem, *cells, packed(vector), sep="\t", file=file)
    print(f"The lexicon has {len(spellings):,} stems.")


if __name__ == "__main__":
    main()
