"""skill-router's shipped weights and its speed, beside lockkeeper and MiniLM alone. Linux only.

Usage: python router.py ROSTER MODEL LOCKKEEPER [COOKBOOK.jsonl]

It runs a rival, so it belongs in the sandbox. `nox -s bench` fetches its inputs and sees to that.
"""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from skill_router import Router
from skill_router._eval.labels import read_labels
from skill_router._eval.measures import Outcome, measure
from skill_router._ranker.meaning import load_encoder
from skill_router._ranker.model import find_model

TRAINING = Path(__file__).parents[2] / "packages/skill-router/training"
HOOK = [shutil.which("skill-router-hook"), "claude"]
HOME = Path.home()
TIMED_PROMPTS = 41


class Hook:
    """A hook as a whole process, with the variables that give it a roster and a tier."""

    def __init__(self, command, **variables):
        self.command, self.env = command, os.environ | {k: str(v) for k, v in variables.items()}

    def run(self, prompt):
        event = json.dumps({"prompt": prompt, "hook_event_name": "UserPromptSubmit"})
        options = {"env": self.env, "cwd": HOME, "text": True, "capture_output": True}
        return subprocess.run(self.command, input=event, check=True, **options)

    def seconds(self, prompt):
        started = time.perf_counter()
        self.run(prompt)
        return time.perf_counter() - started

    def megabytes(self, prompt):
        """Through a small parent, since a child's peak starts at its parent's size."""
        parent = (
            "import os, sys; child = os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]);"
            "print(os.wait4(child, 0)[2].ru_maxrss, file=sys.stderr)"
        )
        watched = Hook([sys.executable, "-S", "-c", parent, *self.command], **self.env)
        return int(watched.run(prompt).stderr) * 1024 / 1e6


def install(roster, config, count):
    """Claude Code's folder of `count` skills. Past the roster's size they are renamed copies."""
    files = sorted(roster.rglob("SKILL.md"))
    for number in range(count):
        text = files[number % len(files)].read_text()
        name = re.search(r"(?m)^name: *[\"']?([\w.-]+)", text)[1]
        new = name if number < len(files) else f"{name}-{number}"
        (config / "skills" / new).mkdir(parents=True)
        (config / "skills" / new / "SKILL.md").write_text(text.replace(name, new, 1))
    return config


def our_hook(config, model=None):
    """An indexed hook, and the seconds that `index` took."""
    home = HOME / f"router-{config.name}-{bool(model)}"
    home.mkdir()
    hook = Hook(HOOK, CLAUDE_CONFIG_DIR=config, SKILL_ROUTER_HOME=home)
    if model:
        (home / "config.toml").write_text(f"embedding_model = {json.dumps(str(model))}")
    # Not `index`, which would download the default model.
    build = "import skill_router; skill_router.Router(host='claude').ranker().build()"
    return hook, Hook([sys.executable, "-c", build], **hook.env).seconds("")


def by_router(router):
    def route(row):
        decision = router.route(row.text)
        return Outcome(row, next((n for n, _ in decision.candidates), None), decision.skill)

    router.ranker().build()
    return lambda rows: [route(row) for row in rows]


def by_lockkeeper(hook):
    def route(row):
        found = re.search(r"- skill (\S+) ", hook.run(row.text).stdout)
        return Outcome(row, found and found[1], found and found[1])

    return lambda rows: [route(row) for row in rows]


def by_descriptions(skills, model, all_rows):
    """The nearest description, at the threshold that gives 5% needless over these very rows."""
    found = find_model(str(model), HOME)
    embed = load_encoder(found, found.identity(), HOME).uncentred
    vectors = np.array([embed(f"{skill.name}: {skill.description}") for skill in skills])
    near = {row: vectors @ embed(row.text) for row in all_rows}
    uncovered = sorted(near[row].max() for row in all_rows if not row.right)
    least = uncovered[int(len(uncovered) * 0.95)]

    def route(row):
        name = skills[near[row].argmax()].name
        return Outcome(row, name, name if near[row].max() > least else None)

    return lambda rows: [route(row) for row in rows]


