"""The usual protocol's resampling. The kernel matters: OpenCV's cubic does not anti-alias, and scores differently."""

import numpy as np
import PIL.Image

from stereoforge.sample import Map


def bicubic(depth: Map, height: int, width: int) -> Map:
    return np.asarray(PIL.Image.fromarray(depth).resize((width, height), PIL.Image.Resampling.BICUBIC))


def shrink(depth: Map, factor: int) -> Map:
    """`depth` must have been trimmed to a multiple of `factor`."""
    return bicubic(depth, depth.shape[0] // factor, depth.shape[1] // factor)
