"""Find the skills that are described so alike that a model or the router must guess."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from heapq import nlargest

from .._models import Skill
from .._ranker.document import split_description
from .._ranker.tokens import stems

NEAR = 0.45  # the least cosine of two descriptions

# To compare every pair would take minutes at 10,000 skills. So a skill is compared with the few
# that share most of its weightiest stems.
_KEY_STEMS = 12
_HOLDERS = 50  # of one stem
_COMPARED = 5


def near_twins(skills: Sequence[Skill]) -> list[tuple[float, str, str]]:
    """The TF-IDF cosine and the two names of each close pair of `skills`, the closest first."""
    # "Do not use for slides" tells two skills apart, though it names the other's subject.
    purposes = (split_description(skill.description)[0] for skill in skills)
    vectors = _vectors([set(stems(purpose)) for purpose in purposes])
    holders: dict[str, list[int]] = defaultdict(list)
    pairs = []
    for place, vector in enumerate(vectors):
        shared: Counter[int] = Counter()
        for stem in nlargest(_KEY_STEMS, sorted(vector), key=vector.__getitem__):
            shared.update(holders[stem][-_HOLDERS:])
        for other, _ in shared.most_common(_COMPARED):
            cosine = sum(weight * vectors[other].get(stem, 0) for stem, weight in vector.items())
            if cosine >= NEAR:
                pairs.append((cosine, skills[other].name, skills[place].name))
        for stem in vector:
            holders[stem].append(place)
    return sorted(pairs, key=lambda pair: (-round(pair[0], 6), pair[1:]))


def _vectors(documents: Sequence[set[str]]) -> list[dict[str, float]]:
    """Unit vectors, less the stems that no other document has, which add to no cosine."""
    holders = Counter(stem for document in documents for stem in document)
    # As if among 20 more skills, or in a roster of two a shared word would count for nothing.
    weight = {stem: math.log((len(documents) + 20) / count) for stem, count in holders.items()}
    lengths = (math.hypot(*(weight[stem] for stem in document)) for document in documents)
    return [
        {stem: weight[stem] / length for stem in document if holders[stem] > 1}
        for document, length in zip(documents, lengths, strict=True)
    ]
