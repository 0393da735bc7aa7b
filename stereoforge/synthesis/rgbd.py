"""Rendered scenes as a colour camera and a depth sensor would record them, each with its own flaws."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from stereoforge.sample import Image, Map, Sample
from stereoforge.seeding import seed_for


def _blur(values: NDArray, sigma: float) -> NDArray:
    return cv2.GaussianBlur(values, (0, 0), sigma) if sigma > 0.2 else values


def _ripples(rng: Generator, like: NDArray, period: float, channels: int = 1) -> NDArray:
    """Smooth noise of about unit deviation."""
    height, width = like.shape[:2]
    coarse = rng.standard_normal((int(height / period) + 2, int(width / period) + 2, channels), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def _displace(values: NDArray, by: NDArray, interpolation: int) -> NDArray:
    return cv2.remap(values, by, None, interpolation | cv2.WARP_RELATIVE_MAP, borderMode=cv2.BORDER_REPLICATE)


def _shadows(rng: Generator, nearness: Map) -> NDArray:
    """The light that is left beside and behind nearer things."""
    towards = np.broadcast_to(rng.normal(0, 6, 2).astype(np.float32), (*nearness.shape, 2)).copy()
    cast = _displace(nearness, towards, cv2.INTER_NEAREST) - nearness
    enclosed = _blur(nearness, rng.uniform(2, 7)) - nearness
    dark = _blur((8 * cast - 0.3).clip(0, 1), rng.uniform(0.7, 3)) * (cast > -0.02) * max(rng.uniform(-0.5, 0.5), 0)
    return (1 - dark) * (1 - rng.uniform(0, 0.45) * np.tanh(rng.uniform(5, 25) * enclosed.clip(min=0)))


def _photograph(rng: Generator, light: NDArray, softness: float) -> Image:
    grey = cv2.cvtColor(light, cv2.COLOR_RGB2GRAY)[..., None]
    light = grey + (light - grey) * (rng.uniform(0.6, 1.8) * (rng.random() > 0.07))
    light = _blur(light.clip(min=0) ** 2, softness) ** rng.uniform(0.35, 0.65)  # a lens blurs light, not pixel values
    light *= np.exp(rng.normal(0, 0.2) + rng.normal(0, 0.08, 3)).astype(np.float32)
    if softness and rng.random() < 0.3:
        light += rng.uniform(0.3, 1.2) * (light - _blur(light, 1.5))
    light += _blur(rng.standard_normal(light.shape, np.float32), rng.uniform(0, 0.8)) * 0.04 * rng.uniform() ** 3
    image = cv2.convertScaleAbs(light.clip(min=0), alpha=255)
    if rng.random() < 0.7:
        return image
    jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 98))])[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.uint8)


def _stray(rng: Generator, nearness: Map) -> Map:
    """Outlines that are shifted, wavy, ragged or fattened, as a sensor's are against the colour camera's."""
    by = rng.normal(0, 0.6, 2) + 0.5 * _ripples(rng, nearness, 40, 2)
    by += rng.uniform(0, 0.7) * _ripples(rng, nearness, rng.uniform(3, 12), 2)
    nearness = _displace(nearness, (by * np.exp(rng.uniform(-0.7, 1.1))).astype(np.float32), cv2.INTER_NEAREST)
    if rng.random() < 0.3:
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (rng.choice([3, 3, 5]),) * 2)
        change = rng.choice([cv2.MORPH_DILATE, cv2.MORPH_DILATE, cv2.MORPH_CLOSE, cv2.MORPH_OPEN, cv2.MORPH_ERODE])
        nearness = np.asarray(cv2.morphologyEx(nearness, change, disc), np.float32)
    return nearness


def recorded(scene: Sample, seed: int) -> Sample:
    """One view and its `depth`, which is a distance or a disparity, and spans about 0 to 1."""
    rng = np.random.default_rng(seed_for(seed, scene.name))
    nearness = (scene.truth - scene.truth.min()) / (np.ptp(scene.truth) + 1e-6)
    relief = _ripples(rng, nearness, period := rng.uniform(6, 50)) * _ripples(rng, nearness, 90).clip(0, 1)
    relief *= max(rng.uniform(-0.5, 1), 0)
    shade = _shadows(rng, nearness) * (1 + 0.05 * period * np.gradient(relief, axis=rng.integers(2)))
    nearness = nearness + 0.0008 * period * relief

    softness = rng.uniform(0.4, 1.2) * rng.choice([0, 1, 2], p=[0.2, 0.72, 0.08])
    image = _photograph(rng, scene.left * (shade[..., None] / 255).astype(np.float32), softness)
    if softness and rng.random() < 0.65:
        nearness = _stray(rng, nearness)
    depth = nearness if rng.random() < 0.5 else (far := rng.uniform(0.2, 1)) * (1 + far) / (nearness.clip(-0.1) + far)
    # Depth maps are often resampled or filtered, but one with a perfectly sharp picture is taken to be sharp too.
    if softness and rng.random() < 0.7:
        depth = _blur(depth, rng.uniform(0.4, 1.4))
    if softness and rng.random() < 0.4:
        depth = depth + rng.uniform(0.0005, 0.004) * _ripples(rng, depth, rng.uniform(1.5, 6))
    return Sample(scene.name, {"left": image}, depth=depth.astype(np.float32))
