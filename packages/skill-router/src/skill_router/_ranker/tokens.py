"""Cut text in any script into words, and fold a word's forms into one stem.

The lexicon is keyed by these stems: after a change here, make it again and fit again.
"""

import re
from functools import lru_cache
from itertools import chain

# They say nothing of a subject. Apostrophes are gone by the time that words are compared.
FUNCTION_WORDS = frozenset(
    """
    a about above across actually after again against all already also although always am an and
    another any anyone anything are arent around as at away back be because been before being below
    between both but by can cannot cant could couldnt did didnt do does doesnt doing dont down
    during each either else even ever every everything few for from further gimme had has hasnt have
    havent having he her here heres hers hes hey hi him his how hows however i id if ill im in into
    is isnt it its itself ive just let lets like many may maybe me might mine more most much must my
    myself neither no nor not nothing now of off oh ok okay on once one ones only onto or other
    others our ours out over own per please pls plz quite rather really same shall she shes should
    shouldnt since so some someone something still such than thanks that thats the their theirs them
    then there theres these they theyre this those though through to too u under until up upon ur us
    very via was wasnt we well were weve what whats when where wheres whether which while who whom
    whos whose why will with within without wont would wouldnt yes yet you youd youll your youre
    yours yourself youve
    """.split()  # noqa: SIM905
)

# The commonest ones of Spanish, Portuguese, French, German, Italian, Russian and Chinese, as
# `words` gives them, less those that are common in English too.
FOREIGN_FUNCTION_WORDS = frozenset(
    """
    al alla auch auf aus avec bitte ce ces cette che como con cual da dans das de dei del della dem
    der des di diese diesen dieses du ein eine einem einen el em en es esse est esta estas este esto
    estos et favor fur ich il im isso ist je la las le les lo los mais meine meinen mes meu mi mich
    minha mio mir mis mit moi mon na nao nicht oder os ou para pas por pra puedes que questa questo
    qui se sie sobre su sur um uma un una und une vom von vous wie zu zum zur
    а без бы в все вы да для до же за и из или к как ли мне мои моя мы на не но о об от по
    пожалуиста при с так то ты у что эти это этого этои этом этот эту я
    一下 一个 一些 不是 不要 为什 什么 今天 他们 但是 你们 可以 因为 如何 如果 就是 已经 帮我 怎么
    我们 所以 或者 没有 然后 现在 请问 还是 这个 这些 这样 那个 需要
    """.split()  # noqa: SIM905
)

# People type the one, and skills are described with the other.
_ABBREVIATIONS = {
    **dict.fromkeys(["pr", "prs"], "pull request"),
    **dict.fromkeys(["db", "dbs"], "database"),
    **dict.fromkeys(["repo", "repos"], "repository"),
    **dict.fromkeys(["vuln", "vulns"], "vulnerability"),
    **dict.fromkeys(["pic", "pics"], "picture"),
    "a11y": "accessibility",
    "deps": "dependencies",
    "js": "javascript",
    "k8s": "kubernetes",
    "msg": "message",
    "perf": "performance",
    "postgresql": "postgres",
    "ppt": "powerpoint",
}

_LONGEST_WORD = 32
# For `bytes.translate` on UTF-8: A-Z to lower case, and ASCII's punctuation to spaces.
_PLAIN = bytes(b if b > 127 or chr(b).isalnum() else ord(" ") for b in range(256)).lower()
# These are compiled on first use, which an English prompt never comes to.
_UNSPACED = "\u0e00-\u0eff\u3400-\u9fff\uac00-\ud7a3"  # Thai, Lao, Han, Hangul
_KANA = "\u3041-\u30ff"
_ANY_WORD = (
    f"[{_UNSPACED}]+|[\u3041-\u309f]+|[\u30a1-\u30fa\u30fc]+"
    f"|(?:[^\\W_{_UNSPACED}{_KANA}]|[\u0900-\u0963\u0970-\u0dff])+"  # Indic vowels are not \w.
)
_ACCENTS = "[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]"
_CYRILLIC_ENDING = (
    "(?<=...)(?:[аеиоыя]?(?:ть|ти|те|ет|ит|ют|ут|ем|ом|ам|ям|ах|ях|ов|ев|ми|го|му)|[аеиоуыьюя]{1,2})"
    "(?:ся|сь)?$"
)


