"""Tell a person's own words from the logs, traces and files that they pasted among them."""

import re
from itertools import groupby

EDGE_LINES = 150  # People write before a paste or after it, so lines further in are not looked at.
LINE_CHARS = 300  # A line is judged by this much of its start. A longer one may be a paste alone.
DOCUMENT_CHARS = 600  # Prose of this length, beside a far shorter request, is a pasted document.
BACKGROUND_CHARS = 2000  # Unless it is in the first person, and shorter than this.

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
    | .* (?: [{}] | \); | \): | \S\ {3,}\S.* | \t.* ) $
"""
# What a person says to an agent, and a log or a document seldom does.
_ADDRESS = r"""(?xi)
      \b (?: please | pls | (?: can | could | would | will ) \ you | help\ me | let'?s
           | above | below | i\ (?: need | want ) | i'd\ like | my )\b
    | \?\s*$
    | ^\W* (?: (?: now | ok | so | then | also | and | just ) ,?\ )?
      (?: why | what | how | fix | debug | explain | help | summari[sz]e | review | don'?t
        | [a-z]+ (?: \ up )? \ (?: this | these | those | that | it | me | our | the | a | an ) )\b
"""
_FIRST_PERSON = r"\b(?:I|[Ww]e|[Mm]y|[Oo]ur)\b"
_PLAIN_WORD = r"""[("'“]*[^\W\d_]+(?:['’-][^\W\d_]+)*[)"'”.,:;!?]*"""


def separate(text: str) -> tuple[str, str]:
    """The person's words and what they pasted, each in its order. Either may be empty."""
    if "\n" not in text and len(text) <= LINE_CHARS:
        return text, ""
    lines = _split_edges(text.split("\n"))
    pasted = _fenced(lines)
    pasted[EDGE_LINES:-EDGE_LINES] = [True] * len(pasted[EDGE_LINES:-EDGE_LINES])
    _mark_output(lines, pasted)
    _mark_document(lines, pasted)
    for place, line in enumerate(lines[1:], 1):
        if not line.strip():
            pasted[place] = pasted[place - 1]
    said = "\n".join(line for line, is_pasted in zip(lines, pasted, strict=True) if not is_pasted)
    paste = "\n".join(line for line, is_pasted in zip(lines, pasted, strict=True) if is_pasted)
    return said.strip(), paste.strip()


def _split_edges(lines: list[str]) -> list[str]:
    """Break the first and the last line where words and a paste share them: "fix this: {...}"."""
    start = r"""(?<!\S)(?:```|\{\s*(?:"|$)|\[\{|\[?\d{4}-\d\d-\d\d[T ]\d\d:|Traceback \()"""
    found = re.search(start, lines[0][: 2 * LINE_CHARS])
    if found and (words := lines[0][: found.start()]).strip() and not _is_output(words):
        lines[:1] = words, lines[0][found.start() :]
    if len(lines[-1]) > LINE_CHARS and _is_output(lines[-1]):
        words = re.split(r"[]}`>]\s", lines[-1][-LINE_CHARS:])[-1]
        if len(words) < LINE_CHARS and _addresses_agent(words):
            lines[-1:] = lines[-1].removesuffix(words), words
    return lines


def _fenced(lines: list[str]) -> list[bool]:
    """Whether each line is in a code block, between triple quotes or in a paste's own tags."""
    marks, closing = [], None
    for line in map(str.strip, lines):
        if closing:
            marks.append(True)
            closing = None if line.startswith(closing) or line.endswith(closing) else closing
        elif line.startswith(("```", "~~~", '"""', "<pasted_content")):
            marks.append(True)
            closing = "</pasted_content" if line[0] == "<" else line[: line.count(line[0], 0, 6)]
            closing = None if closing in line[len(closing) :] else closing
        else:
            marks.append(False)
    return marks


def _mark_output(lines: list[str], pasted: list[bool]) -> None:
    """Mark the lines that a program wrote, and the plainer ones among them."""
    free = [place for place, line in enumerate(lines) if not pasted[place] and line.strip()]
    output = [place for place in free if _is_output(lines[place])]
    # The first and last lines are where a request is, and it may be full of paths.
    output = [
        place
        for place in output
        if place not in (0, len(lines) - 1) or not _is_request_with_paths(lines[place])
    ]
    if len(output) < 2 and not any(
        re.match(_OUTPUT, lines[place]) or len(lines[place]) > LINE_CHARS for place in output
    ):
        return
    for place in output:
        pasted[place] = True
    if 2 * len(output) < len(free) and len(output) < 8:
        return  # A few commands or errors, in the course of what the person says.
    plain = [place for place in free if not pasted[place]]
    # Runs of plain lines with no blank line or output between them.
    runs = [[p for _, p in run] for _, run in groupby(enumerate(plain), lambda at: at[1] - at[0])]
    for run in runs:
        before = not run[0] or not lines[run[0] - 1].strip()
        after = run[-1] == len(lines) - 1 or not lines[run[-1] + 1].strip()
        outside = run[-1] < output[0] or run[0] > output[-1]
        for place in run:
            asks = _addresses_agent(lines[place])
            is_own = (outside and asks) or (before and after and (asks or place < output[0]))
            pasted[place] = not is_own
    _keep_an_end(lines, pasted, [place for place in plain if place in (0, len(lines) - 1)])


def _keep_an_end(lines: list[str], pasted: list[bool], ends: list[int]) -> None:
    """Of the plain lines that open or close the turn, the one likeliest to be typed is kept."""

    def looks_typed(place: int) -> tuple[bool, bool, int]:
        line = lines[place]
        return _addresses_agent(line), line[:1].islower(), not place

    if ends:
        pasted[max(ends, key=looks_typed)] = False


def _mark_document(lines: list[str], pasted: list[bool]) -> None:
    """Mark a long stretch of prose that a short request comes before or after."""
    free = [place for place, line in enumerate(lines) if not pasted[place] and line.strip()]
    ends = {*free[:1], *free[-1:]}
    asks = {p for p in ends if len(lines[p]) <= LINE_CHARS and _addresses_agent(lines[p])}
    rest = [place for place in free if place not in asks]
    size = sum(len(lines[place]) for place in rest)
    if not asks or size < max(DOCUMENT_CHARS, 4 * sum(len(lines[place]) for place in asks)):
        return
    if 2 * sum(_addresses_agent(lines[place]) for place in rest) > len(rest):
        return
    # People give the background to a question at some length, and in the first person.
    if size < BACKGROUND_CHARS and any(re.search(_FIRST_PERSON, lines[place]) for place in rest):
        return
    for place in rest:
        pasted[place] = True


def _is_output(line: str) -> bool:
    start = line[:LINE_CHARS]
    if re.match(_OUTPUT, start):
        return True
    # Bullets and numbers say nothing, and nor do the words of a script that has no spaces.
    words = re.sub(r"^\s*(?:[-*•#]+|\d+[.)]) ", "", start).split()
    plain = sum(bool(re.fullmatch(_PLAIN_WORD, word)) or not word.isascii() for word in words)
    return 2 * plain <= len(words) or len(re.findall(r'\w[,;|]\w|":', start)) > 1


def _is_request_with_paths(line: str) -> bool:
    return (
        len(line) <= LINE_CHARS
        and not re.match(_OUTPUT, line)
        and (_addresses_agent(line) or bool(re.match(r"[a-z]+ \S*[/@.]\S+ [a-z]+ ", line)))
    )


def _addresses_agent(line: str) -> bool:
    return bool(re.search(_ADDRESS, line[:LINE_CHARS]))
