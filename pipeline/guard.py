"""`python -m pipeline.guard COMMAND...` runs a command for as long as its own standard input stays open.

Started as the leader of a process group, it takes the whole group with it, however its parent ended. Prefect's
cancelling stops no child process.
"""

import os
import signal
import subprocess
import sys
import threading
import time

GRACE = 3  # seconds


def _end_with_input(closed: threading.Event) -> None:
    while os.read(0, 1024):
        pass
    closed.set()
    os.killpg(0, signal.SIGTERM)
    time.sleep(GRACE)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    closed, command = threading.Event(), subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # only now, or the command would inherit that
    (watcher := threading.Thread(target=_end_with_input, args=[closed], daemon=True)).start()
    status = command.wait()
    if closed.is_set():
        watcher.join()
    sys.exit(status)


if __name__ == "__main__":
    main()
