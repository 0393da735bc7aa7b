"""Resizing and cropping that carry disparity and intrinsics along."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from stereoforge.sample import MAPS, Image, Sample

IN_PIXELS = ("disparity", "hints")


def resize_image(image: Image, height: int, width: int) -> Image:
    shrinking = width < image.shape[1]
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)


def resize_nearest(values: NDArray, height: int, width: int) -> NDArray:
    """Take the value under each new pixel's centre, so that holes and depth edges are never blended."""
    rows = ((np.arange(height) + 0.5) * values.shape[0] / height).astype(int)
    columns = ((np.arange(width) + 0.5) * values.shape[1] / width).astype(int)
    return values[np.ix_(rows, columns)]


def resize(sample: Sample, height: int, width: int) -> Sample:
    scale_y, scale_x = height / sample.left.shape[0], width / sample.left.shape[1]
    maps: dict = {key: resize_nearest(array, height, width) for key, array in sample.arrays().items() if key in MAPS}
    maps |= {key: maps[key] * np.float32(scale_x) for key in IN_PIXELS if key in maps}
    return replace(
        sample,
        views={name: resize_image(view, height, width) for name, view in sample.views.items()},
        calibration=sample.calibration and sample.calibration.resized(scale_x, scale_y),
        **maps,
    )


def at_most(sample: Sample, width: int | None) -> Sample:
    rows, columns = sample.left.shape[:2]
    return resize(sample, max(round(rows * width / columns), 1), width) if width and columns > width else sample


def crop(sample: Sample, top: int, left: int, height: int, width: int) -> Sample:
    """Cut the same window from every view. `visible` keeps describing the uncropped frames."""
    window = np.s_[top : top + height, left : left + width]
    maps: dict = {key: array[window] for key, array in sample.arrays().items() if key in MAPS}
    return replace(
        sample,
        views={name: view[window] for name, view in sample.views.items()},
        calibration=sample.calibration and sample.calibration.cropped(top, left),
        **maps,
    )
