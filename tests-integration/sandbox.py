"""Run a command with a throw-away home, an empty environment and a loopback-only network.

Third-party agents and rivals run only this way. Linux only: it needs `unshare`.

    python tests-integration/sandbox.py --env NAME=VALUE pytest tests-integration/peers
"""

import argparse
import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile

SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1


def enter(variables, command):
    """Run this file again in a new network namespace, and return the command's exit status."""
    # A user namespace lets anyone do this, but would stop root's daemons from changing user.
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    folders = [os.path.dirname(sys.executable), os.path.dirname(shutil.which("node") or "")]
    with tempfile.TemporaryDirectory(prefix="sandbox-") as home:
        env = {
            "HOME": home,
            "LANG": "C.UTF-8",
            "PATH": os.pathsep.join([*filter(None, folders), "/usr/bin:/bin:/usr/sbin:/sbin"]),
            **dict(variable.split("=", 1) for variable in variables),
        }
        return subprocess.call([*unshare, sys.executable, __file__, "--inside", *command], env=env)


def raise_loopback():
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--env", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    if args.inside:
        raise_loopback()
        os.execvp(args.command[0], args.command)
    sys.exit(enter(args.env, args.command))
