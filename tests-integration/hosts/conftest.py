"""These tests run the real agent hosts, so they run only inside sandbox.py."""

import os
import socket
from pathlib import Path

import pytest
from fake_model import FakeModel


@pytest.fixture(scope="session")
def hosts_bin():
    """The folder that holds the hosts' commands."""
    if "HOSTS_BIN" not in os.environ:
        pytest.skip("the real hosts are needed: run `nox -s hosts`")
    interfaces = {name for _, name in socket.if_nameindex()}
    assert not any(name.startswith(("eth", "en", "wl")) for name in interfaces), "use sandbox.py"
    return Path(os.environ["HOSTS_BIN"])


@pytest.fixture
def model():
    with FakeModel() as model:
        yield model