def words(text: str) -> list[str]:
    """The words of a text, without case or accents. A run of an unspaced script is one word."""
    return [word for piece in _pieces(text) for word in _words_of(piece)]


def stems(text: str) -> list[str]:
    """The stems of a text's content words, in order."""
    return list(chain.from_iterable(map(_stems_of_piece, _pieces(text))))


def stems_of(word: str) -> tuple[str, ...]:
    """None for a function word, and each two characters of an unspaced run."""
    if is_unspaced(word):
        pairs = (word[start : start + 2] for start in range(len(word) - 1))
        return tuple(pair for pair in pairs if pair not in FOREIGN_FUNCTION_WORDS)
    is_hiragana = "\u3041" <= word[0] <= "\u309f"  # Japanese writes its grammar in it.
    is_function_word = is_hiragana or word in FUNCTION_WORDS or word in FOREIGN_FUNCTION_WORDS
    return (stem(word),) if 2 <= len(word) <= _LONGEST_WORD and not is_function_word else ()


def spellings(stem: str) -> list[str]:
    """Keys that a stem shares with its misspellings, and with its kin in other languages."""
    if len(stem) < 5 or not stem.isalpha():
        return []
    return [f"~{stem[0]}{''.join(sorted(set(stem)))}", f"^{stem[:6]}"]


def is_unspaced(word: str) -> bool:
    first = word[0]
    return first >= "\u0e00" and (
        first <= "\u0eff" or "\u3400" <= first <= "\u9fff" or "\uac00" <= first <= "\ud7a3"
    )


def stem(word: str) -> str:
    """One form for `create`, `creates`, `creating` and `creation`. It need not be a word."""
    if len(word) <= 3 or not word.isalpha():
        return word
    if "а" <= word[0] <= "я":
        return re.sub(_CYRILLIC_ENDING, "", word)[:7]
    if word.endswith("ies"):
        word = word[:-2]
    elif word[-1] == "s" and not word.endswith(("ss", "us", "is", "news")):
        word = word[:-1]
    if word.endswith(("tion", "sion")) and len(word) > 7:
        word = word.removesuffix("ion")
    elif word.endswith(("ing", "ed")) and not word.endswith("eed"):
        word = _without_tense(word)
    if word[-1] == "e" and len(word) > 3 and not _is_short(word[:-1]):
        word = word[:-1]
    if len(word) > 6 and word.endswith(("izat", "isat")):
        word = word[:-2]
    if len(word) > 5 and word.endswith(("iz", "yz")):
        return word[:-1] + "s"
    return word[:-1] + "i" if word[-1] == "y" and len(word) > 3 else word


def _pieces(text: str) -> list[bytes]:
    """A rough cut, made in C. A piece of ASCII is a word; any other needs `_words_of`."""
    return text.encode(errors="ignore").translate(_PLAIN, b"'").split()


def _words_of(piece: bytes) -> list[str]:
    if piece.isascii():
        return [piece.decode()]
    import unicodedata

    text = unicodedata.normalize("NFKD", piece.decode().replace("’", "")).casefold()
    if text.isascii():
        return [each.decode() for each in _pieces(text)]
    return re.findall(_ANY_WORD, unicodedata.normalize("NFC", re.sub(_ACCENTS, "", text)))


@lru_cache(maxsize=1 << 17)
def _stems_of_piece(piece: bytes) -> tuple[str, ...]:
    in_full = [part for word in _words_of(piece) for part in _ABBREVIATIONS.get(word, word).split()]
    return tuple(found for word in in_full for found in stems_of(word))


def _without_tense(word: str) -> str:
    base = word[: -3 if word[-1] == "g" else -2]
    if len(base) < 2 or not any(letter in "aeiouy" for letter in base):
        return word
    if len(base) > 3 and base[-1] == base[-2] and base[-1] not in "flsz":
        return base[:-1]
    return base + "e" if _is_short(base) else base


def _is_short(base: str) -> bool:
    """Whether a final e would make another word, as with `not` and `plan`."""
    vowels = [letter in "aeiou" for letter in base]
    return vowels[-2:] == [True, False] and sum(vowels) == 1 and base[-1] not in "wxy"
