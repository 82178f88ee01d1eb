"""Secrets that a name gives away: the value of DB_PASSWORD, however that is written.

The search finds a name, follows a link such as ` = ` to a value, and then weighs the three.
"""

import re
from collections.abc import Iterator

from ._shapes import Span, line_after, line_before, search_all

_CERTAIN = (
    r"pass(?:word|wd|wort|phrase|code)s?|contrase[nñ]a|mot.de.passe|senha|пароль|密码|パスワード"
    r"|secret|(?:require|store|key|db|ssh)pass|(?<![a-z])(?:pwd(?!=/)|ps?w|psk)|(?-i:Pwd)"
    r"|(?:api|app|access|priv|private|auth|license|signing|encryption|account|master|client"
    r"|service|subscription|shared|functions|db|database)[ _.-]?keys?"
)
# These have other meanings too, so a plain word after one may be just that.
_AMBIGUOUS = (
    r"token|credentials?|creds|authorization|cookie"
    r"|(?<![a-z])(?:pass(?!: Test)|auth)|(?-i:Pass|_KEY)"
)
# The end of a name: the telling word and what qualifies it, as in PASSWORD_STAGING or tokenV2.
_NAME = re.compile(
    rf"(?i)(?=[acdflmprstkп密パ_])(?:(?P<certain>{_CERTAIN})|{_AMBIGUOUS})"
    r"(?-i:(?![a-z]|(?<=[A-Z])[A-Z]))(?P<rest>[a-z0-9_-]{0,40}+)"
)
# With this ending, a name is about a secret and holds none.
_ABOUT = re.compile(
    r"(?i)(?:file|path|dir|name|type|kind|url|uri|host|endpoint|len|length|size|count|limit|min|max"
    r"|index|ttl|time|timeout|expir[a-z]+|field|label|prompt|header|prefix|policy|method|mode|class"
    r"|regex|pattern|enabled|required|stdin|ref|error|manager|provider|handler|list|map|user|usage"
    r"|authentication|hint|plugin|second|minute|hour|day)s?$|_WITH_"
)

_GAP = r"[ \t]{0,40}+"
_BREAK = r"[ \t]{0,8}+\r?\n[+-]?[ \t]{0,40}+"
_CLOSE = rf"""\\?["'`*]{{0,2}}+\]?{_GAP}"""
_TYPE = r":[ \t]?[&\w][\w\[\]<>|.?&' ]{0,60}?|\[\d*\]|(?:As )?[Ss]tring|FOR \S{1,80}"
_OPERATOR = r":[=-]|=>|[?!=]?==?|<-|:(?!:)|：|%3[Dd]"
_LINKS = {
    # name: PASSWORD, value: x    <key>Password</key><string>x    variable "password" { default = x
    "pair": rf"{_CLOSE}(?:,|</\w+>|\{{)?(?:{_BREAK}(?:type|description|sensitive)\b.{{0,200}}+)*"
    rf"(?:{_BREAK}|{_GAP})"
    rf"""(?:"?(?i:(?:parameter)?value|default|content)"?{_GAP}[:=]{_GAP}|<(?:string|value)>)""",
    # <password>x</password>
    "element": r"""["']?>(?:<!\[CDATA\[)?(?=[^<\n]{1,400}(?:</|\]\]>))""",
    # password = x    password: str = x    "password" => x    password: x, maybe on the next line
    "assignment": rf"{_CLOSE}(?:(?:{_TYPE}){_GAP}=(?!=)|{_OPERATOR})\**{_GAP}"
    rf"""(?:(?:[>|(\\]-?)?{_BREAK}(?=["'](?!["'])|[^\s:="']++\r?(?:\n|$)))?""",
    # setPassword("x")    PASSWORD 'x'    env.PASSWORD || "x"
    "operand": rf"""(?:\((?:{_BREAK})?|{_CLOSE}\)?{_GAP}(?:\|\||\?\?|or) | {_GAP})(?=b?["'`])""",
    # setenv("PASSWORD", "x")
    "argument": rf"""["'],(?:{_BREAK}|{_GAP})(?:default=)?(?=["'])""",
    # the password for the staging database is x
    "sentence": r"(?: (?:for|of|on|to)(?: \S{1,40}){1,4}?)? (?:is|was):? ",
    # --password x    | password | x |
    "neighbour": r"(?: to| as|[ \t*]{0,40}\|)?[ \t]{1,40}+",
}
_SCHEME = r"(?:(?i:bearer|basic|token|bot|digest|api-?key) )?+"
_LINKED_VALUE = (
    f"(?:{'|'.join(f'(?P<{kind}>{link})' for kind, link in _LINKS.items())})"
    rf"""(?:[bfruLN@]{{0,2}}(?P<quote>"{{3}}|\\"|["'`“‘]){_SCHEME}"""
    r"(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n”’]))++)"
    rf"""|{_SCHEME}(?P<bare>[^\s"'`]\S{{0,4000}}+))"""
)
# What stands before a name whose neighbour is its value: a flag, a Dockerfile's ENV, a .netrc.
_SETTER = r"(?:(?<!\S)--?|\b(?:ENV|ARG|setx?|setenv|set -\w+|login \S+|connect \S+) )[\w./:-]*$"

