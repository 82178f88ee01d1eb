"""Make the ranker's lexicon: how common each word is, what kind it is, and what it is near.

Usage: python make_lexicon.py

None of the benchmark's skills go into it.
"""

import json
import math
import re
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import onnxruntime
import sources
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from skill_router._ranker import lexicon
from skill_router._ranker.text import stems, stems_of

MODEL = "Xenova/all-MiniLM-L6-v2"
PUBLISHERS = ["clawdbot", "adclaw", "full-stack", "pm-skills"]
RELATED, LEAST_LIKENESS = 16, 0.38
NOT_PROSE = re.compile(r"```.*?```|`[^`\n]*`|\S*[/_@]\S*|\w+\.\w\S*", re.DOTALL)
# Written like ordinary words or acronyms, so that no rule below can tell.
PRODUCTS = set(
    stems("""aws dall ec2 ecr ecs eks ffmpeg g2 ga4 gcp git gpt jq k6 kms kubectl npm npx pgvector
    pnpm postgres psql pytest rds s3 sqs ssm twitter""")
)


class Tally:
    def __init__(self):
        self.forms = defaultdict(Counter)  # how each stem is spelled in running text
        self.senses = defaultdict(Counter)  # by part of speech, or "proper"
        self.in_english = Counter()
        self.in_skills = Counter()  # the share of skills that use it, each publisher alike
        self.publishers = Counter()  # how many write it as a word and not as a name

    def count(self, text):
        found = [(form, stems_of(form.lower())) for form in re.findall(r"[A-Za-z][^\W_]+", text)]
        found = [(form, stem[0]) for form, stem in found if stem and form.isascii()]
        for form, stem in found:
            self.forms[stem][form.lower()] += 1
        return found

    def read_wordnet(self):
        for part, lemmas, gloss in sources.wordnet():
            self.in_english.update(stem for _, stem in self.count(gloss))
            for form, stem in self.count(" ".join(filter(str.isalpha, lemmas))):
                self.senses[stem][part if form.islower() else "proper"] += 1

    def read_publisher(self, skills):
        plain = Counter()
        for skill in skills:
            text = f"{skill['description']}\n{skill['body']}"
            for stem in set(stems(text)):
                self.in_skills[stem] += 1 / len(skills) / len(PUBLISHERS)
            for form, stem in self.count(NOT_PROSE.sub(" ", text)):
                plain[stem] += 1 if form.islower() or form.isupper() else -0.5
        self.publishers.update(stem for stem, votes in plain.items() if votes > 0)

    def words(self, vocabulary):
        """The commonest spelling of each stem that is worth knowing."""
        for stem, forms in sorted(self.forms.items()):
            senses = self.senses[stem]
            is_common = forms.total() >= 4 or any(form in vocabulary for form in forms)
            is_english = senses.total() > senses["proper"] and is_common
            if (is_english or self.publishers[stem] >= 2) and stem not in PRODUCTS:
                yield stem, forms.most_common(1)[0][0]


def embed(words, tokenizer):
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    by_length = defaultdict(dict)
    for place, word in enumerate(words):
        ids = tokenizer.encode(word).ids
        by_length[len(ids)][place] = ids
    vectors = np.zeros((len(words), 384), np.float32)
    for group in by_length.values():
        ids = np.array(list(group.values()), np.int64)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        vectors[list(group)] = session.run(None, feed)[0].mean(1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors -= vectors.mean(0)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def main():
    tally = Tally()
    tally.read_wordnet()
    for publisher in PUBLISHERS:
        tally.read_publisher(sources.skills(publisher))
    path = hf_hub_download(MODEL, "tokenizer.json")
    vocabulary = json.loads(Path(path).read_bytes())["model"]["vocab"]  # commonest first
    tokenizer = Tokenizer.from_file(path)
    tokenizer.padding = None
    words = dict(tally.words(vocabulary))
    known = list(words)
    vectors = embed(list(words.values()), tokenizer.compile())

    lines = []
    for stem, vector in zip(known, vectors, strict=True):
        rank = min(vocabulary.get(form, 60_000) for form in tally.forms[stem])
        by_rank = 1 - math.log(max(rank - 1900, 100) / 100) / math.log(600)
        by_count = min(1, math.log1p(tally.in_english[stem]) / math.log(3000))
        senses = tally.senses[stem]
        shares = [senses[kind] / (senses.total() or 1) for kind in ("v", "n", "proper")]
        figures = [(by_rank + by_count) / 2, math.sqrt(tally.in_skills[stem]), *shares]
        likeness = vectors @ vector
        nearest = np.argsort(-likeness, kind="stable")[1 : RELATED + 1]
        related = [(known[n], likeness[n]) for n in nearest if likeness[n] > LEAST_LIKENESS]
        lines.append(
            f"{stem}\t{' '.join(f'{figure * 99:.0f}' for figure in figures)}"
            f"\t{' '.join(f'{other} {alike * 99:.0f}' for other, alike in related)}\n"
        )
    with open(lexicon.PATH, "w", encoding="ascii", newline="\n") as file:
        file.writelines(lines)
    print(f"{len(lines):,} stems")


if __name__ == "__main__":
    main()
