"""The speed of each of skill-router's commands, MCP tools and calls, beside lockkeeper. Linux only.

Usage: python router_speed.py ROSTER MODEL LOCKKEEPER

It runs a rival, so it belongs in the sandbox. `nox -s bench` fetches its inputs and sees to that.
The judge is the mock, which answers at once: the judged times are our own share of a real one.
"""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import timing

from skill_router import Router
from skill_router._request import read_request
from typesafe_client.testing import MockServer

HOME = Path.home()
ROWS = Path(__file__).parents[2] / "packages/skill-router/training/rows/everyday.jsonl"
PROMPTS = [json.loads(line)["text"] for line in ROWS.read_text().splitlines()][::4]
LOG_LINE = "2027-01-04T09:00:01Z ERROR worker-{0} request {0} failed after 30 s at db.py:{0}\n"
BUILD = "import skill_router; skill_router.Router(host='claude').ranker().build()"


class User:
    """Someone whose Claude Code has `count` skills. Past the roster's size, renamed copies."""

    def __init__(self, roster, count, *, title="", model=None, taught=False):
        self.home = HOME / f"router-{count}{title}"
        config = HOME / (".claude" if count == 176 else f"claude-{count}")
        self.env = os.environ | {
            "CLAUDE_CONFIG_DIR": str(config),
            "SKILL_ROUTER_HOME": str(self.home),
        }
        self.home.mkdir()
        self.skills = config / "skills"
        if not config.exists():
            copy_skills(roster, self.skills, count)
        # Ten lines of each body stand in for ten examples: only their number and size matter here.
        self.examples = write_rows(self.home / "rows.jsonl", self.skills, 10)
        self.labels = write_rows(self.home / "labels.jsonl", self.skills, 1)
        if model:
            (self.home / "config.toml").write_text(f"embedding_model = {json.dumps(str(model))}")
        if taught:
            self.command("teach", "--from", self.examples, "--host", "claude")()
        # Not `index`, which would download the default model.
        self.first_index = timing.run([sys.executable, "-c", BUILD], env=self.env, cwd=HOME)[0]

    def command(self, *arguments, env=(), **options):
        program = ["skill-router", *map(str, arguments)]
        return timing.command(*program, env=self.env | dict(env), cwd=HOME, **options)

    def hook(self, prompts=PROMPTS, env=()):
        return hook(["skill-router-hook", "claude"], prompts, self.env | dict(env))

    def prompts_in_doubt(self):
        """Those that the base tier leaves to the embedding model."""
        with patch.dict(os.environ, self.env):
            ranker = Router(host="claude", cwd=HOME).ranker()
            return [text for text in PROMPTS if ranker.rank(read_request(text)).tier == "local"]

    def call(self, method, env=()):
        """A timer of a method of a Router that lives on, with each prompt in turn."""
        variables, prompts = self.env | dict(env), itertools.cycle(PROMPTS)
        with patch.dict(os.environ, variables):
            router = Router(host="claude", cwd=HOME)

        def timer():
            with patch.dict(os.environ, variables):
                arguments = [] if method == "roster" else [next(prompts)]
                return timing.call(getattr(router, method), *arguments)()

        timer()
        return timer


def copy_skills(roster, folder, count):
    files = sorted(roster.rglob("SKILL.md"))
    for number in range(count):
        text = files[number % len(files)].read_text()
        name = re.search(r"(?m)^name: *[\"']?([\w.-]+)", text)[1]
        new = name if number < len(files) else f"{name}-{number}"
        (folder / new).mkdir(parents=True)
        (folder / new / "SKILL.md").write_text(text.replace(name, new, 1))


def write_rows(path, skills, each):
    with path.open("w") as rows:
        for file in sorted(skills.glob("*/SKILL.md"))[:2000]:
            for line in re.findall(r"(?m)^[A-Z-][\w ,.'-]{30,160}$", file.read_text())[:each]:
                print(json.dumps({"text": line, "gold": file.parent.name}), file=rows)
    return path


def event(prompt):
    return json.dumps({"prompt": prompt, "hook_event_name": "UserPromptSubmit"})


def hook(command, prompts, env):
    """A timer of a hook's whole process, with each prompt in turn."""
    events = itertools.cycle(map(event, prompts))
    return lambda: timing.run(command, stdin=next(events), env=env, cwd=HOME)[0]


