"""Stands between the sidecar and a tool, so that no process outlives its run: `guard.py LIFELINE_FD COMMAND...`.

The sidecar holds the other end of the lifeline. When that closes, on purpose or because the sidecar died, or when the
tool exits, the guard ends all that the tool started. It exits as the tool did. It imports nothing of Waggle's.
"""

import contextlib
import ctypes
import os
import signal
import sys
import threading
import time

GRACE_S = 2
PR_SET_CHILD_SUBREAPER = 36
CANNOT_START = 127


def main(lifeline: int, argv: list[str]) -> int:
    # On Linux orphans are handed to us, so nothing can leave our tree. Elsewhere we note descendants as they appear.
    adopts_orphans = sys.platform == "linux" and ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    over, exit_codes = threading.Event(), []
    os.set_inheritable(lifeline, False)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: over.set())
    try:
        tool = os.posix_spawnp(argv[0], argv, os.environ, setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
    except OSError as error:
        print(f"{argv[0]}: {error.strerror}", file=sys.stderr)
        return CANNOT_START

    def reap() -> None:
        with contextlib.suppress(ChildProcessError):
            while True:
                pid, status = os.wait()
                if pid == tool:
                    exit_codes.append(os.waitstatus_to_exitcode(status))
                    over.set()

    def watch() -> None:
        os.read(lifeline, 1)
        over.set()

    reaper = threading.Thread(target=reap, daemon=True)
    reaper.start()
    threading.Thread(target=watch, daemon=True).start()

    import psutil  # only now, so that the tool does not wait for it

    seen: set[psutil.Process] = set()

    def survivors() -> list[psutil.Process]:
        seen.update(psutil.Process().children(recursive=True))
        seen.difference_update([process for process in seen if not process.is_running()])
        return list(seen)

    while not over.wait(None if adopts_orphans else 0.2):
        survivors()
    asked: set[psutil.Process] = set()
    started_s = time.monotonic()
    while (alive := survivors()) and (waited_s := time.monotonic() - started_s) < 2 * GRACE_S:
        for process in alive:
            with contextlib.suppress(psutil.Error):  # psutil checks the start time, so a reused pid is safe
                if waited_s > GRACE_S:
                    process.kill()
                elif process not in asked:
                    process.terminate()
        asked.update(alive)
        time.sleep(0.02)
    reaper.join(1)
    code = exit_codes[0] if exit_codes else -signal.SIGKILL
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    os._exit(main(int(sys.argv[1]), sys.argv[2:]))
