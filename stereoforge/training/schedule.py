"""How far a run has come, and the learning rate there."""

import math
import time

from stereoforge.progress import Progress
from stereoforge.settings.base import Training


def learning_rate(training: Training, step: float) -> float:
    warm = math.ceil(training.warmup * training.steps)
    if step < warm:
        return training.learning_rate * (step + 1) / warm
    done = (step - warm) / (training.steps - warm)
    factors = {"linear": 1 - done, "cosine": (1 + math.cos(math.pi * done)) / 2, "constant": 1.0}
    return training.learning_rate * factors[training.decay]


class Schedule:
    """A budget of steps. Given `seconds`, the same curve is spread over that time, and the steps are only a ceiling."""

    def __init__(self, training: Training, seconds: float | None, label: str, step: int, spent: float) -> None:
        self.training, self.seconds, self.started = training, seconds, time.monotonic() - spent
        if seconds is None:
            self.progress = Progress(label, training.steps, step)
        else:
            self.progress = Progress(label, math.ceil(seconds), int(spent), unit=" s")

    @property
    def spent(self) -> float:
        return time.monotonic() - self.started

    def position(self, step: int) -> float:
        """From 0 to the budget's steps."""
        steps = self.training.steps
        return step if self.seconds is None else min(max(step, steps * self.spent / self.seconds), steps)

    def show(self, step: int, losses: str) -> None:
        if self.seconds is None:
            self.progress.update(step, losses)
        else:
            done = int(self.progress.total * self.position(step) / self.training.steps)
            self.progress.update(done, f"step {step}, {losses}")
