"""Colour and depth pairs for guided super-resolution, each set as `<set>/RGB/` and `<set>/Depth/`."""

from functools import partial
from pathlib import Path

import numpy as np

from stereoforge.datasets.layout import Loaders, complete, find
from stereoforge.io.images import read_image, read_values
from stereoforge.sample import Sample


def _read(name: str, colour: Path, depth: Path, scale: float) -> Sample:
    # These maps are hole-filled, and the protocol scores every pixel, so zero is a value like any other.
    return Sample(name, {"left": read_image(colour)}, depth=read_values(depth).astype(np.float32) * np.float32(scale))


def middlebury(root: Path) -> Loaders:
    """`RGB/Middlebury_NN_output_color.png`. Depth is in 8-bit levels."""
    for colour in find(root, "RGB/Middlebury_*_output_color.png"):
        name = colour.name.removesuffix("_output_color.png")
        depth = colour.parent.with_name("Depth") / f"{name}_output_depth.png"
        if complete(colour, depth):
            yield partial(_read, name, colour, depth, 1)


def nyu(root: Path) -> Loaders:
    """`NYU*Test/RGB/NNNN.jpg`. Depth is in centimetres, the unit of its scores."""
    for colour in find(root, "NYU*Test/RGB/*.jpg"):
        depth = colour.parent.with_name("Depth") / f"{colour.stem}.npy"
        if complete(colour, depth):
            yield partial(_read, colour.stem, colour, depth, 100)