def peak_megabytes(user, prompt):
    """Through a small parent, since a child's peak starts at its parent's size."""
    parent = (
        "import os, sys; child = os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]);"
        "print(os.wait4(child, 0)[2].ru_maxrss, file=sys.stderr)"
    )
    command = [sys.executable, "-S", "-c", parent, "skill-router-hook", "claude"]
    options = {"env": user.env, "cwd": HOME, "text": True, "capture_output": True}
    done = subprocess.run(command, input=event(prompt), check=True, **options)
    return int(done.stderr) * 1024 / 1e6


def hooks(usual, roster, model, lockkeeper):
    for step in ("init", "rebuild"):
        timing.run([lockkeeper, step], cwd=HOME)
    rival = hook([lockkeeper, "route-hook"], PROMPTS, os.environ)
    taught = User(roster, 176, title="-taught", taught=True)
    local = User(roster, 176, title="-local", model=model)
    in_doubt, each = local.prompts_in_doubt(), len(PROMPTS)
    huge = User(roster, 10_000)

    timing.targets("skill-router's hook")
    timing.compare("base, beside lockkeeper", usual.hook(), rival, 0.5, rounds=each)
    timing.compare("base and taught, beside lockkeeper", taught.hook(), rival, 0.5, rounds=each)
    timing.compare("`[local]`, beside lockkeeper", local.hook(), rival, 2, rounds=each)
    timing.compare("the same, only prompts that load the model", local.hook(in_doubt), rival, 2)
    timing.compare("10,000 skills, beside 176", huge.hook(), usual.hook(), 3, rounds=11)
    timing.compare(
        "a decision in process, beside the hook", usual.call("route"), usual.hook(), 0.05
    )
    peak = peak_megabytes(usual, PROMPTS[0])
    timing.report("peak memory, base", "", f"{peak:.0f} MB", "≤ 40 MB", peak <= 40)
    peak = peak_megabytes(local, in_doubt[0])
    timing.row("peak memory, `[local]`", "", f"{peak:.0f} MB", "", "")
    for title, user in {"176 skills": usual, "`[local]`": local, "10,000 skills": huge}.items():
        timing.row(f"first index, {title}", "", timing.duration(user.first_index), "", "")


def everything(users, judge):
    def scale(what, timer_of, rounds=3):
        timing.scale(what, *map(timer_of, users), rounds=rounds)

    def commands(*arguments, **options):
        return lambda user: user.command(*arguments, **options)

    timing.sizes("176 skills, and 1,760")
    scale("hook", User.hook, 7)
    scale("hook, judged", lambda user: user.hook(env=judge))
    pastes = ["fix this\n" + "".join(map(LOG_LINE.format, range(n))) for n in (100, 1000)]
    timing.scale("hook, with 100 and 1,000 lines pasted", *(users[0].hook([p]) for p in pastes))

    host = ("--host", "claude")
    scale("`suggest`", commands("suggest", PROMPTS[0], *host))
    scale("`suggest`, judged", commands("suggest", PROMPTS[0], *host, env=judge))
    for name in ("skills", "status", "report"):
        scale(f"`{name}`", commands(name, *host))
    scale("`check`", commands("check", env=judge))
    scale("`config`", commands("config", "fits", "0.4"))
    scale("`log`", commands("log"))
    for name in ("install", "uninstall"):
        scale(f"`{name}`", commands(name, "claude"), 1)
    scale("`eval`, a row a skill", lambda user: user.command("eval", user.labels, *host), 1)

    for title, env in ("", {}), (", judged", judge):
        scale(f"`Router.route`{title}", lambda user, env=env: user.call("route", env), 11)
    scale("`Router.verdict`", lambda user: user.call("verdict", judge))
    scale("`Router.roster`", lambda user: user.call("roster"))

    for title, env in ("", {}), (", judged", judge):
        with ExitStack() as stack:
            servers = [
                timing.mcp_server(shutil.which("skill-router"), "mcp", *host, env=user.env | env)
                for user in users
            ]
            tools = [*map(stack.enter_context, servers)]
            timing.scale(f"MCP `route`{title}", *(tool("route", text=PROMPTS[0]) for tool in tools))
            if not env:
                timing.scale("MCP `skills`", *(tool("skills") for tool in tools))
    # Last, since it changes the index.
    teach = "`teach --from`, ten rows a skill"
    scale(teach, lambda user: user.command("teach", "--from", user.examples, *host), 1)


if __name__ == "__main__":
    roster, model, lockkeeper = (Path(word).absolute() for word in sys.argv[1:4])
    users = User(roster, 176), User(roster, 1760)
    hooks(users[0], roster, model, lockkeeper)
    with MockServer() as server:
        everything(users, server.env)
