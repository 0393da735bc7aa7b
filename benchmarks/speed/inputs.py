"""Inputs of any size for every command, made from the real pair that scikit-image ships."""

from pathlib import Path
from typing import Final

import cv2
import numpy as np

from stereoforge.datasets.middlebury import motorcycle
from stereoforge.datasets.shelf import Shelf
from stereoforge.geometry.resize import resize
from stereoforge.io.shards import write_shards
from stereoforge.io.writers import write_map
from stereoforge.sample import Image, Map, Sample
from stereoforge.settings.data import OwnData
from stereoforge.settings.structured_light import Projector
from stereoforge.synthesis.speckle import capture, dot_pattern
from stereoforge.upsampling.bicubic import shrink
from stereoforge.upsampling.data import as_rgbd

SMALL, LARGE = (376, 1240), (1184, 3920)  # KITTI's size, and ten times its pixels
FACTOR: Final = 8
Size = tuple[int, int]


def titled(size: Size) -> str:
    return f"{size[1]}×{size[0]}"


def search(size: Size) -> int:
    return 192 * size[1] // SMALL[1] // 16 * 16


def pair(size: Size) -> Sample:
    return resize(motorcycle(), *size)


def speckled(size: Size) -> tuple[Image, Image]:
    """A simulated infrared capture and its reference, both grey."""
    rng = np.random.default_rng(0)
    pattern = dot_pattern(size[0], size[1] + search(size), Projector().dot_density, rng)
    return capture(pair(size), pattern, Projector(), rng)[..., 0].copy(), (255 * pattern[:, : size[1]]).astype(np.uint8)


def small_depth(size: Size) -> Map:
    depth = resize(as_rgbd(motorcycle()), *size).depth
    assert depth is not None
    return shrink(depth, FACTOR)


def store(folder: Path, size: Size, frames: int) -> None:
    """A folder of `frames` files for each kind of input, and the speckle's reference."""
    sample, (infrared, reference) = pair(size), speckled(size)
    pictures: dict = {side: view[..., ::-1] for side, view in sample.views.items()} | {"infrared": infrared}
    for kind, values in (pictures | {"truth": sample.truth, "depth": small_depth(size)}).items():
        (first := folder / kind / f"0.{'png' if kind in pictures else 'pfm'}").parent.mkdir(parents=True)
        cv2.imwrite(str(first), values) if kind in pictures else write_map(first, values)
        for number in range(1, frames):
            first.with_stem(str(number)).hardlink_to(first)
    cv2.imwrite(str(folder / "reference.png"), reference)


def shelf(root: Path) -> Shelf:
    return Shelf(None, {"own": OwnData(path=str(root), test_share=0)})


def index_in_place(root: Path, index: Path) -> None:
    write_shards(index, [], shelf(root).training("own"))
