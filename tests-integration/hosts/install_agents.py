"""Install the nine agents, at pinned versions, into one folder. Their commands go in FOLDER/bin.

    python tests-integration/hosts/install_agents.py FOLDER

Linux only; needs micromamba, npm and uv on PATH. Each part is kept once it is finished, until its
pin changes. No package's own install script is run: the agents run only inside sandbox.py.
"""

import os
import platform
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CPU = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]
NODE = "nodejs=24"  # OpenClaw needs it.
HERMES = "hermes-agent[mcp]==0.19.0"
# Each command's package, and its program there if only an install script would have linked it.
NPM = {
    "claude": (f"@anthropic-ai/claude-code-linux-{CPU}@2.1.358", "claude"),
    "codex": ("@openai/codex@0.177.4", None),
    "gemini": ("@google/gemini-cli@0.72.0", None),
    "copilot": ("@github/copilot@1.0.102", None),
    "opencode": (f"opencode-linux-{CPU}@1.19.5", "bin/opencode"),
    "openclaw": ("openclaw@2026.9.6", None),
    "pi": ("@mariozechner/pi-coding-agent@0.73.1", None),
    "qwen": ("@qwen-code/qwen-code@0.24.4", None),
}


def install_node(prefix):
    options = ["--yes", "--quiet", "--override-channels", "--channel=conda-forge"]
    subprocess.run(["micromamba", "create", *options, "--prefix", prefix, NODE], check=True)


def install_hermes(prefix):
    subprocess.run(["uv", "venv", "--quiet", "--python=>=3.11,<3.14", prefix], check=True)
    options = ["--quiet", "--compile-bytecode", f"--python={prefix}"]
    subprocess.run(["uv", "pip", "install", *options, HERMES], check=True)


def install_npm(package):
    options = ["--global", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
    return lambda prefix: subprocess.run(
        ["npm", "install", *options, "--prefix", prefix, package], check=True
    )


def provide(folder, command, pin, install, program):
    """Link FOLDER/bin/COMMAND to `program`, after installing it unless this pin is there."""
    prefix, link = folder / command, folder / "bin" / command
    finished = prefix / "pin.txt"
    if not (finished.exists() and finished.read_text() == pin):
        shutil.rmtree(prefix, ignore_errors=True)
        install(prefix)
        finished.write_text(pin)
    link.unlink(missing_ok=True)
    link.symlink_to((prefix / program).resolve(strict=True))
    print(f"{command}: {pin}", flush=True)


def main(folder):
    (folder / "bin").mkdir(parents=True, exist_ok=True)
    parts = [
        ("node", NODE, install_node, "bin/node"),
        ("hermes", HERMES, install_hermes, "bin/hermes"),
    ]
    for command, (package, program) in NPM.items():
        name = package.rpartition("@")[0]
        path = f"lib/node_modules/{name}/{program}" if program else f"bin/{command}"
        parts.append((command, package, install_npm(package), path))
    with ThreadPoolExecutor(2 * os.cpu_count()) as pool:
        list(pool.map(lambda part: provide(folder, *part), parts))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
