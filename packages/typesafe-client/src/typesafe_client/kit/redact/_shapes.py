"""Secrets that give themselves away: by their format, or as a jumbled word near a telling one."""

import re
from collections.abc import Iterator, Mapping

Span = tuple[int, int]

# How issuers begin their tokens.
_PREFIXES = r"""
    [spr]k_(?:live|test|prod)_ sk-[a-z]+- tsk?_ gsk_ vck_ xai- pplx- r8_ hf_ api_org_ nvapi-
    (?:[spr]k[-_.]|(?:pub)?key-|live_|test_|secret_)(?=\S{0,40}[^\W_]{16}) lsv2_ tvly-
    gh[pousr]_ github_pat_ gl(?:pat|cbt|dt|ffct|ft|imt|agent|oas|ptt|rt|soat)- GR1348941 ATATT ATBB
    npm_ pypi- rubygems_ CLOJARS_ dckr_pat_ AKC cmVmd sq[uap]_ sgp_ sntry[su]_ bkua_ CCIPAT_
    AIza ya29\. GOCSPX- 1//0 LTAI ABSK do[opr]_v1_ HRKU- fo1_ fm[12][ar]?_ tk-us- nfp_ v1\.0-
    t1\.(?=\S{90}) AQVN YC(?=\S{38}) (?:sc|ext|scauth|authress)_(?=\w+\.\w+\.acc) access-[a-z]+-
    hv[sbr]\. dp\.[a-z]{2,4}\. ops_ A3- AGE-SECRET-KEY- dnkey- tskey- sha256~ pul- ico- pnu_ API-
    xox[a-z][-.] xapp- SG\. xkeysib- NR[A-Z]{2}- gl(?:c|sa)_ dt0c01\. [ps]at\. ph[xc]_
    shp(?:at|ca|pa|ss)_ whsec_ sq0[a-z]{3}- EAA(?=\S{22}) FLW[A-Z]{4}[-_] shippo_ duffel_ EZ[AT]K
    dapi pscale_ sbp_ sb_secret_ 4b1d(?=\w*[G-Z]) sl\. p8e- fio-u- figd_ tfp_ rdme_ lin_api_ ntn_
    PMAK- pat-[a-z]{2}1- sm_[aps]at_ s-s4t2 bedrock-api-key- eyJ ZXlK
"""
_PREFIXED = re.compile(rf"(?a)(?<!\w)(?:{'|'.join(_PREFIXES.split())})([\w.~+/=-]{{11,}}[\w=-])")

