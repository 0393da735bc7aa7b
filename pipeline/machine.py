"""Sharing a machine's cores and GPUs among the stages that run side by side."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from typing import NamedTuple, Self

from stereoforge.parallel import usable_cores

CORES_PER_JOB = 8  # the small networks gain little from more


class Share(NamedTuple):
    cores: int
    gpu: str | None = None

    @property
    def environment(self) -> dict[str, str]:
        """Empty for a whole machine without a GPU, so that the results are those of a plain `dvc repro`."""
        threads = {"OMP_NUM_THREADS": str(self.cores)} if self.cores < usable_cores() else {}
        return threads | ({"CUDA_VISIBLE_DEVICES": self.gpu} if self.gpu else {})


def _gpus() -> list[str]:
    """Asking PyTorch would keep it in memory for as long as the flow runs."""
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [each for each in visible.split(",") if each.strip() not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    found = subprocess.run(["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"], capture_output=True, text=True)
    return found.stdout.split() if found.returncode == 0 else []


@dataclass
class Machine:
    """What is free. A stage that runs a network takes one of the `places`, and any other takes a single core."""

    cores: int
    cores_each: int
    places: list[str | None]  # a GPU each, if there are any

    @classmethod
    def for_jobs(cls, jobs: int, cores: int | None = None, gpus: list[str] | None = None) -> Self:
        cores, gpus = cores or usable_cores(), _gpus() if gpus is None else gpus
        jobs = min(jobs or len(gpus) or max(cores // CORES_PER_JOB, 1), cores)
        return cls(cores, cores // jobs, [gpus[job % len(gpus)] if gpus else None for job in range(jobs)])

    def take(self, *, network: bool) -> Share | None:
        if self.cores < (self.cores_each if network else 1) or (network and not self.places):
            return None
        share = Share(self.cores_each, self.places.pop(0)) if network else Share(1)
        self.cores -= share.cores
        return share

    def give_back(self, share: Share, *, network: bool) -> None:
        self.cores += share.cores
        self.places += [share.gpu] * network
