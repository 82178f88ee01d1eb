"""Run one crontab line under a real cron daemon, which sees none of the machine's own crontabs."""

import os
import signal
import subprocess
import time

# In a private mount namespace, so these mounts hide the machine's files from this daemon alone.
_START = """
set -e
for folder in /run /var/spool /etc/cron.d; do
    [ ! -d $folder ] || mount -t tmpfs none $folder
done
for file in /etc/crontab /dev/log; do
    [ ! -e $file ] || mount --bind /dev/null $file
done
mkdir -p /var/spool/cron/crontabs
install -m 600 "$2" /var/spool/cron/crontabs/root
exec "$1" -f -L 0
"""


def tick(cron, folder, line):
    """Start the daemon, wait for it to run `line`, and return the status and the output."""
    shell, crontab, status, output = (folder / n for n in ("shell", "crontab", "status", "output"))
    shell.write_text(f'#!/bin/sh\n/bin/sh "$@" > {output} 2>&1\necho $? > {status}\n')
    shell.chmod(0o700)
    crontab.write_text(f'MAILTO=""\nHOME={folder}\nSHELL={shell}\n{line}\n', "utf-8")
    status.write_text("")
    command = ["unshare", "--mount", "sh", "-c", _START, "sh", cron, crontab]
    with subprocess.Popen(command, start_new_session=True) as daemon:
        try:
            end = time.monotonic() + 90
            while not status.read_text():
                assert daemon.poll() is None, "cron has stopped"
                assert time.monotonic() < end, "cron did not run the line"
                time.sleep(0.05)
        finally:
            if daemon.poll() is None:
                os.killpg(daemon.pid, signal.SIGTERM)
    return int(status.read_text()), output.read_text("utf-8")
