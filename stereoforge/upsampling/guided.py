"""The classical baseline: the guided filter (He, Sun and Tang, 2010), in its form for joint upsampling."""

import cv2
import numpy as np
from numpy.typing import NDArray

from stereoforge.sample import Image, Map
from stereoforge.upsampling.bicubic import bicubic


def _resized(channels: NDArray, height: int, width: int) -> NDArray:
    return np.dstack([bicubic(np.ascontiguousarray(each), height, width) for each in np.moveaxis(channels, -1, 0)])


def guided_filter(small: Map, rgb: Image, radius: int = 1, ridge: float = 3e-4) -> Map:
    """Depth is fitted locally as a linear function of colour, which then supplies the detail that bicubic lacks.

    The defaults are the best on rendered validation scenes.
    """

    def mean(values: NDArray) -> NDArray:
        return cv2.blur(values.reshape(*small.shape, -1), (2 * radius + 1,) * 2).reshape(values.shape)

    size, guide = rgb.shape[:2], rgb / np.float32(255)
    shrunk = _resized(guide, *small.shape)
    joint = np.dstack([shrunk, small]).astype(float)
    centre = mean(joint)
    covariance = mean(joint[..., :3, None] * joint[..., None, :]) - centre[..., :3, None] * centre[..., None, :]
    gains = mean(np.linalg.solve(covariance[..., :3] + ridge * np.eye(3), covariance[..., 3:])[..., 0])
    detail = guide - _resized(shrunk, *size)
    return bicubic(small, *size) + (_resized(gains.astype(np.float32), *size) * detail).sum(-1)
