"""Samples as the super-resolution protocol wants them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from stereoforge.geometry.resize import crop
from stereoforge.geometry.warp import densify
from stereoforge.io.shards import Shards
from stereoforge.sample import LazySamples, Sample, mapped
from stereoforge.seeding import seeded
from stereoforge.tensors import as_map, as_tensor
from stereoforge.upsampling.bicubic import bicubic
from stereoforge.upsampling.grid import Grid
from stereoforge.upsampling.sensor import measure

SENSOR_FACTOR = 8 / 3  # as between RGB-D-D's phone and its truth


def as_rgbd(sample: Sample) -> Sample:
    """One view and a dense `depth`. Stereo truth serves as depth, its holes filled, as in the Middlebury test set."""
    depth = sample.truth if sample.depth is None else sample.depth
    if not np.isfinite(depth).all():
        depth = as_map(densify(as_tensor(depth)))
    return Sample(sample.name, {"left": sample.left}, depth=depth, coarse=sample.coarse)


def rgbd_corpus(folder: Path) -> LazySamples:
    """Those of its samples that have either kind of truth."""
    parts = (mapped(as_rgbd, Shards(folder, needs=[truth])) for truth in ("disparity", "depth"))
    return LazySamples([load for part in parts for load in part.loaders])


def with_sensor(sample: Sample, seed: int) -> Sample:
    """Unless a real sensor has given it `coarse` depth, a simulated one does."""
    if sample.coarse is not None:
        return sample
    assert sample.depth is not None
    lowest, span, size = sample.depth.min(), np.ptp(sample.depth) + np.float32(1e-6), sample.depth.shape
    grid = Grid.between(tuple(round(side / SENSOR_FACTOR) for side in size), size)
    with seeded(seed, sample.name):
        measured = measure(as_tensor((sample.depth - lowest) / span), grid, flawed=torch.tensor(True))
    return replace(sample, coarse=lowest + span * as_map(measured.depth))


def sensor_corpus(folder: Path, seed: int) -> LazySamples:
    """Its samples from a real sensor, or else all of them with a simulated one. `coarse` is enlarged, for cropping."""

    def enlarged(sample: Sample) -> Sample:
        coarse = with_sensor(sample, seed).coarse
        assert coarse is not None
        return replace(sample, coarse=bicubic(coarse, *sample.left.shape[:2]))

    real = Shards(folder, needs=["depth", "coarse"])
    return mapped(enlarged, real if len(real) else rgbd_corpus(folder))


def trimmed(sample: Sample, factor: int) -> Sample:
    """Without the bottom rows and right columns that make up no whole low-resolution pixel."""
    height, width = (extent // factor * factor for extent in sample.left.shape[:2])
    return crop(sample, 0, 0, height, width)
