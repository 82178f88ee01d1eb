"""A batch over Dask's worker processes, run from the code that the docs show."""

import re
import sys
from collections import Counter
from pathlib import Path

import pandas as pd

from typesafe_client.testing import MockServer

PAGE = Path(__file__).parents[2] / "packages/typesafe-client/docs/frames.md"
ROWS, LIMIT = 900, 80


def test_the_workers_stay_within_one_rate_limit_and_lose_no_row(user):
    program = re.findall(r"^```py\n(.*?)^```", PAGE.read_text("utf-8"), re.MULTILINE | re.DOTALL)[
        -1
    ]
    assert f"LIMIT, WORKERS = {LIMIT}," in program
    (user.folder / "judge.py").write_text(program)
    tickets = pd.DataFrame({"body": [f"ticket {n}" for n in range(ROWS)]})
    tickets.to_csv(user.folder / "tickets.csv", index=False)

    with MockServer(latency=0.3, rate_limit=LIMIT) as server:
        server.answer_with(lambda state, *_: int(state.split()[1]) / 1000)
        user.run(sys.executable, "judge.py", env=server.env, timeout=300)

    judged = pd.read_csv(user.folder / "judged.csv")
    assert list(judged["body"]) == list(tickets["body"])
    assert list(judged["refund"]) == [n / 1000 for n in range(ROWS)]
    # A row that met a 429 is sent again. A busy machine may bunch a few requests together.
    sends = Counter(request.json["state"] for request in server.requests)
    assert sends.total() - ROWS <= 0.01 * ROWS
