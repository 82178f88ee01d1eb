"""Steps of a GitHub Actions job. A runner keeps nothing, so the state travels in its cache."""

import itertools
import math
import os
import re
import shlex
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit

from typesafe_client import Client, Endpoint, NoJudgeError, NotChosenError, TypeSafeError
from typesafe_client.kit.settings import read_toml

from .._definition import PATH_KEYS, SEAL
from .._errors import GateError
from .._tick.judge import client_for, judge_settings
from . import schedule
from .base import Installed, Job

MIN_MINUTES = 5  # between two scheduled runs

_WORKSPACE = "@cron-gate-workspace@"

_QUERIES = {  # Where each of a job's variables is in the output of `check --json`.
    "CRON_GATE_NAME": ".gate",
    "CRON_GATE_REASON": ".reason",
    "CRON_GATE_CHANGED": ".changed[]",
    "CRON_GATE_NEW": ".new // empty",
    "CRON_GATE_PROBABILITY": ".probability // empty",
}

_STEPS = """\
# For the schedule <cron>
- uses: actions/cache/restore@v6
  continue-on-error: true
  with:
    path: <home>/state
    key: <key>
    restore-keys: cron-gate.<name>.
- id: gate-<name>
  continue-on-error: true
  shell: bash
  env:
    CRON_GATE_HOME: <home><secret>
    DEFINITION: |
<definition>
  run: |
    mkdir -p "$CRON_GATE_HOME/gates"
    printf '%s' "$DEFINITION" > "$CRON_GATE_HOME/gates/<name>.toml"
    cron-gate check <name> --json > "$CRON_GATE_HOME/<name>.json" ||
      { [ $? -eq 3 ] && echo wake=false >> "$GITHUB_OUTPUT"; }
    cron-gate log <name> --last 1
- id: job-<name>
  if: steps.gate-<name>.outputs.wake != 'false'<timeout>
  shell: bash
  env:
    CRON_GATE_DECISION: <home>/<name>.json
  run: |
<command>
- if: steps.job-<name>.outcome == 'success'
  continue-on-error: true
  env:
    CRON_GATE_HOME: <home>
  run: cron-gate done <name>
- if: always() && steps.gate-<name>.outputs.wake != 'false' && steps.job-<name>.outcome != 'success'
  continue-on-error: true
  env:
    CRON_GATE_HOME: <home>
  run: cron-gate failed <name>
- uses: actions/cache/save@v6
  if: always()
  continue-on-error: true
  with:
    path: <home>/state
    key: <key>"""

_HEAD = """\
Put these steps after the checkout and a step that installs cron-gate. Start the workflow with
this, so that two runs never overlap. GitHub reads the schedule in UTC.

on:
  schedule:
    - cron: "{cron}"
concurrency: cron-gate-{name}
"""


class GitHub:
    """Prints the steps, and gives the top of the workflow in a note."""

    def install(self, job: Job) -> Installed:
        cron = _cron(job.schedule)
        content = {"version": 1, **read_toml(job.definition)}
        content.pop(SEAL, None)
        notes = [_HEAD.format(cron=cron, name=job.name)]
        notes += [text for entry in content["sources"] for text in _move_to_runner(entry, job)]
        notes += job.unapplied("failure_pattern", "idle_status")
        if any(source.kind == "git" for source in job.gate.sources):
            notes.append("A git source needs the history: give the checkout `fetch-depth: 0`.")
        secret = timeout = ""
        if job.gate.question:
            judge = _judge(job)
            content |= _pinned(judge)
            variable = judge.backend.variable
            secret = f"\n    {variable}: ${{{{ secrets.{variable} }}}}"
            notes.append(f"Save the judge's key as the repository's secret {variable}.")
            if judge.is_loopback:
                notes.append(f"Warning: a runner won't reach {judge.base_url}, so it will wake.")
        if job.gate.job_timeout:
            timeout = f"\n  timeout-minutes: {math.ceil(job.gate.job_timeout / 60)}"
        definition = _block(tomlkit.dumps(content), 6)
        parts = {
            "name": job.name,
            "cron": cron,
            "home": "${{ runner.temp }}/cron-gate",
            "key": f"cron-gate.{job.name}." + "${{ github.run_id }}.${{ github.run_attempt }}",
            "secret": secret,
            "timeout": timeout,
            "definition": definition.replace(_WORKSPACE, "${{ github.workspace }}"),
            "command": _block(_script(job), 4),
        }
        return Installed(re.sub(r"<(\w+)>", lambda match: parts[match[1]], _STEPS), tuple(notes))

    def uninstall(self, name: str) -> str:
        return f"Nothing was written for GitHub: remove the steps for {name} from the workflow."


def _cron(text: str) -> str:
    calendar = schedule.parse(text).calendar()
    minutes = calendar.times.get("minute", range(60))
    if any(later - earlier < MIN_MINUTES for earlier, later in itertools.pairwise(minutes)):
        raise GateError(f"GitHub runs a workflow every {MIN_MINUTES} minutes at most")
    return calendar.cron


def _script(job: Job) -> str:
    """The job's command, after each variable that it names and that `run` would have set."""
    line = shlex.join(job.command)
    exports = [
        f"export {variable}=$(jq -r '{query}' \"$CRON_GATE_DECISION\")"
        for variable, query in _QUERIES.items()
        if variable in line
    ]
    return "\n".join([*exports, line])


def _judge(job: Job) -> Endpoint:
    """Where the gate's question goes from this machine, whether or not the key is here."""
    try:
        try:
            return client_for(job.gate, job.settings).endpoint
        except NoJudgeError as error:
            named = {"backend": "typesafe"} if isinstance(error, NotChosenError) else {}
            settings: dict[str, Any] = named | judge_settings(job.gate, job.settings)
            return Client(**settings).endpoint
    except TypeSafeError as error:
        raise GateError(str(error)) from None


def _pinned(judge: Endpoint) -> dict[str, str]:
    """The settings that choose `judge` on a runner, which has none of this machine's."""
    settings = {"backend": judge.backend.name}
    if judge.is_custom:
        settings["base_url"] = judge.base_url
    if judge.model and judge.model != judge.backend.model:
        settings["model"] = judge.model
    return settings


def _move_to_runner(entry: dict[str, Any], job: Job) -> Iterator[str]:
    """The working folder is taken for the checkout. Yields a warning for each path outside it."""

    def moved(text: str) -> str | None:
        path = Path(os.path.abspath(job.gate.folder / os.path.expanduser(text)))
        inside = path.is_relative_to(job.folder)
        return (_WORKSPACE / path.relative_to(job.folder)).as_posix() if inside else None

    for key in filter(entry.__contains__, PATH_KEYS):
        if path := moved(entry[key]):
            entry[key] = path
        else:
            yield f"Warning: {entry[key]} is outside this folder, so a runner won't have it."
    if isinstance(words := entry.get("command"), list) and os.path.isabs(words[0]):
        words[0] = moved(words[0]) or os.path.basename(words[0])


def _block(text: str, indent: int) -> str:
    """A user's text as the lines of a YAML block, in which no expression is expanded."""
    text = "".join(c if c.isprintable() or c in "\n\t" else f"\\U{ord(c):08x}" for c in text)
    return textwrap.indent(text.strip().replace("${{", "${{ '${{' }}"), " " * indent)
