"""The renderer's textures and cut-out shapes. They are the same in every process."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

SIZE = 256
LEVELS = 7  # mip levels, from 256 down to 4 texels
STENCIL_SIZE = 128

# Public-domain and CC0 photographs inside scikit-image's wheel. Its stereo pair is test data and must never be here.
PHOTOS = ("astronaut", "brick", "camera", "chelsea", "coffee", "coins", "grass", "gravel", "rocket", "text")
CROPS_PER_PHOTO = 4
EACH_PATTERN = 12
EACH_STENCIL = 24


def fractal_noise(rng: Generator, size: int, roughness: float, stretch: float = 1.0) -> NDArray:
    """Tileable noise of unit deviation, whose spectrum falls as frequency ** -roughness."""
    frequency = np.hypot(np.fft.fftfreq(size)[:, None] * stretch, np.fft.rfftfreq(size))
    frequency[0, 0] = np.inf
    phase = rng.standard_normal((*frequency.shape, 2)) @ np.array([1, 1j])
    noise = np.fft.irfft2(phase / frequency**roughness)
    return (noise / noise.std()).astype(np.float32)


def _clouds(rng: Generator) -> NDArray:
    roughness, stretch = rng.uniform(0.7, 1.6), rng.choice([1, 1, 1, 8])
    shared, *own = (fractal_noise(rng, SIZE, roughness, stretch) for _ in range(4))
    return 128 + 45 * shared[..., None] + 18 * np.dstack(own)


def _marble(rng: Generator) -> NDArray:
    veins = np.sin(rng.uniform(2, 8) * fractal_noise(rng, SIZE, rng.uniform(1.6, 2.2)))
    return 128 + 90 * np.tanh(rng.uniform(1, 5) * veins)[..., None] * rng.uniform(0.4, 1, 3)


def _leaves(rng: Generator) -> NDArray:
    """Overlapping shapes with a power law of sizes, which has the edge statistics of photographs."""
    canvas = np.full((SIZE, SIZE, 3), 128, np.uint8)
    count, corners = 700, rng.choice([3, 4, 12])
    radii = np.minimum(rng.uniform(2, 6) / np.sqrt(rng.uniform(0, 1, count)), 60)
    angles = rng.uniform(0, 6.3, (count, 1)) + np.arange(corners) * 2 * np.pi / corners
    outlines = rng.uniform(0, SIZE, (count, 1, 2)) + radii[:, None, None] * np.dstack([np.cos(angles), np.sin(angles)])
    colours = rng.uniform(30, 225, (count, 1)) + rng.normal(0, rng.uniform(5, 50), (count, 3))
    for outline, colour in zip(outlines.astype(np.int32), colours.tolist(), strict=True):
        cv2.fillConvexPoly(canvas, outline, colour, cv2.LINE_AA)
    return canvas


def _tiles(rng: Generator) -> NDArray:
    """Stripes, checks, bricks and windows: the repeating patterns that make matching ambiguous."""
    rows, columns = np.mgrid[:SIZE, :SIZE]
    height, width = rng.choice([16, 32, 64, SIZE]), rng.choice([16, 32, 64])
    columns = (columns + rng.integers(2) * (rows // height % 2) * width // 2) % SIZE
    tones = rng.normal(0, rng.choice([0, 10, 30]), (SIZE, SIZE, 1))[rows // height, columns // width]
    checks = rng.integers(2) * ((rows // height + columns // width) % 2 - 0.5)[..., None] * 100
    joint = rng.uniform(0.08, 0.5) * min(height, width)
    joints = ((rows % height < joint) | (columns % width < joint))[..., None]
    return cv2.GaussianBlur(np.where(joints, rng.choice([30, 225]), 128 + tones + checks).repeat(3, 2), (0, 0), 0.7)


def _markings(rng: Generator) -> NDArray:
    """Lettering and lines on a plain ground."""
    canvas = np.full((SIZE, SIZE, 3), 150, np.uint8)
    for _ in range(rng.integers(4, 30)):
        colour, start = rng.uniform(0, 255, 3).tolist(), rng.integers(0, SIZE, 2).tolist()
        if rng.random() < 0.3:
            cv2.line(canvas, start, rng.integers(0, SIZE, 2).tolist(), colour, int(rng.integers(1, 6)), cv2.LINE_AA)
        else:
            word = "".join(map(chr, rng.integers(48, 123, 8)))
            cv2.putText(canvas, word, (start[0] - 40, start[1]), 0, rng.uniform(0.4, 1.6), colour, 2, cv2.LINE_AA)
    return canvas


def _photo_crops(rng: Generator, name: str) -> list[NDArray]:
    import skimage.data

    photo = np.atleast_3d(getattr(skimage.data, name)()) * np.ones(3, np.uint8)
    shorter = min(photo.shape[:2])
    crops = []
    for side in rng.integers(min(shorter, 200), shorter + 1, CROPS_PER_PHOTO):
        top, left = (rng.integers(0, extent - side + 1) for extent in photo.shape[:2])
        crops.append(cv2.resize(photo[top : top + side, left : left + side], (SIZE,) * 2, interpolation=cv2.INTER_AREA))
    return crops


PATTERNS: tuple[Callable[[Generator], NDArray], ...] = (_clouds, _marble, _leaves, _tiles, _markings)
CLOUDS = range(EACH_PATTERN)
PHOTO_CROPS = range(len(PATTERNS) * EACH_PATTERN, len(PATTERNS) * EACH_PATTERN + len(PHOTOS) * CROPS_PER_PHOTO)
TEXTURE_COUNT = PHOTO_CROPS.stop


@cache
def texture_bank() -> NDArray[np.uint8]:
    """TEXTURE_COUNT × texels × 3: each texture's mip levels, flattened one after another."""
    rng = np.random.default_rng(0)
    images = [pattern(rng) for pattern in PATTERNS for _ in range(EACH_PATTERN)]
    images += [crop for name in PHOTOS for crop in _photo_crops(rng, name)]
    return np.stack([_mip_levels(image.clip(0, 255).astype(np.uint8)) for image in images])


