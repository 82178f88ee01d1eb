"""The README's way from a labelled spreadsheet to a threshold to the other rows, on a real Ollama.

The model is tiny, so its accuracy says nothing of a real judge's.
"""

import csv
import re
import shlex
import shutil
from pathlib import Path

import openpyxl

PACKAGE = Path(__file__).parents[2] / "packages/typesafe-client"
README = (PACKAGE / "README.md").read_text("utf-8").replace("\\\n", "")


def from_readme(verb):
    flags = re.search(r"`(--backend chat [^`]+)`", README)[1].replace("NAME", "tiny")
    return shlex.split(
        re.search(rf"^\$ (typesafe {verb} .*)", README, re.MULTILINE)[1] + f" {flags}"
    )


def test_a_spreadsheet_gives_a_threshold_and_the_other_rows_get_decisions(ollama, user):
    shutil.copytree(PACKAGE / "examples", user.folder / "examples")
    rows = list(csv.reader((PACKAGE / "examples/labelled.csv").read_text("utf-8").splitlines()))
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(user.folder / "labelled.xlsx")

    measure = from_readme("eval")
    assert f"on {len(rows) - 1} rows" in user.run(*measure, timeout=1200)

    # The same rows as a workbook, and a target that even this model reaches.
    measure[measure.index("examples/labelled.csv")] = "labelled.xlsx"
    again = user.run(*measure, "--precision", "0.2", "--json")
    threshold = again["questions"]["team"]["recommendation"]["threshold"]
    assert (again["sent"], again["failed"]) == (0, 0)
    assert 0 < threshold < 1

    user.run(*(re.sub(r"^team=.*", f"team={threshold}", word) for word in from_readme("batch")))
    judged = list(csv.DictReader((user.folder / "judged.csv").read_text("utf-8").splitlines()))
    assert len(judged) == 3
    for row in judged:
        is_sure = float(row["team.probability"]) >= threshold
        is_real = "team" not in row["no_real_probabilities"]
        assert row["team.decision"] == (row["team"] if is_sure and is_real else "")
