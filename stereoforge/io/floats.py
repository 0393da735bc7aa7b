"""PFM, NPY and EXR files, as H×W or H×W×C arrays."""

import math
import re
from pathlib import Path

import numpy as np
import OpenEXR
from numpy.typing import NDArray

from stereoforge.io.reading import check_size

PFM_HEADER = re.compile(rb"P([fF])\s+(?:#.*\s+)*(\d+)\s+(\d+)\s+(\S+)[ \t\r]*\n")


def read_pfm(path: Path) -> NDArray:
    """Of the scale line only the sign counts. OpenCV divides by it, and so reads Middlebury's 255 times too large."""
    with path.open("rb") as file:
        if not (header := PFM_HEADER.match(file.read(1024))):
            raise ValueError("it has no PFM header")
    channels, width, height = 3 if header[1] == b"F" else 1, int(header[2]), int(header[3])
    held = (path.stat().st_size - header.end()) // (4 * channels)
    check_size(width, height, held)
    if held >= width * height + min(width, height) + 1:
        raise ValueError(f"its header says {width}×{height}, but it holds more")
    values = np.fromfile(path, "<f4" if float(header[4]) < 0 else ">f4", height * width * channels, offset=header.end())
    return values.reshape(height, width, channels)[::-1]


def read_npy(path: Path) -> NDArray:
    values: NDArray = np.lib.format.open_memmap(path, "r")  # which holds the header against the file's length
    if values.dtype.kind not in "biuf":
        raise ValueError("it does not hold real numbers")
    values = values.squeeze() if values.ndim > 2 else values
    if values.ndim < 2 or math.prod(values.shape[2:]) > 4:
        raise ValueError(f"its shape is {values.shape}, which is not that of one map")
    check_size(values.shape[1], values.shape[0])
    return np.array(values)


def read_exr(path: Path) -> NDArray:
    """The `Z` channel if there is one, and else all but alpha. OpenCV's wheels may be built without EXR."""
    first, last = OpenEXR.File(str(path), header_only=True).header()["dataWindow"]
    check_size(*(int(stop) - int(start) + 1 for start, stop in zip(first, last, strict=True)))
    channels = OpenEXR.File(str(path), separate_channels=True).channels()
    names = ["Z"] if "Z" in channels else [name for name in channels if name != "A"]
    return np.dstack([channels[name].pixels for name in names]).astype(np.float32)


READERS = {".pfm": read_pfm, ".npy": read_npy, ".exr": read_exr}
