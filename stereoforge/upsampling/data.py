"""Samples as the super-resolution protocol wants them."""

import numpy as np

from stereoforge.geometry.resize import crop
from stereoforge.geometry.warp import densify
from stereoforge.sample import Sample
from stereoforge.tensors import as_map, as_tensor


def as_rgbd(sample: Sample) -> Sample:
    """One view and a dense `depth`. Stereo truth serves as depth, its holes filled, as in the Middlebury test set."""
    depth = sample.truth if sample.depth is None else sample.depth
    if not np.isfinite(depth).all():
        depth = as_map(densify(as_tensor(depth)))
    return Sample(sample.name, {"left": sample.left}, depth=depth)


def trimmed(sample: Sample, factor: int) -> Sample:
    """Without the bottom rows and right columns that make up no whole low-resolution pixel."""
    height, width = (extent // factor * factor for extent in sample.left.shape[:2])
    return crop(sample, 0, 0, height, width)