_PRIVATE_KEY = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_OTHER_TOKENS = [
    r"(?:A3T\w|A[BKS]IA|ACCA)[A-Z0-9]{16}",  # AWS
    r"[\w~.]{3}\dQ~[\w~.-]{31,34}",  # Azure
    r"(?:SK|AC)[0-9a-f]{32}",  # Twilio
    r"AP[\dA-F](?=\w*[a-z])(?=\w*[A-Z])(?![A-Z][a-z]{3})[A-Za-z0-9]{16,80}",  # Artifactory
    r"[0-9a-z]{32}-(?:us\d\d?|[0-9a-h]{8}-[0-9a-h]{8})",  # Mailchimp, Mailgun
    r"\d{5,16}[:|%](?=[\w-]{0,40}[A-Z])[\w-]{27,40}",  # Telegram, Facebook
    r"[MNO][\w-]{22,27}\.[\w-]{6,7}\.[\w-]{27,40}",  # Discord
    r"pat\w{14}\.[0-9a-f]{64}",  # Airtable
    r"\w{14}\.atlasv1\.[\w=-]{60,}",  # Terraform
    r"\w{6}_\w{29}_mmk",  # MaxMind
    r"[sb]\.(?=\D{0,23}\d)[A-Za-z0-9]{24}",  # Vault
]
_FORMATS = {
    rf"(?a)(?:\b|(?<=bot))({'|'.join(_OTHER_TOKENS)})(?![A-Za-z0-9])": "",
    # A private key, also one whose end was cut off. A mere mention of one hides nothing after it.
    rf"(?s)(-----BEGIN {_PRIVATE_KEY}"
    r"(?=.{0,300}?(?:[A-Za-z0-9+/]{20}|-----END )|[A-Za-z0-9+/=\r\n]*+\Z)"
    r".*?(?:-----END [A-Z0-9 ]{0,45}-----|\Z))": "PRIVATE KEY",
    rf"\A([A-Za-z0-9+/=\s]*+-----END {_PRIVATE_KEY})": "PRIVATE KEY",
    r"Private-Lines: \d+\s++([A-Za-z0-9+/=\s]{1,8000}?)\s?(?:Private-|\Z)": "PuTTY",
    r"(\$(?:2[abxy]|[156y]|apr1|argon2\w+)\$[\w./$=,+]{20,})": "$",  # a password's hash
    # In a URL: its password, a token in place of its user, and a key or signature in its query.
    r"://[^\s:/@]{0,200}:(?!%s@|\$?\{)((?!\d+/)[^\s\"']{1,200}|[^\s/]{1,200})@": "@",
    r"(?<!ssh)://((?=[^\s:/@]{0,200}\d)[^\s:/@\"']{8,200})(?::|:x-oauth-basic)?@": "@",
    r"\w:([^\s:]{1,200})@(?:tcp|unix)\(": "@",
    r"(?i)[?&](?:key|code|sig|(?:x-amz-|x-goog-)?signature)=([^\s&\"']{8,})": "?",
    r"(?:hooks\.(?:slack|zapier)\.com/[a-z]+|discord(?:app)?\.com/api/webhooks"
    r"|webhook\.office\.com/\w+)/([\w/@+-]+)": "hook",
    r"(?m)^[\w.*-]{1,80}:(?:\d{4,5}|\*):[\w*-]{1,80}:[a-z][\w-]{0,80}:(\S+)$": ":",  # .pgpass
}

# Near one of these, a word that looks made up is taken for a secret.
_CUES = r"""
    pass(?!ed|:) pw psw secret token cred key auth(?!or[^i]) log.?[io]n sign.?in identified session
    cookie jwt bearer basic salt pepper psk community licen[cs]e connect access api client.?id dsn
    secure encrypt decrypt hmac unlock ldap (?:my|ms|p)?sql jdbc redis mongo smb ftp smtp(?!\[)
    net.use add.?user user.?add vault
    adafruit adobe airtable algolia alibaba asana atlassian aws beamer bitbucket bittrex cloudant
    cloudflare codecov cohere coinbase confluen contentful contribsys datadog discord droneci
    dropbox etsy facebook fastly finicity finnhub flickr freshbooks gitter gocardless heroku hubspot
    ibm intercom jfrog jira kraken kucoin launchdarkly linear linkedin looker mailchimp mailgun
    mapbox mattermost meraki messagebird netlify new.?relic nytimes okta plaid sendbird sentry snyk
    softlayer sonar sourcegraph squarespace sumo telegram travis twitch twitter typeform yandex
    zendesk
"""
_CUE = rf"(?i)(?:(?<![a-z])|(?-i:(?=[A-Z][a-z])))(?:{'|'.join(_CUES.split())})"
# Right after one of these, a jumbled word is a digest or an identifier.
_NO_CUE = re.compile(
    r"(?i)(?:sha-?\d{1,3}|md5|h1|hash|digest|checksum|commit|etag|rev|uuid"
    r"|(?<!client)(?<!client_)(?<!session)(?<!session_)id)[^\w,]{1,6}$"
)
_CANDIDATE = re.compile(r"(?a)[\w+/!@#$%^&*?~.-]{8,}+=*+")
_HUMP = r"(?:[A-Z][a-z]{2,15}+|Id|In|Is|Of|On|Or|To|By|At)"
_WORD = re.compile(
    rf"[A-Z]{{0,6}}[a-z]{{0,15}}+{_HUMP}*+\d{{0,5}}{_HUMP}*+"
    r"|[A-Z]{1,12}\d{0,4}|\d{1,8}|0x[\da-fA-F]+"
)


