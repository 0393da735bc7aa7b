"""Writing results. Each file appears whole or not at all."""

from enum import StrEnum
from pathlib import Path
from typing import NoReturn

import numpy as np
import PIL.Image

from stereoforge.errors import StereoforgeError
from stereoforge.geometry.calibration import Calibration
from stereoforge.io.atomic import replacing
from stereoforge.sample import Image, Map

VERTEX = np.dtype([("position", "<f4", 3), ("colour", "u1", 3)])
PLY_HEADER = """ply
format binary_little_endian 1.0
comment metres in the rectified left camera: x right, y down, z forward
element vertex {}
property float x
property float y
property float z
property uchar red
property uchar green
property uchar blue
end_header
"""


class MapFormat(StrEnum):
    PFM = "pfm"
    NPY = "npy"
    PNG = "png"

    @classmethod
    def _missing_(cls, value: object) -> NoReturn:
        raise StereoforgeError(f"The format is '{value}', but it must be one of: {', '.join(cls)}.")


def write_picture(path: Path, picture: PIL.Image.Image) -> None:
    with replacing(path) as partial:
        picture.save(partial, "PNG", compress_level=1)


def write_map(path: Path, values: Map, scale: float = 1.0) -> None:
    """In the suffix's format. A PNG holds `scale` times the values in 16 bits, with 0 for unknown, and refuses more."""
    if path.suffix == ".png":
        known = np.isfinite(values)
        stored = np.where(known, (values * scale).round(), 1)
        if stored.min() < 0 or stored.max() > 65535:
            raise StereoforgeError(
                f"A 16-bit PNG holds {path.parent.name} from 0 to {65535 / scale:.5g}, but this frame's runs from "
                f"{values[known].min():.5g} to {values[known].max():.5g}. Use --format pfm or npy."
            )
        write_picture(path, PIL.Image.fromarray((stored.clip(min=1) * known).astype(np.uint16)))
        return
    with replacing(path) as partial, partial.open("wb") as file:
        if path.suffix == ".npy":
            np.save(file, values)
        else:
            PIL.Image.fromarray(values).save(file, "PPM")  # which is PFM for floats


def write_points(path: Path, depth: Map, image: Image, calibration: Calibration) -> None:
    """A coloured PLY of the pixels with a known depth."""
    known = np.isfinite(depth)
    across = (np.arange(depth.shape[1]) - calibration.cx) / calibration.fx
    with replacing(path) as partial, partial.open("wb") as file:
        file.write(PLY_HEADER.format(known.sum()).encode())
        for row, kept in enumerate(known):  # row by row, so that a large image needs no memory
            rays = np.broadcast_arrays(across[kept], (row - calibration.cy) / calibration.fy, 1)
            vertices = np.empty(kept.sum(), VERTEX)
            vertices["position"], vertices["colour"] = np.stack(rays, 1) * depth[row, kept, None], image[row, kept]
            file.write(vertices.tobytes())