def _mip_levels(image: NDArray) -> NDArray:
    levels = [cv2.resize(image, (SIZE >> level,) * 2, interpolation=cv2.INTER_AREA) for level in range(LEVELS)]
    return np.concatenate([level.reshape(-1, 3) for level in levels])


def _blob(rng: Generator, x: NDArray, y: NDArray) -> NDArray:
    return 1.8 - 3.2 * np.hypot(x, y) ** 2 + 0.7 * fractal_noise(rng, STENCIL_SIZE, rng.uniform(1.8, 2.8))


def _polygon(rng: Generator, x: NDArray, y: NDArray) -> NDArray:
    corners = rng.integers(3, 12)
    angles = (np.arange(corners) + rng.uniform(0, 0.9, corners)) * 2 * np.pi / corners
    outline = rng.uniform(0.3, 1, (corners, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    large = np.zeros((4 * STENCIL_SIZE,) * 2, np.float32)
    cv2.fillPoly(large, [((outline + 1) * 2 * STENCIL_SIZE).astype(np.int32)], 1)
    return cv2.resize(cv2.blur(large, (5, 5)), x.shape, interpolation=cv2.INTER_AREA) - 0.5


def _foliage(rng: Generator, x: NDArray, y: NDArray) -> NDArray:
    """Leaves, or bare branches along the lines where the same noise crosses zero."""
    bare = rng.random() < 0.3
    leaves = cv2.GaussianBlur(
        fractal_noise(rng, STENCIL_SIZE, rng.uniform(0.5, 1.2)), (0, 0), rng.uniform(1, 2) + 3 * bare
    )
    if bare:
        return 0.35 * (1 - np.hypot(x, y) ** 2) - np.abs(leaves / leaves.std())
    return rng.uniform(0.5, 2) - 3.5 * np.hypot(x, y) ** 2 + leaves / leaves.std()


def _lattice(rng: Generator, x: NDArray, y: NDArray) -> NDArray:
    """Fences, frames and spoked wheels."""
    wheel = rng.random() < 0.25
    across, along = (np.arctan2(y, x) / np.pi, np.hypot(x, y)) if wheel else (x, y)
    bars = np.cos(np.pi * rng.integers(1, 9) * across) - rng.uniform(0.3, 0.85)
    rails = np.cos(2 * np.pi * rng.integers(1, 3) * along) - rng.uniform(0.6, 0.9)
    return np.minimum(np.maximum(bars, rails), 8 * (1 - np.abs(along)))


STENCILS = (_blob, _polygon, _foliage, _lattice)
BLOBS, POLYGONS, FOLIAGE, LATTICES = (range(i * EACH_STENCIL, (i + 1) * EACH_STENCIL) for i in range(len(STENCILS)))


@cache
def stencil_bank() -> NDArray[np.float32]:
    """Smooth fields over a surface's [−1, 1]², positive where it is solid. Their outlines stay sharp when enlarged."""
    rng = np.random.default_rng(1)
    x, y = np.meshgrid(*[np.linspace(-1, 1, STENCIL_SIZE)] * 2)
    return np.stack([shape(rng, x, y) for shape in STENCILS for _ in range(EACH_STENCIL)]).astype(np.float32)
