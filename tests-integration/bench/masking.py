"""The masker beside detect-secrets: the secrets that each finds, and the ordinary lines it flags.

Arguments: more files of ordinary text, such as logs.
"""

import random
import runpy
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import timing
from detect_secrets.core.scan import scan_file
from detect_secrets.settings import default_settings, get_settings

from typesafe_client.kit.redact import redact

SECRETS = Path(__file__).parents[2] / "packages/typesafe-client/tests/secrets"
samples = SimpleNamespace(**runpy.run_path(str(SECRETS / "samples.py")))


def masked_lines(text):
    pairs = zip(text.split("\n"), redact(text).split("\n"), strict=True)
    return {number for number, (before, after) in enumerate(pairs, 1) if before != after}


def flagged_lines(text):
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".txt") as file:
        file.write(text)
        file.flush()
        return {secret.line_number for secret in scan_file(file.name)}


def recall(title, cases):
    """We must remove every random part. detect-secrets need only flag some line."""
    ours = sum(not any(part[:6] in redact(text) for part in parts) for text, parts in cases)
    theirs = sum(bool(flagged_lines(text)) for text, _ in cases)
    timing.row(title, f"{len(cases):,}", f"{ours / len(cases):.1%}", f"{theirs / len(cases):.1%}")


def false_alarms(title, files):
    texts = [file.read_text("utf-8", "replace") for file in files]
    lines, cells = sum(text.count("\n") for text in texts), []
    for find in (masked_lines, flagged_lines):
        started = time.perf_counter()
        count = sum(len(find(text)) for text in texts)
        cells.append(f"{count / lines:.2%} in {timing.duration(time.perf_counter() - started)}")
    timing.row(title, f"{lines:,}", *cells)


def main():
    rng = random.Random(1)
    timing.table("secrets found", "cases", "redact", "detect-secrets")
    for title, secret in {
        "a strong password": "Kx7!plumTree",
        "32 hexadecimal digits": rng.randbytes(16).hex(),
        "a plain word": "marmalade",
    }.items():
        places = [(samples.in_place(place, secret), [secret]) for place in samples.PLACES]
        recall(f"{title}, in each place", places)
    tokens = [samples.token(form, rng) for form in samples.FORMATS * 10]
    recall(
        "ten tokens of each format",
        [(f'x("{token}")', [part for part in parts if len(part) > 5]) for token, parts in tokens],
    )

    timing.table("ordinary lines flagged", "lines", "redact", "detect-secrets")
    standard, installed = (Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib"))
    network = [
        file for name in ("http", "urllib", "logging") for file in standard.glob(f"{name}/*.py")
    ]
    false_alarms("Python's http, urllib and logging", network)
    false_alarms("requests", list(installed.glob("requests/*.py")))
    for file in map(Path, sys.argv[1:]):
        false_alarms(file.name, [file])


if __name__ == "__main__":
    with default_settings():
        # It would ask each issuer whether a token is live.
        verifier = "detect_secrets.filters.common.is_ignored_due_to_verification_policies"
        get_settings().disable_filters(verifier)
        main()
