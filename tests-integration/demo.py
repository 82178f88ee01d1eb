"""What `nox -s demo` shows: the real commands, with no key, in the scratch folder that it names."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

SKILLS = Path(__file__).resolve().parents[1] / "packages/skill-router/examples/skills"
PROMPTS = [
    "merge these two PDF files",
    "this postgres query takes 40 seconds, why is it so slow?",
    "tell me a joke about penguins",
]
JOB = ["python", "-c", "print('the agent ran')"]


def show(*command):
    print(f"\n$ {shlex.join(command)}", flush=True)
    subprocess.run(command, check=True)


os.chdir(sys.argv[1])
os.environ.pop("TYPESAFE_API_KEY", None)
for app in ("TYPESAFE_CLIENT", "SKILL_ROUTER", "CRON_GATE"):
    os.environ[f"{app}_HOME"] = os.path.abspath(app.lower())

shutil.copytree(SKILLS, "skills")
for prompt in PROMPTS:
    show("skill-router", "suggest", prompt, "--skills", "skills")

Path("APPROVALS.md").write_text("deploy: waiting\n")
show("cron-gate", "define", "heartbeat", "--file", "APPROVALS.md")
show("cron-gate", "run", "heartbeat", "--", *JOB)
show("cron-gate", "run", "heartbeat", "--", *JOB)
print("(skipped: nothing changed)\n\n(someone edits APPROVALS.md)")
Path("APPROVALS.md").write_text("deploy: approved\n")
show("cron-gate", "run", "heartbeat", "--", *JOB)
show("cron-gate", "log", "heartbeat")
