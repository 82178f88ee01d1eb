"""Tell a person's own words from the logs, traces and files that they pasted among them.

People type before a paste, after it, or both. So lines that look like output are set aside, and of
the two ends, the one that looks more typed is taken for the request, with the prose that goes on
from it. A mistake costs little: a paste is still weak evidence, and a judge still reads it.
"""

import re
from itertools import takewhile

EDGE_LINES = 100  # Lines further than this from both ends are pasted, and are not looked at.
LINE_CHARS = 300  # A line is judged by this much of its start. A longer one may be a paste alone.
DOCUMENT_CHARS = 600  # Beside a short request, more prose than this is a pasted document,
BACKGROUND_CHARS = 2000  # unless it is in the first person and no longer than this.
REQUEST = 3  # the `_typed` score of a line that is surely said to the agent

# How a line of output or of code begins, or ends.
_OUTPUT = r"""(?x)
      \W{0,3} (?: \d{4}[-/]\d\d[-/]\d\d | (?: [A-Z][a-z]{2}\ +\d+\ )? \d\d:\d\d:\d\d )
    | \W{0,3} (?: ERROR | WARN(?:ING)? | INFO | DEBUG | FATAL | FAIL(?:ED)? | PASS(?:ED)? ) \b
    | (?: [\w.]*(?:Error|Exception|Warning) | \w+(?:\.\w+)+ | error | warning | fatal | panic
        | remote | hint | Caused\ by ) (?: \[\w+\] | \ [A-Z]+\d+ )? :
    | Traceback\ \( | Exception\ in | npm\ (?: ERR | WARN | error | warn ) | diff\ --git
    | [$>❯+|│✓✗✔✖×●]\  | E\ \  | \#\#\[ | @@ | // | /\* | \S+:\d+[:\ ]
    | (?: \t | \ \ ) \s* (?! [-*•]\ | \d+[.)]\ ) \S
    | (?: def | class | import | from | const | let | var | func | fn | export ) \ .* [=(.{:]\S
    | import\ [\w.]+ $ | (?: SELECT | FROM | WHERE | INSERT | CREATE | UPDATE ) \s
    | [a-z_-]+ : (?: \ \S+ )? $
    | .* (?: [{};] | \): | \S\ {3,}\S.* | \t.* | \d\S*\ \.\.\. ) $
"""
_VERBS = """
    add analyse analyze build change chart check clean compare convert create debug delete deploy
    design do dont draft edit explain export extract figure find fix format generate get give help
    how implement investigate list look make merge move now ok open optimize plan plot post put
    read refactor remove rename resize review rewrite run send set show split summarise summarize
    take tell test translate trim turn update use what whats where why write"""
_OPENERS = frozenset(_VERBS.split())
_ADDRESS = frozenset(["i", "im", "ive", "id", "me", "my", "our", "please", "pls", "lets", "heres"])
_GREETINGS = frozenset(["hi", "hello", "hey", "thanks", "thank", "thx", "cheers"])
_POINTERS = frozenset(["this", "these", "it", "here", "above", "below", "fix", "failing", "why"])


def separate(text: str) -> tuple[str, str]:
    """The person's words and what they pasted, each in its order. Either may be empty."""
    if "\n" not in text and len(text) <= LINE_CHARS:
        return text, ""
    lines = text.split("\n")
    if len(lines) > 2 * EDGE_LINES:
        lines[EDGE_LINES:-EDGE_LINES] = ["\n".join(lines[EDGE_LINES:-EDGE_LINES])]
    lines = _split_edges(lines)
    own = _own_lines(lines)
    parts: dict[bool, list[str]] = {True: [], False: []}
    is_own = False
    for place, line in enumerate(lines):
        is_own = place in own if line.strip() else is_own
        parts[is_own].append(line)
    return "\n".join(parts[True]).strip(), "\n".join(parts[False]).strip()


def _own_lines(lines: list[str]) -> set[int]:
    """The places of the lines that the person typed."""
    fenced = _fenced(lines)
    filled = [place for place, line in enumerate(lines) if line.strip() and not _is_greeting(line)]
    free = [place for place in filled if place not in fenced]
    output = _output(lines, free)
    prose = [place for place in free if place not in output]
    plain = {place for place in prose if not lines[place].startswith(("#", "---", '"""'))}
    is_mostly_prose = 3 * len(output) < len(free)
    is_one_voice = is_mostly_prose and len(output) < 2 and len(plain) == len(prose)
    if is_one_voice and _size(lines, prose) < DOCUMENT_CHARS:
        return set(range(len(lines))) - fenced - output

    # From each end inwards, the prose up to a paste or to a document's heading.
    ends = [[*takewhile(plain.__contains__, order)] for order in (filled, filled[::-1])]
    best, other = sorted(ends, key=lambda end: -_end_score(lines, end))
    # It takes more to split prose than to believe in a line that stands beside a paste.
    enough = 0 if not is_mostly_prose else 1 if len(best) == 1 else 2
    if _end_score(lines, best) < enough:
        return set(prose) if is_mostly_prose else set()
    typed = [best, other] if _end_score(lines, other) > REQUEST else [best]
    return {place for end in typed for place in _typed_part(lines, end, bool(output))}


