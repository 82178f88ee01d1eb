"""Steps of a GitHub Actions job. A runner keeps nothing, so the state travels in its cache."""

import os
import shlex
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit

from typesafe_client.kit.settings import read_toml

from .._definition import SEAL
from .base import Installed, Job

_PATHS = ("file", "changed", "cwd", "within")
_WORKSPACE = "@cron-gate-workspace@"

_STEPS = """\
- uses: actions/cache/restore@v4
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
    cron-gate check <name> || { [ $? -eq 3 ] && echo wake=false >> "$GITHUB_OUTPUT"; }
- id: job-<name>
  if: steps.gate-<name>.outputs.wake != 'false'
  shell: bash
  run: |
<command>
- if: always() && steps.gate-<name>.outputs.wake != 'false' && steps.job-<name>.outcome != 'success'
  continue-on-error: true
  env:
    CRON_GATE_HOME: <home>
  run: cron-gate failed <name>
- uses: actions/cache/save@v4
  if: always()
  continue-on-error: true
  with:
    path: <home>/state
    key: <key>"""


def install(job: Job) -> Installed:
    content = {"version": 1, **read_toml(job.definition)}
    content.pop(SEAL, None)
    warnings = [text for entry in content["sources"] for text in _move_to_runner(entry, job)]
    secret = "\n    TYPESAFE_API_KEY: ${{ secrets.TYPESAFE_API_KEY }}" if job.gate.question else ""
    steps = _STEPS.replace("<secret>", secret).replace("<home>", "${{ runner.temp }}/cron-gate")
    steps = steps.replace(
        "<key>", "cron-gate.<name>.${{ github.run_id }}.${{ github.run_attempt }}"
    )
    before, _, rest = steps.replace("<name>", job.name).partition("<definition>")
    between, _, after = rest.partition("<command>")
    definition = _block(tomlkit.dumps(content), 6).replace(_WORKSPACE, "${{ github.workspace }}")
    note = (
        "Put these steps after the checkout and a step that installs cron-gate. Give the workflow "
        "a `concurrency` group, so that two runs never overlap."
    )
    text = before + definition + between + _block(shlex.join(job.command), 4) + after
    return Installed(text, (note, *warnings))


def uninstall(name: str) -> str:
    return f"Nothing was written for GitHub: remove the steps for {name} from the workflow."


def _move_to_runner(entry: dict[str, Any], job: Job) -> Iterator[str]:
    """The working folder is taken for the checkout. Yields a warning for each path outside it."""

    def moved(text: str) -> str | None:
        path = Path(os.path.abspath(job.gate.folder / os.path.expanduser(text)))
        inside = path.is_relative_to(job.folder)
        return (_WORKSPACE / path.relative_to(job.folder)).as_posix() if inside else None

    for key in filter(entry.__contains__, _PATHS):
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
