"""Set up Windows's own Python under wine, with the three packages, and run commands in it.

    python tests-integration/windows/wine.py prepare FOLDER
    python tests-integration/windows/wine.py python FOLDER -m pytest tests-integration/windows

It needs micromamba, uv, and Debian's wine, wine64 and binutils-mingw-w64-x86-64.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PYTHON = "3.11"  # Later ones call functions that wine 8 lacks.
PACKAGES = sorted((Path(__file__).parents[2] / "packages").glob("*/pyproject.toml"))
ZLIB = "/usr/x86_64-w64-mingw32/lib/zlib1.dll"  # Debian's wine needs it, and can't find it.

# Libraries written in Rust get their random bytes from a DLL that wine 8 lacks. This one only
# forwards the call to its older twin.
RANDOM_BYTES = "LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"


def prepare(folder):
    """Install Python once, and the packages and their tests' needs each time."""
    home = folder / "python"
    if not (home / "bcryptprimitives.dll").exists():
        install_python(folder, home)
    with tempfile.TemporaryDirectory() as built:
        for package in PACKAGES:
            run("uv", "build", "--quiet", "--wheel", "--out-dir", built, package.parent)
        wheels = list(Path(built).glob("*.whl"))
        run(
            *("uv", "pip", "install", "--quiet", "--target", home / "Lib/site-packages"),
            *("--python-platform=windows", f"--python-version={PYTHON}", "--no-sources", "pip"),
            *(f"{wheel}[mcp]" for wheel in wheels),
            *(f"--group={package}:test" for package in PACKAGES),
        )
        # Again, by the pip inside, which makes each command's .exe.
        options = ["--quiet", "--no-index", "--no-deps", "--force-reinstall"]
        python(folder, "-m", "pip", "install", *options, *wheels).check_returncode()


def install_python(folder, home):
    channel = ["--override-channels", "--channel=conda-forge", "--platform=win-64"]
    run("micromamba", "create", "--yes", "--quiet", *channel, "-p", home, f"python={PYTHON}")
    shutil.rmtree(home / "lib", ignore_errors=True)  # To Windows, that is Lib too.
    shutil.copy(ZLIB, home)
    wine(folder, "winecfg", "-v", "win10").check_returncode()
    (folder / "random.def").write_text(RANDOM_BYTES)
    dll = home / "bcryptprimitives.dll"
    run("x86_64-w64-mingw32-ld", "--shared", "--entry=0", "-o", dll, folder / "random.def")


def python(folder, *arguments):
    return wine(folder, folder / "python/python.exe", *arguments)


def wine(folder, *command):
    places = [folder / "python", folder / "python/Scripts", folder / "python/Library/bin"]
    env = {
        "HOME": str(folder),
        "LANG": "C.UTF-8",
        "PATH": os.environ["PATH"],
        "WINEDEBUG": "-all",
        # The C runtime that came with Python, as NumPy needs. And a crash waits for no debugger.
        "WINEDLLOVERRIDES": "ucrtbase=n,b;winedbg.exe=d",
        "WINEPATH": ";".join("Z:" + str(place).replace("/", "\\") for place in places),
        "WINEPREFIX": str(folder / "prefix"),
    }
    # Through a pipe, since Python under wine can't use every kind of file as a stream.
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(["wine", *command], env=env, **streams) as process:
        process.stdin.close()
        for line in process.stdout:
            print(line.decode(errors="replace").rstrip(), flush=True)
    return subprocess.CompletedProcess(command, process.returncode)


def run(*command):
    subprocess.run(command, check=True)


if __name__ == "__main__":
    action, place, *rest = sys.argv[1:]
    if action == "prepare":
        prepare(Path(place).resolve())
    else:
        sys.exit(python(Path(place).resolve(), *rest).returncode)
