"""Colour and depth pairs for guided super-resolution, each in the unit of its scores."""

from functools import partial
from pathlib import Path

import h5py
import numpy as np

from stereoforge.datasets.layout import Loaders, complete, find
from stereoforge.io.images import read_image, read_values, reading
from stereoforge.sample import Map, Sample

NYU_TRAINING_FRAMES = 1000  # this task's split, not monocular depth's 795 and 654


def _depth(path: Path, scale: float) -> Map:
    # These maps are hole-filled, and the protocol scores every pixel, so zero is a value like any other.
    return read_values(path).astype(np.float32) * np.float32(scale)


def _read(name: str, scale: float, colour: Path, depth: Path, coarse: Path | None = None) -> Sample:
    sensor = _depth(coarse, scale) if coarse else None
    return Sample(name, {"left": read_image(colour)}, depth=_depth(depth, scale), coarse=sensor)


def _partner(colour: Path, name: str) -> Path:
    """Beside the colour picture, or in a `Depth` folder beside its own."""
    places = [colour.parent, *sorted(colour.parents[1].glob("Depth*"))]
    return next((path for place in places if (path := place / name).is_file()), places[-1] / name)


def _eight_bit(root: Path, prefix: str) -> Loaders:
    for colour in find(root, f"{prefix}_*put_color.png") or find(root, f"RGB/{prefix}_*put_color.png"):
        name = colour.name.rsplit("_", 2)[0]
        if complete(colour, depth := _partner(colour, f"{name}_output_depth.png")):
            yield partial(_read, name, 1, colour, depth)


def middlebury(root: Path) -> Loaders:
    return _eight_bit(root, "Middlebury")


def lu(root: Path) -> Loaders:
    """Its colour files are spelt `ouput_color`."""
    return _eight_bit(root, "RGBD")


def _read_nyu_frame(path: Path, index: int) -> Sample:
    with reading(path), h5py.File(path) as file:  # MATLAB stores the axes in reverse
        image, metres = (np.ascontiguousarray(file[key][index].T) for key in ("images", "depths"))
    return Sample(f"{index:04d}", {"left": image}, depth=(100 * metres).astype(np.float32))


def nyu(root: Path, split: str) -> Loaders:
    """The `Train` or `Test` frames of `nyu_depth_v2_labeled.mat`, or failing that of `NYU*Test/RGB/NNNN.jpg`."""
    for path in find(root, "nyu_depth_v2_labeled.mat"):
        with reading(path), h5py.File(path) as file:
            frames = range(len(file["depths"]))
        for index in frames[:NYU_TRAINING_FRAMES] if split == "Train" else frames[NYU_TRAINING_FRAMES:]:
            yield partial(_read_nyu_frame, path, index)
        return
    for colour in find(root, f"NYU*{split}/RGB/*.jpg"):
        if complete(colour, depth := _partner(colour, f"{colour.stem}.npy")):
            yield partial(_read, colour.stem, 100, colour, depth)


def rgbdd(root: Path, split: str) -> Loaders:
    """`KIND_test/ID/ID_RGB.jpg`, or `RGBDD_Test*/RGB/ID_RGB.jpg`; with the phone's own depth where it is there."""
    found = find(root, f"*_{split.lower()}/*/*_RGB.jpg") + find(root, f"RGBDD_{split}*/RGB/*_RGB.jpg")
    for name, colour in {path.name.removesuffix("_RGB.jpg"): path for path in found}.items():
        depth, coarse = (_partner(colour, f"{name}_{kind}.png") for kind in ("HR_gt", "LR_fill_depth"))
        if complete(colour, depth):
            yield partial(_read, name, 0.1, colour, depth, coarse if coarse.is_file() else None)