_PLACEHOLDER = re.compile(
    r"\$[A-Z_]+|\$[a-z_]+|\$[{(].*|\{\{.*|\{[\w.!:]*\}|%\(\w+\)s|%[srv]|%\w+%|<[\w -]+>|\W*+"
    r"|\[(?i:redacted|filtered)\].*|<set|(?i:none|null|nil|true|false|undefined|str|string|bytes|int|bool|any|await"
    r"|new|yes|no|lambda|not|required|optional|bearer|basic|the|an?|if|expected)"
)
_IDENTIFIER = r"[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)*+"
_EXPRESSION = (
    r"""[!*&]*(?:[A-Za-z_][\w.:?>-]*+!?)?[(\[<{](?:["']|[\w.*(\[{]*+(?:$|[,)\]>]))|!\w+\."""
)
_NO_PASSWORD = (
    r"too|in|on|now|being|wrong|incorrect|invalid|correct|weak|set|empty|missing|reset|still|sent"
    r"|given|valid|that|this|[a-z]+(?:ed|ly|ing)"
)

_OPTIONS = r"(?:[^\n]{0,200}? )??"
_ARGUMENT = r"""["']?((?<=")[^"\n]+|(?<=')[^'\n]+|[^\s"'-]\S*)"""
# Commands and statements that take a password with no name beside it.
_UNNAMED = {
    r"""(?<!\S)(?:-u ?|--(?:proxy-)?user[ =])["']?[^\s:]{0,100}:((?!\d+\b)[^\s"']+)""": "-u",
    rf"\b(?:mysql\w*|mariadb\S*|7z|unrar) {_OPTIONS}-p{_ARGUMENT}": " -p",
    rf"\b(?:sshpass|login|mongo\w*) {_OPTIONS}-p ?{_ARGUMENT}": " -p",
    rf"\b(?:sqlcmd|bcp|(?:un)?zip|ipmitool|mosquitto_\w+) {_OPTIONS}-P ?{_ARGUMENT}": " -P",
    rf"redis-cli {_OPTIONS}-a {_ARGUMENT}": "redis-cli",
    rf"\bldap\w+ {_OPTIONS}-w ?{_ARGUMENT}": "ldap",
    rf"\bsmb\w+ {_OPTIONS}-U ?\S{{1,100}}?%(\S+)": "smb",
    rf"secret set {_OPTIONS}(?:-b|--body|--value)[ =]{_ARGUMENT}": "secret set",
    rf"htpasswd -\w*b\w* (?:\S+ ){{1,2}}{_ARGUMENT}": "htpasswd",
    rf"ConvertTo-SecureString (?:-String )?{_ARGUMENT}": "SecureString",
    r"sqlplus (?:-\w )?\w+/([^\s@]+)": "sqlplus",
    r"""echo (?:-n )?["']?(?:\w+:)?([^\s"'|]{1,200})["']? ?\|.{0,100}(?:passw|sudo -S)""": "echo",
    rf"(?i)identified (?:with \w+ )?by (?!password){_ARGUMENT}": " ",
    r"(?i)\bbearer ((?=\S{16}|[a-z]*[\d_])[\w.~+/=-]{8,})": " ",
    r"(?i)(?:login|auth|credentials?|connection) ?=? ?\((?:[^(),\n]{1,100},){1,2}"
    r""" ?["']([^"'\n]+)["'] ?\)""": "(",
    r"""[Cc]ookie: ([\w.-]{1,80}=[^"'\r\n]+)""": "ookie: ",
}


def named_secrets(text: str) -> Iterator[Span]:
    found = [match.span(1) for match in search_all(_UNNAMED, text)]
    for name in _NAME.finditer(text):
        if not _ABOUT.search(name["rest"]):
            found += [*_linked_value(name), *_later_strings(name), *_column_under(name)]
    return ((start, end) for start, end in found if not _PLACEHOLDER.fullmatch(text, start, end))


