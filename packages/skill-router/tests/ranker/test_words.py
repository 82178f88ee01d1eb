import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skill_router._ranker import lexicon
from skill_router._ranker.lanes import ONE, Layer
from skill_router._ranker.net import load_net
from skill_router._ranker.prompt import FIRST_STEMS, LAST_STEMS, read_prompt
from skill_router._ranker.text import stems


@pytest.mark.parametrize(
    "forms",
    [
        "create creates created creating creation",
        "query queries queried",
        "summarise summarize summarized summarization",
        "plan plans planned planning",
        "résumé RÉSUMÉ resume re\u0301sume\u0301",
        "договор договоры договоров ДОГОВОРА",
        "pdf PDFs ＰＤＦ",
    ],
)
def test_a_words_forms_have_one_stem(forms):
    found = stems(forms)
    assert (len(found), len(set(found))) == (len(forms.split()), 1)


@pytest.mark.parametrize("pair", ["plan plane", "news new", "string strip"])
def test_different_words_stay_apart(pair):
    assert len(set(stems(pair))) == 2


def test_unspaced_scripts_are_cut_into_pairs_and_parted_from_latin():
    assert stems("合并PDF文件夹") == ["合并", "pdf", "文件", "件夹"]


def test_every_line_of_the_lexicon_can_be_found():
    with open(lexicon.PATH, encoding="ascii") as file:
        known = [line.partition("\t")[0] for line in file]
    assert known == sorted(set(known))
    for stem in [known[0], known[-1], *known[::97]]:
        assert lexicon.look_up(stem) is not lexicon.UNKNOWN
    for stem in ["", "0", "zzzzzz", f"{known[500]}qq", "数据"]:
        assert lexicon.look_up(stem) is lexicon.UNKNOWN


@pytest.mark.parametrize("tier", ["base", "local"])
def test_no_weight_belongs_to_a_rare_word_or_a_product(tier):
    for word in load_net(tier)._weights.by_word:
        assert all(lexicon.look_up(stem).in_english > 0.5 for stem in stems(word))


def test_a_long_paste_is_read_at_both_ends():
    text = " ".join(f"word{number}" for number in range(500))
    found = [term.stem for term in read_prompt(text).terms]
    assert (len(found), found[0], found[-1]) == (FIRST_STEMS + LAST_STEMS, "word0", "word499")


@given(st.data())
def test_lanes_give_the_sums_that_lists_would(data):
    def lists(items, size):
        return st.lists(items, min_size=size, max_size=size)

    rows = data.draw(lists(lists(st.integers(-4 * ONE, 4 * ONE), 5), 3))
    vectors = data.draw(st.lists(lists(st.floats(-3, 3), 3), max_size=48))
    layer = Layer(rows)
    expected = [
        sum(
            max(0, math.fsum(v * w / ONE for v, w in zip(vector, unit, strict=True)))
            for vector in vectors
        )
        for unit in zip(*rows, strict=True)
    ]
    found = layer.rectified_sum(map(layer.apply, vectors))
    assert found == pytest.approx(expected, abs=0.006 * len(vectors))
