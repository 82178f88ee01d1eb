import sys

import pytest

from typesafe_client.kit.hermes import hermes_home

DEFAULT = "local/hermes" if sys.platform == "win32" else ".hermes"


@pytest.mark.parametrize(
    ("variable", "active", "expected"),
    [
        ("", {}, DEFAULT),
        ("", {DEFAULT: "default\n"}, DEFAULT),
        ("", {DEFAULT: "work\n"}, f"{DEFAULT}/profiles/work"),
        ("data", {DEFAULT: "work"}, "data"),
        ("data", {"data": "work"}, "data/profiles/work"),
        ("data/profiles/play", {"data": "work"}, "data/profiles/play"),
    ],
)
def test_the_home_follows_the_active_profile(tmp_path, monkeypatch, variable, active, expected):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path / "local"))
    monkeypatch.setenv("HERMES_HOME", variable and str(tmp_path / variable))
    for root, profile in active.items():
        (tmp_path / root).mkdir(parents=True)
        (tmp_path / root / "active_profile").write_text(profile)
    assert hermes_home() == tmp_path / expected