def accuracy(roster, model, lockkeeper, files):
    base, local = Router(roster), Router(roster, embedding_model=str(model))
    skills = base.roster().skills
    sets = {title: read_labels(path, [s.name for s in skills])[0] for title, path in files.items()}
    methods = {
        "base": by_router(base),
        "local": by_router(local),
        "MiniLM over descriptions": by_descriptions(
            skills, model, [row for rows in sets.values() for row in rows]
        ),
        "lockkeeper": by_lockkeeper(lockkeeper),
    }
    print("| rows | method | top-1 | right | wrong | needless |\n|---|---|---|---|---|---|")
    for title, rows in sets.items():
        for name, method in methods.items():
            say(title, name, *(f"{rate.share:.2f}" for rate in measure(method(rows))))

    for number, line in enumerate((TRAINING / "rosters/shop.jsonl").read_text().splitlines()):
        (HOME / f"shop/{number}").mkdir(parents=True)
        (HOME / f"shop/{number}/SKILL.md").write_text(f"---\n{line}\n---\n")  # JSON is YAML.
    for name, setting in ("base", None), ("local", str(model)):
        router = Router(HOME / "shop", embedding_model=setting)
        names = [skill.name for skill in router.roster().skills]
        rows = read_labels(TRAINING / "held-back/shop.jsonl", names)[0]
        rates = measure(by_router(router)(rows))
        say("held back, 12 other skills", name, *(f"{rate.share:.2f}" for rate in rates))
    return [row.text for rows in sets.values() for row in rows]


def speed(roster, model, lockkeeper, prompts):
    base, base_build = our_hook(HOME / ".claude")
    local, local_build = our_hook(HOME / ".claude", model)
    large, large_build = our_hook(install(roster, HOME / "large", 10_000))
    hooks, timed = (lockkeeper, base, local, large), prompts[:: len(prompts) // TIMED_PROMPTS]
    rounds, decisions, router = [], [], Router(host="claude", cwd=HOME)
    for turn, prompt in enumerate(timed):
        rounds.append([hook.seconds(prompt) for hook in hooks])
        # Among the hooks, so that a slow spell of the machine falls on both alike.
        for other in prompts[turn :: len(timed)]:
            started = time.perf_counter()
            router.route(other)
            decisions.append(time.perf_counter() - started)
    theirs, ours, with_model, at_scale = map(statistics.median, zip(*rounds, strict=True))

    print("\n| skill-router | measured | figure | target | |\n|---|---|---|---|---|")
    for title, time_taken, yardstick, target in [
        ("base hook / lockkeeper", ours, theirs, 0.6),
        ("local hook / lockkeeper", with_model, theirs, 3),
        ("base hook, 10,000 skills / 176", at_scale, ours, 3),
        ("a decision in process / base hook", statistics.median(decisions), ours, 0.05),
    ]:
        ratio, times = time_taken / yardstick, f"{time_taken * 1e3:.1f} / {yardstick * 1e3:.0f} ms"
        say(title, times, f"{ratio:.3g}x", f"<= {target}x", "met" if ratio <= target else "MISSED")
    peak = max(map(base.megabytes, timed))
    say(
        "base hook's peak memory",
        "",
        f"{peak:.0f} MB",
        "<= 40 MB",
        "met" if peak <= 40 else "MISSED",
    )
    say("local hook's peak memory", "", f"{local.megabytes(timed[0]):.0f} MB", "", "")
    builds = f"{base_build:.1f} s; {local_build:.0f} s; {large_build:.0f} s"
    say("first index: base; local; base at 10,000", builds, "", "", "")


def say(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    roster, model, program, *cookbook = (Path(word).absolute() for word in sys.argv[1:])
    install(roster, HOME / ".claude", 176)
    for step in ("init", "rebuild"):
        subprocess.run([program, step], cwd=HOME, check=True, stdout=subprocess.DEVNULL)
    rival = Hook([program, "route-hook"])
    files = {
        **({"cookbook, fitted on": cookbook[0]} if cookbook else {}),
        "everyday, fitted on": TRAINING / "rows/everyday.jsonl",
        "held back": TRAINING / "held-back/hermes.jsonl",
    }
    speed(roster, model, rival, accuracy(roster, model, rival, files))
