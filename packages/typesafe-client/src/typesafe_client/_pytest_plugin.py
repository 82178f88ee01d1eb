"""The `typesafe_mock` fixture. pytest loads this in every run, so it imports nothing early."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from .testing import MockServer


@pytest.fixture
def typesafe_mock(
    monkeypatch: pytest.MonkeyPatch, tmp_path_factory: pytest.TempPathFactory
) -> Iterator["MockServer"]:
    """A running MockServer that `Client()` uses, in place of the user's own settings and keys."""
    from ._config.backends import BACKENDS
    from .testing import MockServer

    monkeypatch.setenv("TYPESAFE_CLIENT_HOME", str(tmp_path_factory.mktemp("typesafe-client")))
    keys = [backend.variable for backend in BACKENDS.values() if backend.automatic]
    for variable in ("TYPESAFE_DEFAULT_MODEL", *keys):
        monkeypatch.delenv(variable, raising=False)
    with MockServer() as server:
        for variable, value in server.env.items():
            monkeypatch.setenv(variable, value)
        yield server
