"""Child processes that never outlive the flow."""

import json
import os
import subprocess
import sys
import threading
import time
import urllib.request
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from stereoforge.errors import StereoforgeError


def guarded(command: list[str], **options: Any) -> subprocess.Popen:
    """It ends, with all its children, once its `stdin` is closed or this process has gone."""
    guard = [sys.executable, "-m", "pipeline.guard"]
    return subprocess.Popen([*guard, *command], stdin=subprocess.PIPE, start_new_session=True, **options)


def wait_for_server(api: str, server: subprocess.Popen) -> None:
    while server.poll() is None:
        with suppress(OSError), urllib.request.urlopen(f"{api}/health", timeout=1):
            return
        time.sleep(0.5)
    raise StereoforgeError("Prefect's server did not start; its messages above say why.")


class Dvc:
    def __init__(self, *, pulling: bool = False) -> None:
        self._options = ["--pull"] * pulling
        self._running: set[subprocess.Popen] = set()
        self._stopped, self._lock = False, threading.Lock()

    def run(self, arguments: list[str], listen: Callable[[str], None], environment: Mapping[str, str] = {}) -> bool:
        """Whether it succeeded. Without --wait-for-lock, DVC gives up on a busy repository even with its work done."""
        command = [sys.executable, "-m", "dvc", "--wait-for-lock", *arguments]
        with self._lock:
            if self._stopped:
                return False
            process = guarded(
                command,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env={**os.environ, **environment},
                encoding="utf-8",
                errors="replace",
            )
            self._running.add(process)
        with process:
            for line in filter(str.strip, process.stdout or ()):
                listen(line.rstrip())
            return process.wait() == 0

    def reproduce(self, stage: str, listen: Callable[[str], None], environment: Mapping[str, str]) -> bool:
        return self.run(["repro", *self._options, "--single-item", stage], listen, environment)

    def changed_stages(self) -> set[str]:
        lines: list[str] = []
        if not self.run(["status", "--json"], lines.append):
            raise StereoforgeError("\n".join(["`dvc status` failed:", *lines]))
        return set(json.loads(next(line for line in reversed(lines) if line.startswith("{"))))

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for process in self._running:
                if process.stdin:
                    process.stdin.close()
