"""Mask keys, tokens, passwords and private keys in text that is about to leave the machine.

Every pattern starts at a fixed word or at the edge of a run, so the time is linear in the text.
"""

import os
import re
from contextlib import suppress
from itertools import pairwise

from .._errors import SettingsError
from .._keys import saved_keys

MASK = "[redacted]"

_SECRET_WORD = (
    r"(?:pass(?:word|wd|phrase|code)|(?<![a-z])(?:pass|pwd|pw)|secret|token|credentials?"
    r"|(?:api|access|secret|private|auth|license|signing|encryption|account|master)[ _-]?key|_key)"
)
_QUOTED = r"""\\"[^"\n]*|"(?:[^"\\\n]|\\.)+"|'[^'\n]+'|`[^`\n]+`"""

# In each, the group `secret` is what gets masked.
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        # A private key, also one whose end or whose beginning was cut off.
        # A mere mention of its first line hides nothing after it.
        r"(?s)(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?=.{0,300}?(?:[A-Za-z0-9+/]{20}|-----END )|[A-Za-z0-9+/=\r\n]*+\Z)"
        r".*?(?:-----END [A-Z0-9 ]{0,45}-----|\Z))",
        r"\A(?P<secret>[A-Za-z0-9+/=\s]*+-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----)",
        # Keys that announce their issuer.
        r"(?<![A-Za-z0-9_-])(?P<secret>"
        r"(?:sk|pk|rk|ts|tsk|gsk|vck|hf|npm|pypi|xai|glpat|whsec|shpat|dop_v1|github_pat"
        r"|gh[pousr]|xox[a-z]|xapp)[-_](?=[\w-]{0,200}[0-9A-Z])[A-Za-z0-9_-]{16,}"
        r"|(?:sk-(?:ant|proj|or)-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_)[\w-]{12,}"
        r"|sk-[A-Za-z0-9]{20,}"
        r"|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}"
        r"|AGE-SECRET-KEY-\w+|eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*)",
        r"(?<!\d)(?P<secret>\d{8,10}:AA[\w-]{30,})",  # Telegram's, which follows "bot" in a URL
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]+)",
        # Credentials in a header, a URL or a command.
        r"(?i)authorization[\"']?[ \t]{0,8}[:=][ \t]{0,8}[\"']?(?:[a-z]{3,10} )?"
        r"(?P<secret>[\w.~+/=-]{8,})",
        r"(?i)\bbearer[ \t]{1,8}(?P<secret>(?=[a-z]{0,40}[0-9_])[\w.~+/=-]{8,}|[\w.~+/=-]{16,})",
        r"(?im)\b(?:set-)?cookie:[ \t]{0,8}(?P<secret>[\w.-]{1,80}=[^\"'\n]+)",
        r"://[^\s:/@]{0,200}:(?P<secret>(?!\d+/)[^\s\"']{1,200}|[^\s/]{1,200})@",
        r"(?i)[?&](?:key|sig|signature|x-amz-signature)=(?P<secret>[^\s&\"']{8,})",
        r"(?<!\S)(?:-u|--user)[ =][\"']?[^\s:]{1,100}:(?P<secret>(?!\d+\b)[^\s\"']+)",
        r"\b(?:mysql\w{0,8} [^\n]{0,200}?(?<= )-p|(?:sshpass|login [^\n]{0,80}?) -p ?)"
        rf"(?P<secret>{_QUOTED}|\S+)",
        rf"(?i)--[a-z-]{{0,30}}{_SECRET_WORD}[ \t]{{1,8}}(?P<secret>{_QUOTED}|[^\s-]\S*)",
        # A passphrase of plain words that fills its line.
        r"(?m)^[ \t-]{0,20}\w{0,30}(?i:pass(?:word|phrase)): "
        r"(?P<secret>[a-z]++(?: \w++){2,7})\r?$",
        # NAME=value, "name": "value" and <name>value</name>.
        rf"(?i){_SECRET_WORD}(?:_?(?:base|id|hash|prod|\d))?\\?[\"'*]{{0,2}}[ \t]{{0,40}}"
        rf"(?::=|=>|[:=：])\**[ \t]{{0,40}}(?P<secret>{_QUOTED}|[^\s=]\S*)",
        rf"(?i){_SECRET_WORD}>(?P<secret>[^<\n]{{1,200}})</",
        # YAML's value on the next line or in a name and value pair, and a Markdown table's cell.
        rf"(?im){_SECRET_WORD}:[ \t]{{0,8}}(?:[>|]-?)?\r?\n[ \t]{{1,40}}(?P<secret>[^\s:]++)\r?$",
        rf"(?i){_SECRET_WORD}[\"']?,?\s{{1,40}}\"?value\"?:[ \t]{{0,8}}(?P<secret>{_QUOTED}|\S+)",
        rf"(?im){_SECRET_WORD}[ \t*]{{0,40}}\|[ \t]{{0,40}}"
        r"(?P<secret>(?=[a-z]{0,40}[^a-z\s|])[^\s|]{6,}+) {0,40}\|",
        # In a sentence. A plain word after "password is" may be one; "expired" is not.
        r"(?i)\bpass(?:word|phrase|code)(?: (?:for|of|on|to)(?: \S{1,40}){1,4}?)? (?:is|was):? "
        r"(?!(?:not|no|too|the|an?|in|on|still|now|being|wrong|incorrect|invalid|correct|weak|set"
        rf"|empty|missing|reset|[a-z]+ed)\b(?![^\s.,!?]))(?P<secret>{_QUOTED}|\S+)",
        rf"(?i)\b(?:{_SECRET_WORD}|key) (?:is |was |to )?"
        rf"(?P<secret>{_QUOTED}|(?=\S{{0,40}}\d)\S{{6,}})",
    )
]
_LONG_RUN = re.compile(r"[A-Za-z0-9+/_-]{32,}={0,2}")
_SECRET_VARIABLE = re.compile(r"(?i)(?:^|_)(?:(?:api)?key|token|secret|password|passwd)$")


def redact(text: str) -> str:
    """`text` with each secret masked. Mask before you cut: half a key matches no pattern."""
    for secret in sorted(_known_secrets(), key=len, reverse=True):
        text = text.replace(secret, MASK)
    for pattern in _PATTERNS:
        text = pattern.sub(_mask_group, text)
    return _LONG_RUN.sub(lambda run: MASK if _looks_random(run[0]) else run[0], text)


def _known_secrets() -> set[str]:
    """The secrets that this process holds, which need have no telling shape."""
    values = {value.strip() for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)}
    with suppress(SettingsError):
        values.update(key.reveal() for key in saved_keys().values())
    return {value for value in values if len(value) >= 8}


def _mask_group(match: re.Match[str]) -> str:
    start, end = match.span("secret")
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]


def _looks_random(run: str) -> bool:
    """Random keys keep switching between cases and digits. Paths, names and hashes don't."""
    kinds = [(c.isupper(), c.isdigit()) for c in run if c.isalnum()]
    switches = sum(a != b for a, b in pairwise(kinds))
    return len(set(kinds)) == 3 and switches > 0.42 * len(run)
