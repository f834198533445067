"""Runs a command in a network namespace that has only loopback: `python isolate.py COMMAND...`.

Where the system offers no such namespace the command runs as it is, and tests that start a vendor's CLI skip.
"""

import ctypes
import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys

SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1
PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL = 47, 4
# Not as a mapped root: Codex keeps a folder in /tmp for each user id, and root's is not ours.
AS_OURSELVES = ("--map-current-user", "--keep-caps")


def is_isolated():
    """Whether this process has no route to anywhere but loopback."""
    if sys.platform != "linux":
        return False
    with open("/proc/net/route") as ipv4, open("/proc/net/ipv6_route") as ipv6:
        return len(ipv4.readlines()) <= 1 and all(route.split()[-1] == "lo" for route in ipv6)


def main(command):
    if command[0] == "--inside":
        command = command[1:]
        with socket.socket() as sock:
            fcntl.ioctl(sock, SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", IFF_UP))
        ctypes.CDLL(None).prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)  # They were needed only for that.
    elif shutil.which("unshare"):
        unshare = ["unshare", "--net", *(AS_OURSELVES if os.geteuid() else ())]
        if subprocess.run([*unshare, "true"], capture_output=True).returncode == 0:
            command = [*unshare, sys.executable, __file__, "--inside", *command]
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
