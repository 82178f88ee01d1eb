"""What `nox -s demo` shows: the real commands, with no key, in a scratch folder.

With an argument, it also saves what they printed as that SVG file, which the README shows.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI

SKILLS = Path(__file__).resolve().parents[1] / "packages/skill-router/examples/skills"
SCRIPT = """
# skill-router names the skill that fits a prompt, or says nothing.
skill-router suggest "why does this postgres query take 40 seconds?" --host claude | head -2
skill-router suggest "tell me a joke about penguins" --host claude | head -2

# cron-gate starts a scheduled agent only when there is something new.
cron-gate define triage --log app.log --match ERROR > /dev/null
cron-gate run triage -- echo "the agent runs"
echo "INFO served 200 requests" >> app.log
cron-gate run triage -- echo "the agent runs"
echo "ERROR the disk is full" >> app.log
cron-gate run triage -- echo "the agent runs"
cron-gate list
"""
# rich's own template would fetch a font from the web.
SVG = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">
<style>
.{unique_id}-matrix {{ font-family: monospace; font-size: {char_height}px }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">{matrix}</g>
</svg>
"""


def play(home, console):
    shutil.copytree(SKILLS, home / ".claude/skills")
    (home / "app.log").write_text("INFO started\n")
    env = {"HOME": str(home), "PATH": os.environ["PATH"]}
    for line in SCRIPT.strip().splitlines():
        if not line or line.startswith("#"):
            console.print(line, style="green")
            continue
        console.print(f"$ {line}", style="bold cyan")
        output = subprocess.check_output(line, shell=True, cwd=home, env=env, text=True)
        console.print(output, end="")


if __name__ == "__main__":
    console = Console(record=True, width=100, markup=False, highlight=False)
    with tempfile.TemporaryDirectory() as scratch:
        play(Path(scratch), console)
    for picture in sys.argv[1:]:
        console.save_svg(picture, title="", theme=MONOKAI, code_format=SVG, unique_id="demo")
