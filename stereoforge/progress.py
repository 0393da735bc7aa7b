"""Progress as plain log lines, which read the same in a terminal, in CI and in Prefect's UI."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import TypeVar

log = logging.getLogger("stereoforge")
Item = TypeVar("Item")

SECONDS_BETWEEN_LINES = 10


def abridged(problems: Sequence[str], shown: int = 5) -> list[str]:
    return [*problems[:shown], *[f"... and {len(problems) - shown} more."] * (len(problems) > shown)]


def warn_of(problems: Sequence[str]) -> None:
    for line in abridged(problems):
        log.warning("%s", line)


class Progress:
    def __init__(self, label: str, total: int, done: int = 0, unit: str = "") -> None:
        self.label, self.total, self.first, self.unit = label, total, done, unit
        self.started = self.shown = time.monotonic()

    def update(self, done: int, detail: str = "") -> None:
        now = time.monotonic()
        if done < self.total and now - self.shown < SECONDS_BETWEEN_LINES:
            return
        self.shown, elapsed = now, now - self.started
        remaining = timedelta(seconds=round(elapsed / max(done - self.first, 1) * (self.total - done)))
        timing = f"{remaining} left" if done < self.total else f"took {timedelta(seconds=round(elapsed))}"
        log.info("%s: %d/%d%s, %s%s", self.label, done, self.total, self.unit, timing, detail and f", {detail}")


def track(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    progress = Progress(label, total)
    for done, item in enumerate(items, 1):
        yield item
        progress.update(done)