def _linked_value(name: re.Match[str]) -> Iterator[Span]:
    match = re.compile(_LINKED_VALUE).match(name.string, name.end())
    if match is None:
        return
    link = next(kind for kind in _LINKS if match[kind] is not None)
    if match["quoted"]:
        if _is_quoted_secret(name, link, match["quoted"]):
            yield match.span("quoted")
        return
    start = match.start("bare")
    line = line_after(name.string, start)
    if link in ("element", "pair") and (closing := re.search(r"</|\]\]>", line)):
        yield start, start + closing.start()
    elif link == "assignment" and _is_passphrase(name, line):
        yield start, start + len(line)
    elif _is_bare_secret(name, link, value := match["bare"].rstrip(",;:.)}\"'`\\"), line):
        yield start, start + len(value)


def _is_quoted_secret(name: re.Match[str], link: str, value: str) -> bool:
    if link in ("assignment", "pair", "sentence"):
        # In `"token=" + x`, the quote closes a string.
        return not re.match(r" ?[+%,)] |\)?[,;]?\s*$", value)
    # In ("user", "password", "role"), the word after the name is just another name.
    is_named_outright = name[0].isupper() or (name["certain"] and link == "operand")
    return " " not in value and bool(is_named_outright or _mixes_letters_and_digits(value))


def _is_passphrase(name: re.Match[str], line: str) -> bool:
    """Whether the line is one setting, whose value is several words."""
    is_alone = re.fullmatch(r"[\s+-]*[\w.]*", line_before(name.string, name.start()))
    return bool(name["certain"] and is_alone and re.fullmatch(r"[a-z]+(?: \w+){2,7}", line))


def _is_bare_secret(name: re.Match[str], link: str, value: str, line: str) -> bool:
    """Whether a value with no quotes is a secret, and not code or the rest of a sentence."""
    before = line_before(name.string, name.start())
    is_word = re.fullmatch(rf"{_IDENTIFIER}(?:(?<=[A-Z_]{{3}})!)?", value)
    if link == "neighbour":
        is_set = re.search(_SETTER, before) or name[0] == "requirepass"
        return (is_set and not value.startswith("-")) or _mixes_letters_and_digits(value)
    if link == "sentence" and is_word:
        return name[0].lower().startswith("passw") and not re.fullmatch(_NO_PASSWORD, value)
    if name[0].isupper() and name.string.startswith(f"={value}", name.end()):
        return True  # an environment variable
    if re.match(_EXPRESSION, value):
        return False
    if not is_word:
        return len(value) >= 4
    # A plain word is a secret in a settings file or a command, and a variable or a type in code.
    is_code = (
        "." in value
        or line[len(value) :].startswith((",", ")", " |"))
        or re.search(r"\b(?:self|this)\.\w*$|\b(?:if|while|var|let|const|assert) ", before)
        or re.search(rf"(?i)(?<!\w)_?{value}$", before + name[0])
        or (not name["certain"] and name.string.startswith(" =", name.end()))
    )
    return not is_code


def _mixes_letters_and_digits(value: str) -> bool:
    """As a password may, and unlike base64, sha256, a version or a path."""
    mixed = r"(?=.*[A-Za-z])(?=.*\d)(?!0x|v?\d+\.|(?i:sha|aes|utf|x509|oauth))[^\s(\[{/\\:=]{7,200}"
    return bool(re.fullmatch(mixed, value))


def _later_strings(name: re.Match[str]) -> Iterator[Span]:
    """Such strings as the one in `password = Field(default="hunter22")`."""
    for string in re.finditer(r"""["'`]([^\s"'`]+)["'`]""", line_after(name.string, name.end())):
        if name["certain"] and _mixes_letters_and_digits(string[1]) and not string[1].isupper():
            yield name.end() + string.start(1), name.end() + string.end(1)


def _column_under(name: re.Match[str]) -> Iterator[Span]:
    """The cells under the name, if it is in the header of a CSV or Markdown table."""
    text, before = name.string, line_before(name.string, name.start())
    header = before + line_after(text, name.start())
    table = re.fullmatch(r'(?:\| )?[\w"][\w "-]*+([,;\t|])(?:[\w "-]++\1?)++', header)
    if not (table and name["certain"]) or ", " in header:
        return
    separator = table[1]
    cell = rf'(?:"[^"\n]*"|[^{separator}\r\n]*+)'
    left, right = before.count(separator), header.count(separator) - before.count(separator)
    row = re.compile(
        rf"\r?\n(?:{cell}[{separator}]){{{left}}} *+({cell})(?:[{separator}]{cell}){{{right}}}"
    )
    end = name.start() - len(before) + len(header)
    # A repeated header starts a search of its own.
    while (match := row.match(text, end)) and match[1].strip('" ') not in header:
        yield match.start(1), match.start(1) + len(match[1].rstrip())
        end = match.end()
