"""Contenders take turns, so that a busy moment does not fall on one alone. Each has a process, and so its own peak."""

import multiprocessing
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

import torch

from stereoforge.tensors import best_device

Work: TypeAlias = Callable[[], object]
Contender: TypeAlias = Callable[[], Work]  # sets up, untimed, in the contender's process

ROUNDS, LEAST_SECONDS, MOST_SECONDS = 3, 3, 10
# A child starts with its parent's peak, so a small go-between starts the command.
GO_BETWEEN = """import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=2).pid, 0)
print(usage.ru_maxrss, os.waitstatus_to_exitcode(status))"""
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["torch", "cv2"])

_work: list[Work] = []


class Report(NamedTuple):
    """Work may return one, to add to what the race measures."""

    note: str = ""
    peak: int = 0  # KiB, in place of this process's


def _run(arguments: list[str], folder: Path | None, status: int) -> Report:
    done = subprocess.run([sys.executable, "-Sc", GO_BETWEEN, *arguments], cwd=folder, capture_output=True, text=True)
    if done.stdout.split()[1:] != [str(status)]:
        raise RuntimeError(f"{' '.join(arguments)} did not end with status {status}:\n{done.stderr}")
    return Report(peak=int(done.stdout.split()[0]))


def call(function: Callable, *arguments: object, **options: object) -> Contender:
    """A contender with nothing to set up."""
    return partial(partial, function, *arguments, **options)


def command(*arguments: object, folder: Path | None = None, status: int = 0) -> Contender:
    return call(_run, [str(each) for each in arguments], folder, status)


def _set_up(contender: Contender) -> None:
    torch.manual_seed(0)
    _work.append(contender())


def _lap() -> tuple[float, Report, float]:
    started, result = time.perf_counter(), _work[0]()
    if on_gpu := best_device().type == "cuda" and torch.cuda.is_initialized():
        torch.cuda.synchronize()
    seconds, report = time.perf_counter() - started, result if isinstance(result, Report) else Report()
    peak = report.peak or resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, report._replace(peak=peak), torch.cuda.max_memory_allocated() if on_gpu else 0


@dataclass(frozen=True)
class Race:
    title: str
    contenders: Mapping[str, Contender]  # the first is the baseline
    count: int = 1  # of frames or steps, by which times are divided
    once: bool = False  # for work that a second round would find done

    def _more(self, rounds: int, seconds: float) -> bool:
        if self.once:
            return not rounds
        return rounds < 2 or seconds < (MOST_SECONDS if rounds < ROUNDS else LEAST_SECONDS)

    def run(self) -> list[str]:
        """A line for each contender's best round."""
        with ExitStack() as stack:
            workers = {name: stack.enter_context(ProcessPoolExecutor(1, PROCESSES)) for name in self.contenders}
            for ready in [workers[name].submit(_set_up, each) for name, each in self.contenders.items()]:
                ready.result()
            rounds: list[dict] = []
            while self._more(len(rounds), sum(lap[0] for each in rounds[1:] for lap in each.values())):
                rounds.append({name: worker.submit(_lap).result() for name, worker in workers.items()})
        best = {name: min(each[name] for each in rounds) for name in workers}
        baseline, lines = next(iter(best.values()))[0], []
        for name, (seconds, report, _) in best.items():
            _, last, on_gpu = rounds[-1][name]
            memory = f"{last.peak / 2**10:6.0f} MB" + f" and {on_gpu / 2**20:.0f} MB on the GPU" * bool(on_gpu)
            lines.append(f"  {name:42}{seconds / self.count:9.4f} s {baseline / seconds:6.2f}× {memory}  {report.note}")
        return lines
