"""Files in which every value is a secret, and their lines in a diff, a search or a manifest."""

import re
from collections.abc import Iterator
from fnmatch import translate

from ._shapes import Span

_FOLDERS = {".ssh", ".gnupg", ".aws", ".kube"}
_FILES = """
    .env* *.env *.env[!a-z]* env.bak *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx
    id_rsa* id_dsa* id_ecdsa* id_ed25519* [._]netrc .pgpass .my.cnf .npmrc .pypirc .htpasswd
    *credentials *credentials.json service?account*.json secrets.* keys.toml auth.json *.tfvars
    token.txt token.json api?key api?key.txt .dev.vars
"""
_FILE_PATTERN = "|".join(map(translate, _FILES.split()))
# A line's value: what follows its name, or all of it if it has none.
_VALUE = r"""(?:[ \t]*(?:export )?"?[A-Za-z_][\w.-]{0,80}"? ?[=:] ?(?![=\r\n]|$))?([^\r\n]+)"""


def is_secret_file(path: str) -> bool:
    """Whether `path` names a file that is made to hold secrets, such as `.env` or `id_rsa`."""
    *folders, name = re.split(r"[/\\]", path.lower())
    return not _FOLDERS.isdisjoint([*folders, name]) or bool(re.match(_FILE_PATTERN, name))


def in_secret_files(text: str) -> Iterator[Span]:
    if "@@ " in text:
        yield from _in_diff(text)
    for line in re.finditer(rf"(?m)^([\w./\\-]{{1,300}}+):(?:\d+:)?(?=\w+ ?[=:]){_VALUE}", text):
        if is_secret_file(line[1]):  # as grep prints it
            yield line.span(2)
    if "Secret" in text:
        yield from _in_kubernetes_secrets(text)


def _in_diff(text: str) -> Iterator[Span]:
    header = r"(?m)^(?:diff -.*\n(?:[a-zA-Z].*\n){0,6}?)?--- (.+)\n\+\+\+ (.+)\n(?=@@)"
    files = list(re.finditer(header, text))
    for file, end in zip(files, [*(file.start() for file in files), len(text)][1:], strict=True):
        if any(is_secret_file(path.partition("\t")[0].strip('"\r')) for path in file.groups()):
            # A hunk's first line repeats a line from above the hunk.
            lines = re.compile(rf"(?m)^(?:@@.*?@@+ |[ +-]){_VALUE}").finditer(text, file.end(), end)
            yield from (line.span(1) for line in lines)


def _in_kubernetes_secrets(text: str) -> Iterator[Span]:
    if re.search(r'"kind": ?"Secret"', text):
        string = r'"((?:[^"\\]|\\.)*+)"'
        entry = re.compile(rf"\s*+{string}: ?{string},?")
        for data in re.finditer(r'"(?:stringD|d)ata": ?\{', text):
            end = data.end()
            while match := entry.match(text, end):
                yield match.span(2)
                end = match.end()
    for document in re.finditer(r"(?m)(?:^(?!---).*\n?)+", text):
        if not re.search(r"kind: [\"']?Secret\b", document[0]):
            continue
        block = re.compile(r"(?m)^[+-]?( *)(?:stringD|d)ata:\s*?\n((?:[+-]?\1 .*\n?)+)")
        for data in block.finditer(text, *document.span()):
            lines = re.compile(rf"(?m)^[+-]?{_VALUE}").finditer(text, *data.span(2))
            yield from (line.span(1) for line in lines)
