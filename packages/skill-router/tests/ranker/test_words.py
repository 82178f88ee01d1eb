from collections import Counter

import pytest

from skill_router._ranker import lexicon
from skill_router._ranker.document import split_description
from skill_router._ranker.tokens import stems, words
from skill_router._ranker.vectors import cosine, mean_of_words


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


def test_an_abbreviation_is_its_words_in_full():
    assert stems("review the PRs for the k8s DB") == stems(
        "review pull requests kubernetes database"
    )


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


def test_every_script_gives_the_same_words_beside_any_other():
    assert words("Don't re-run it\n→ DON’T Re-run café") == (
        ["dont", "re", "run", "it", "dont", "re", "run", "cafe"]
    )


def test_the_mean_of_words_is_what_plain_sums_would_give():
    weights = dict(zip(stems("crop pictures docker sql"), [1, 2, 0.1, 5], strict=True))
    known = [(lexicon.look_up(stem), weight) for stem, weight in weights.items()]
    total = sum(word.salience * weight for word, weight in known)
    means = [
        sum(word.salience * weight * int(word.vector[n], 16) for word, weight in known) / total
        for n in range(lexicon.DIMENSIONS)
    ]
    assert list(mean_of_words(weights)) == pytest.approx([mean * 17 for mean in means], abs=1.1)


def test_texts_on_one_subject_are_near_with_no_word_in_common():
    photos, pictures, database, unknown = (
        mean_of_words(Counter(stems(text)))
        for text in ("resize photographs", "shrink pictures", "slow database", "zzqq")
    )
    assert cosine(photos, pictures) > 0.4 > cosine(photos, database)
    assert cosine(photos, unknown) == 0


@pytest.mark.parametrize(
    "exclusion",
    [
        "Do not use for slide decks.",
        "Don't use this skill for slide decks",
        "DO NOT USE FOR: posters (use print); slide decks.",
        "Do NOT trigger when the user wants slide decks.",
        "It should not be used for slide decks.",
        "Not for slide decks.",
        "Not intended for slide decks.",
        "Does not cover slide decks.",
        "Skip for slide decks.",
        "For slide decks, use talks instead.",
    ],
)
def test_what_a_description_rules_out_is_set_apart(exclusion):
    purpose, excluded = split_description(f"Build a web app. {exclusion}")
    assert ("web app" in purpose, "slide" in purpose, "slide" in excluded) == (True, False, True)


@pytest.mark.parametrize(
    "description",
    [
        "Use when tests do not pass, or slides don't load.",
        "Find variables that are never used.",
        "Use when a page does not load its slides.",
        "Never for one thing only. For teams, it makes slides.",
    ],
)
def test_a_negation_that_rules_nothing_out_is_kept(description):
    assert split_description(description) == (description, "")


def test_a_description_goes_on_after_what_it_rules_out():
    assert "charts" in split_description("Not for slides. Use for charts.")[0]