def _end_score(lines: list[str], end: list[int]) -> int:
    """How typed an end's outermost line looks. It counts for it to be a paragraph of its own."""
    if not end:
        return -1
    around = lines[max(0, end[0] - 1) : end[0]] + lines[end[0] + 1 : end[0] + 2]
    return _typed(lines[end[0]]) + (not "".join(around).strip())


def _typed_part(lines: list[str], end: list[int], beside_output: bool) -> list[int]:
    """All of an end's prose if it reads as the person's; else only its lines that ask something."""
    first, *rest = end
    size = _size(lines, rest)
    is_background = size < BACKGROUND_CHARS and any(_is_personal(lines[place]) for place in rest)
    if is_background or (size < DOCUMENT_CHARS and not beside_output):
        return end
    return [first, *takewhile(lambda place: _typed(lines[place]) >= REQUEST, rest)]


def _is_greeting(line: str) -> bool:
    words = line[:40].lower().split()
    return len(words) <= 3 and "".join(words[:1]).strip(",.!") in _GREETINGS


def _output(lines: list[str], free: list[int]) -> set[int]:
    """The places of the lines that a program wrote. One odd line is no paste by itself."""
    found = {place for place in free if _is_output(lines[place])}
    for place in found & {0, len(lines) - 1}:
        line = lines[place]
        if len(line) <= LINE_CHARS and _typed(line) >= 2 and not re.match(_OUTPUT, line):
            found.remove(place)  # A request that is full of paths.
    is_paste = len(found) > 1 or any(
        len(lines[place]) > LINE_CHARS or re.match(_OUTPUT, lines[place]) for place in found
    )
    return found if is_paste else set()


def _split_edges(lines: list[str]) -> list[str]:
    """Break the first and the last line where words and a paste share them: "fix this: {...}"."""
    start = r"""(?<!\S)(?:```|\{\s*(?:"|$)|\[\{|\[?\d{4}-\d\d-\d\d[T ]\d\d:|Traceback \()"""
    found = re.search(start, lines[0][: 2 * LINE_CHARS])
    if found and (words := lines[0][: found.start()]).strip() and not _is_output(words):
        lines[:1] = words, lines[0][found.start() :]
    if len(lines[-1]) > LINE_CHARS and _is_output(lines[-1]):
        words = re.split(r"[]}`>]\s", lines[-1][-LINE_CHARS:])[-1]
        if len(words) < LINE_CHARS and _typed(words) >= REQUEST:
            lines[-1:] = lines[-1].removesuffix(words), words
    return lines


def _fenced(lines: list[str]) -> set[int]:
    """The places of the lines in a code block, or in the tags that a host puts around a paste."""
    fenced, closing = set(), None
    for place, line in enumerate(map(str.strip, lines)):
        if closing:
            fenced.add(place)
            closing = None if line.startswith(closing) or line.endswith(closing) else closing
        elif line.startswith(("```", "~~~", "<pasted_content")):
            fenced.add(place)
            closing = "</pasted_content" if line[0] == "<" else line[: line.count(line[0], 0, 6)]
            closing = None if closing in line[len(closing) :] else closing
    # A block that is never closed does not swallow the line after it.
    return fenced - {len(lines) - 1} if closing else fenced


def _is_output(line: str) -> bool:
    start = line[:LINE_CHARS]
    if "\n" in line or re.match(_OUTPUT, start):
        return True
    words = start.lstrip("-*•# ").split()
    odd = [word for word in words if not _is_plain(word)]
    has_fields = len(re.findall(r'\w[,;|]\w|":', start)) > 1
    return has_fields or 2 * len(odd) >= len(words) or 2 * len("".join(odd)) > len(start) > 80


def _is_plain(word: str) -> bool:
    """A word of a sentence, in any script."""
    return (
        not word.isascii() or word.strip("()\"'.,:;!?*").replace("'", "").replace("-", "").isalpha()
    )


def _typed(line: str) -> int:
    """How much a line looks like something said to an agent, from about -2 to 8."""
    line = line[:LINE_CHARS].rstrip()
    words = re.findall(r"\w+", line.lower().replace("'", "").replace("’", ""))
    starts_plainly = line[:1].isalpha()
    is_step = len(line.split()) == 2 and not line.replace(" ", "").isalpha()  # "Run npm/ci@v4"
    return (
        2 * (starts_plainly and words[0] in _OPENERS and not is_step)
        + 2 * (not _ADDRESS.isdisjoint(words))
        + 2 * line.endswith(("?", "？"))
        + (not _POINTERS.isdisjoint(words))
        + (line[:1].islower() and line[-1].isalnum())  # People don't punctuate for an agent.
        - 2 * (not starts_plainly and line[:1] != "@")
    )


def _is_personal(line: str) -> bool:
    return bool(re.search(r"\b(?:I|[Ww]e|[Mm]y|[Oo]ur)\b", line))


def _size(lines: list[str], places: list[int]) -> int:
    return sum(len(lines[place]) for place in places)
