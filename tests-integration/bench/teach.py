"""Time `teach`, `report` and `eval`, on a usual input and on one ten times as large.

    python tests-integration/bench/teach.py

The model answers at once, so the times of `teach --with` are the router's own share.
"""

import json
import random
import re
import shutil
import sys
import tempfile
from pathlib import Path
from pydoc_data.topics import topics

import timing

from typesafe_client.testing import MockServer

ROUTER = Path(sys.executable).with_name("skill-router")
SKILLS, ROWS, CONVERSATIONS = 100, 200, 100  # the usual input; a conversation is about 1 MB

# The yardstick for `report`: the least that a plain reader of transcripts does.
PARSE_ALL = """
import json, pathlib
for path in pathlib.Path.home().glob(".claude/projects/*/*.jsonl"):
    for line in path.open("rb"):
        json.loads(line)
"""

chance = random.Random(0)
WORDS = sorted(set(re.findall(r"\b[a-z]{4,}\b", " ".join(topics.values()))))


def words(count):
    return " ".join(chance.choices(WORDS, k=count))


def write_examples(prompt):
    names = re.findall(r'(?m)^\{"name": "(.*?)"', prompt)
    return json.dumps({name: [words(9) for _ in range(10)] for name in names})


def conversation(names):
    """Rows in the proportions of a real one, where nearly all the bytes are tools' output."""
    output = "\n".join(f'{number}\t    print("{words(5)}")' for number in range(60))
    result = {"role": "user", "content": [{"type": "tool_result", "content": output}]}
    call = {"role": "assistant", "content": [{"type": "text", "text": words(80)}]}
    listing = "\n".join(f"- {name}: {words(20)}" for name in names[:150])
    yield {"attachment": {"type": "skill_listing", "names": names[:150], "content": listing}}
    for turn in range(10):
        yield {"type": "user", "message": {"role": "user", "content": words(15)}}
        if turn == 3:
            yield {"type": "user", "toolUseResult": {"commandName": chance.choice(names)}}
        for _ in range(11):
            yield {"type": "assistant", "message": call}
            yield {"type": "user", "message": result, "toolUseResult": {"stdout": output}}


class User:
    """A home with skills, labelled rows and transcripts, all `times` the usual."""

    def __init__(self, home, times, server):
        self.home = home
        self.options = {"cwd": home, "env": {"HOME": str(home), "PATH": "", **server.env}}
        self.options["env"]["TYPESAFE_CHAT_API_KEY"] = server.env["TYPESAFE_API_KEY"]
        self.examples = home / ".config/skill-router/examples.jsonl"
        chat = f'[chat]\nbase_url = "{server.url}/v1"\nmodel = "any"\n'
        self.write(".config/skill-router/config.toml", chat)
        names = [f"skill-{number}" for number in range(SKILLS * times)]
        for name in names:
            text = f"---\nname: {name}\ndescription: {words(25)}\n---\n{words(600)}"
            self.write(f".claude/skills/{name}/SKILL.md", text)
        for file, count in (("rows", ROWS * times), ("taught", 10 * len(names))):
            rows = ({"text": words(9), "gold": chance.choice(names)} for _ in range(count))
            self.write(f"{file}.jsonl", "\n".join(map(json.dumps, rows)))
        for number in range(CONVERSATIONS * times):
            rows = "\n".join(map(json.dumps, conversation(names)))
            self.write(f".claude/projects/p/{number}.jsonl", rows)

    def write(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)

    def timer(self, command, afresh=False):
        def timer():
            if afresh:
                self.examples.unlink(missing_ok=True)
                shutil.rmtree(self.home / ".cache", ignore_errors=True)
            return timing.run([ROUTER, *command.split()], **self.options)[0]

        return timer


def main(folder, server):
    server.chat_with(write_examples)
    usual, large = (User(folder / str(times), times, server) for times in (1, 10))

    def scale(what, command, rounds=1, **options):
        timers = (user.timer(command, **options) for user in (usual, large))
        timing.scale(what, *timers, rounds=rounds)

    timing.sizes(f"{SKILLS} skills, {ROWS} rows, {CONVERSATIONS} MB of transcripts")
    scale("`teach --with --dry-run`", "teach --with chat --dry-run", afresh=True)
    scale(
        "`teach --from`, ten rows a skill, and the index", "teach --from taught.jsonl", afresh=True
    )
    scale("`teach --history`, and the index", "teach --history", afresh=True)
    scale("`teach --with chat`, and the index", "teach --with chat", afresh=True)
    scale("`teach --with`, with nothing new", "teach --with chat", rounds=3)
    scale("`eval`", "eval rows.jsonl")
    scale("`report`", "report", rounds=3)

    timing.targets("`report` on 1 GB")
    parse_all = timing.command(sys.executable, "-c", PARSE_ALL, **large.options)
    timing.compare("time, beside parsing each row", large.timer("report"), parse_all, 1, rounds=3)
    a, b = (timing.run([ROUTER, "report"], **user.options)[1] for user in (large, usual))
    measured = f"{a:.0f} MB against {b:.0f} MB"
    timing.report("memory, beside a tenth of it", measured, f"{a / b:.2f}×", "≤ 1.5×", a <= 1.5 * b)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, MockServer(record=False) as mock:
        main(Path(scratch), mock)
