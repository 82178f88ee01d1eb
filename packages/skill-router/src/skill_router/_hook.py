"""`skill-router-hook HOST`: the host's JSON in, the host's JSON out, and always exit 0."""

import json
import os
import sys
import time
from contextlib import suppress
from typing import Any, NoReturn

from typesafe_client import DeadlineError, InputError, SettingsError
from typesafe_client.kit.deadline import Deadline

from . import _log
from ._hosts import HOSTS, Host
from ._hosts.base import MAX_INPUT_BYTES
from ._models import Decision, Reason
from ._router import Router, where_it_failed
from ._settings import load_settings
from ._version import __version__

GRACE = 0.25  # seconds past the deadline, in which the router's own answer to it can arrive

_USAGE = f"""Usage: skill-router-hook {"|".join(HOSTS)}

  Read a host's prompt event on stdin. If a skill fits, print the host's reply
  with a hint; if not, print nothing. Always exits 0. `skill-router install`
  sets this up, and `skill-router log` shows what it decided.

Example:
  echo '{{"prompt": "merge these PDFs"}}' | skill-router-hook claude
"""


def main() -> NoReturn:
    """Answer one turn, and exit."""
    with suppress(BaseException):
        sys.stdout.write(_respond(sys.argv[1:]))
        sys.stdout.flush()
    # An ordinary exit would wait for a thread that is stuck on the judge or on stdin, and
    # would fail on a closed stdout.
    os._exit(0)


def _respond(arguments: list[str]) -> str:
    started = time.monotonic()
    if "--help" in arguments or "-h" in arguments:
        return _USAGE
    if "--version" in arguments:
        return f"skill-router-hook {__version__}\n"
    host = HOSTS.get(" ".join(arguments).lower())
    try:
        if host is None:
            raise InputError(f"the one argument must be a host: {', '.join(HOSTS)}")
        decision = Deadline(load_settings().timeout + GRACE).run(lambda: _decide(host))
    except InputError as error:
        decision = Decision(Reason.BAD_INPUT, detail=str(error))
    except SettingsError as error:
        decision = Decision(Reason.BAD_SETTINGS, detail=str(error))
    except DeadlineError:
        decision = Decision(Reason.TIMEOUT)
    except Exception as error:
        decision = Decision(Reason.ERROR, detail=where_it_failed(error))
    # Qwen Code runs the hook with an empty prompt after each tool call, which would fill the log.
    if decision.reason is not Reason.EMPTY:
        _log.record(decision, host.name if host else "hook", started)
    if decision.reason in (Reason.BAD_INPUT, Reason.BAD_SETTINGS):
        print(f"skill-router-hook: {decision.detail}", file=sys.stderr, flush=True)
    return json.dumps(host.reply(decision.hint)) + "\n" if host and decision.hint else ""


def _decide(host: Host) -> Decision:
    turn = host.read_turn(_read_payload(host))
    router = Router(host=host.name, cwd=turn.cwd, platform=turn.platform, listing=turn.listing)
    conversation = turn.session and f"{host.name} {turn.session}"
    return router.route(turn.prompt, conversation=conversation, loaded=turn.loaded)


def _read_payload(host: Host) -> dict[str, Any]:
    text = host.decode(sys.stdin.buffer.read(MAX_INPUT_BYTES + 1))
    with suppress(ValueError, RecursionError):
        if isinstance(payload := json.loads(text), dict):
            return payload
    raise InputError("the input is not a JSON object")
