import time
from collections.abc import Callable

import numpy as np

ROUNDS = 3


def compare(title: str, count: int, contenders: dict[str, Callable[[], object]]) -> None:
    """The contenders take turns, so that a busy moment does not fall on one alone. The first is the baseline."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, run in contenders.items():
            started = time.perf_counter()
            run()
            times[name].append((time.perf_counter() - started) / count)
    medians = {name: float(np.median(each)) for name, each in times.items()}
    for name, seconds in medians.items():
        print(f"{title}, {name}: {seconds:.3f} s a frame, {seconds / next(iter(medians.values())):.2f}× the first")