def line_before(text: str, position: int) -> str:
    """The near part of the line, up to `position`."""
    return text[max(0, position - 200) : position].rpartition("\n")[2]


def line_after(text: str, position: int) -> str:
    """The near part of the line, from `position` on."""
    return text[position : position + 400].partition("\n")[0].rstrip()


def search_all(patterns: Mapping[str, str], text: str) -> Iterator[re.Match[str]]:
    """Each pattern maps to a string that a text must hold, which saves compiling most of them."""
    for pattern, needed in patterns.items():
        if needed in text:
            yield from re.finditer(pattern, text)


def shaped_secrets(text: str) -> Iterator[Span]:
    yield from (token.span() for token in _PREFIXED.finditer(text) if _jumble(token[1]) >= 8)
    yield from (match.span(1) for match in search_all(_FORMATS, text))
    for match in _CANDIDATE.finditer(text):
        word, start = match[0].rstrip(".?"), match.start()
        if word.isalpha() or not (_jumble(word) or re.search(r"\d", word)):
            continue
        if _NO_CUE.search(text, max(0, start - 20), start):
            continue
        if _has_strong_password(word) or (_looks_made_up(word) and _is_cued(text, *match.span())):
            yield start, start + len(word)
        for run in re.finditer(r"[\w+/-]{32,}=*", word):
            if _is_random_key(run[0]):
                yield start + run.start(), start + run.end()


def _is_cued(text: str, start: int, end: int) -> bool:
    before, after = line_before(text, start), line_after(text, end)
    if not (before + after).strip(
        "\"'` \t"
    ):  # Alone on its line, it is what the last one announced.
        before = text[max(0, start - 200) : start].rstrip().rpartition("\n")[2]
    return bool(re.search(_CUE, before) or re.search(r"(?i)passw|token|secret|key\b", after[:50]))


def _looks_made_up(word: str) -> bool:
    """Whether it could be a key, or a password such as Summer2024, and is no path or version."""
    if re.fullmatch(r"[A-Za-z][a-z]{3,}(?:[A-Z][a-z]+)*(?:\d{2,6}[a-z]?|\d*[!@#$%]+\d*)", word):
        return bool(re.search(r"\d", word))
    if re.fullmatch(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", word):
        return True
    is_path = word.startswith(("/", "./", "../", "~/"))
    return _jumble(word) >= max(12, len(word) / 2) and not is_path and _switches(word) > 0.22


def _has_strong_password(word: str) -> bool:
    """Both cases, a digit and a symbol, as password rules demand; alone, or in user/WORD@host."""
    word = re.sub(r"^\w+/(.+)@[\w.-]+$", r"\1", word)
    kinds = ("[a-z]{2}", "[A-Z]", r"\d", r"[!@#$%^&*]\**[^*]|[!@#$%]")
    shape = re.fullmatch(r"[A-Za-z0-9](?:(?!%[0-9A-F]{2})[\w!@#$%^&*?+-]){7,40}", word)
    return bool(shape) and all(re.search(kind, word) for kind in kinds)


def _is_random_key(run: str) -> bool:
    """Hashes and identifiers are as long and as random, but they keep to one case."""
    has_all_kinds = all(re.search(kind, run) for kind in ("[a-z]", "[A-Z]", r"\d"))
    is_jumbled = _jumble(run) > 0.7 * len(run) and _switches(run) > 0.3
    return has_all_kinds and is_jumbled and not re.match(r"sha\d+-", run)


def _jumble(text: str) -> int:
    """How many of its characters are in parts that are no word, number or camelCaseName."""
    return sum(len(part) for part in re.findall(r"[A-Za-z\d]+", text) if not _WORD.fullmatch(part))


def _switches(text: str) -> float:
    """How often, for each character, a new run of letters or digits starts."""
    return len(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", text)) / len(text)
