"""A mock judgment server on loopback, for our tests and yours.

It checks the formats of requests and replies, and its answers are made up. Use the `typesafe_mock`
pytest fixture, run `typesafe mock`, or:

    with MockServer() as server:
        server.answer(risky=0.82, kind="fix", size=1)
        server.fail(Fault(status=429, retry_after=1))
        server.client().judge(...)
        assert len(server.requests) == 2
"""

from ._faults import FAULTS, Fault
from ._routes import Request
from ._server import MockServer

__all__ = ["FAULTS", "Fault", "MockServer", "Request"]
