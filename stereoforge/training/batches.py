"""Training batches as a pure function of the step, so that resuming needs no record of the data order."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch.utils.data import DataLoader, Dataset

from stereoforge.geometry.resize import crop, resize
from stereoforge.parallel import usable_cores
from stereoforge.sample import Sample, Samples
from stereoforge.settings.base import Training
from stereoforge.tensors import Batch, collate, in_background


@lru_cache(maxsize=2)
def _epoch_order(count: int, seed: int, epoch: int) -> NDArray:
    return np.random.default_rng((seed, epoch)).permutation(count)


def random_crop(
    sample: Sample, height: int, width: int, rng: Generator, zooming: float = 0.0, shrink: float = 1.0
) -> Sample:
    """A random window; a sample that is too small is enlarged first."""
    rows, columns = sample.left.shape[:2]
    scale = rng.uniform(shrink, 1) if shrink < 1 and rng.random() < 0.5 else 1
    if zooming or scale < 1:
        zoom = max(scale * np.exp(rng.uniform(-zooming, zooming)), height / rows, width / columns)
        return resize(random_crop(sample, round(height / zoom), round(width / zoom), rng), height, width)
    if (zoom := max(height / rows, width / columns)) > 1:
        rows, columns = max(round(rows * zoom), height), max(round(columns * zoom), width)
        sample = resize(sample, rows, columns)
    return crop(sample, int(rng.integers(rows - height + 1)), int(rng.integers(columns - width + 1)), height, width)


@dataclass(frozen=True)
class Batches(Dataset[Batch]):
    """Item `step` is this process's share of that step's batch, which is the same however many processes there are."""

    samples: Samples
    training: Training
    seed: int
    process: int = 0
    processes: int = 1

    @property
    def _share(self) -> range:
        return range(self.process, self.training.batch, self.processes)

    @property
    def weight(self) -> float:
        """Of this process's loss, so that the mean over processes is the mean over the batch."""
        return len(self._share) * self.processes / self.training.batch

    def __getitem__(self, step: int) -> Batch:
        first, last = step * self.training.batch, self.training.steps * self.training.batch - 1
        epochs_left = (last - first) // len(self.samples)  # whole ones
        # A process that is left over must still take part, with no weight.
        samples = [self._draw(first + place) for place in self._share or [0]]
        return collate(samples) | {"epochs_left": torch.tensor(epochs_left)}

    def ahead(self, steps: range, device: torch.device) -> Iterable[Batch]:
        """Read while the network works. A GPU needs processes to keep up, and only forking can hand them `samples`."""
        if device.type != "cuda" or sys.platform != "linux":
            return in_background(self.__getitem__, steps)
        workers = max(usable_cores() // torch.cuda.device_count() - 2, 1)
        return DataLoader(
            self, None, sampler=steps, num_workers=workers, pin_memory=True, multiprocessing_context="fork"
        )

    def _draw(self, position: int) -> Sample:
        epoch, place = divmod(position, len(self.samples))
        sample = self.samples[int(_epoch_order(len(self.samples), self.seed, epoch)[place])]
        rng = np.random.default_rng((self.seed, epoch, place))
        return random_crop(sample, *self.training.crop, rng, self.training.zoom, self.training.shrink)
