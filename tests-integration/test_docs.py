"""The docs' examples run, and their links lead somewhere.

A page's `python` and `console` blocks run in order, in a scratch folder that holds its package's
`examples`. Each `$ ` line must succeed and print the lines under it, where `...` stands for
anything. A page that says `<!-- judge: mock -->` has an unscripted mock as its judge.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from typesafe_client.testing import MockServer

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    page
    for pattern in ("README.md", "*/README.md", "packages/*/*.md", "packages/*/docs/*.md")
    for page in ROOT.glob(pattern)
    if not page.parent.name.startswith(".")
)
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def pages(having):
    found = [page for page in PAGES if re.search(having, page.read_text("utf-8"))]
    return pytest.mark.parametrize("page", found, ids=lambda page: str(page.relative_to(ROOT)))


def squeezed(text):
    return " ".join(text.split())


@pages(BLOCK)
def test_the_examples_run(page, user):
    text = page.read_text("utf-8")
    package = page.parent.parent if page.parent.name == "docs" else page.parent
    for examples in [*package.glob("examples"), *package.glob("packages/*/examples")]:
        shutil.copytree(examples, user.folder / examples.relative_to(package))
    with MockServer() as server:
        if "<!-- judge: mock -->" in text:
            user.env |= server.env
        for language, code in BLOCK.findall(text):
            if language == "python":
                user.run(sys.executable, "-c", code)
                continue
            for step in re.split(r"^\$ ", code, flags=re.MULTILINE)[1:]:
                command, shown = re.split(r"(?<!\\)\n", step, maxsplit=1)
                printed = user.run("bash", "-c", command, stderr=subprocess.STDOUT)
                pattern = ".*".join(
                    re.escape(part.strip()) for part in squeezed(shown).split("...")
                )
                assert re.fullmatch(pattern, squeezed(printed)), f"$ {command}\n{printed}"


@pages(r"\]\(")
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_nothing_tells_a_user_to_install_our_names_from_an_index():
    by_name = re.compile(
        r"""install (?:[^\n`#]* )?["']?(typesafe.client|skill.router|cron.gate)(?![\w/-]|\S* @)"""
    )
    files = [*PAGES, *ROOT.glob("packages/*/src/**/*.py")]
    lines = [line for file in files for line in file.read_text("utf-8").splitlines()]
    assert [
        line for line in lines if re.search(r"\b(pip|pipx|uv)\b", line) and by_name.search(line)
    ] == []
