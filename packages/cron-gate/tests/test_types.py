import re
import typing

import cron_gate
from cron_gate import Gates


def test_what_the_methods_return_can_be_imported_by_name():
    for method in (Gates.define, Gates.check, Gates.run, Gates.report, Gates.install):
        hints = typing.get_type_hints(
            method, localns={n: getattr(cron_gate, n) for n in cron_gate.__all__}
        )
        assert hints["return"] is getattr(cron_gate, hints["return"].__name__)


def test_gates_can_live_in_a_folder_of_their_own(tmp_path, home):
    gates = Gates(tmp_path / "own")
    assert gates.define("job", sources=[{"text": "x"}]).path == tmp_path / "own/gates/job.toml"
    assert [bool(gates.check("job")) for _ in range(2)] == [True, False]
    assert re.search(r"CRON_GATE_HOME=\S*own'? ", gates.install("job", "cron").text)
    assert not home.exists()
