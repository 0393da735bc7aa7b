"""Progress as plain log lines, which read the same in a terminal, in CI and in Prefect's UI."""

import logging
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import TypeVar

log = logging.getLogger("stereoforge")
Item = TypeVar("Item")

SECONDS_BETWEEN_LINES = 10


class Progress:
    def __init__(self, label: str, total: int, done: int = 0) -> None:
        self.label, self.total, self.first = label, total, done
        self.started = self.shown = time.monotonic()

    def update(self, done: int, detail: str = "") -> None:
        now = time.monotonic()
        if done < self.total and now - self.shown < SECONDS_BETWEEN_LINES:
            return
        self.shown, elapsed = now, now - self.started
        remaining = timedelta(seconds=round(elapsed / (done - self.first) * (self.total - done)))
        timing = f"{remaining} left" if done < self.total else f"took {timedelta(seconds=round(elapsed))}"
        log.info("%s: %d/%d, %s%s", self.label, done, self.total, timing, detail and f", {detail}")


def track(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    progress = Progress(label, total)
    for done, item in enumerate(items, 1):
        yield item
        progress.update(done)
