"""Time and memory of `upsample`, beside other methods: `python benchmarks/upsample_speed.py`."""

import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import PIL.Image
from timing import compare

import stereoforge
from stereoforge.datasets.middlebury import motorcycle
from stereoforge.geometry.resize import resize
from stereoforge.sample import Image, Map
from stereoforge.settings.ssdnet import SsdNetModel
from stereoforge.upsampling.bicubic import shrink
from stereoforge.upsampling.data import as_rgbd
from stereoforge.upsampling.guided import guided_filter
from stereoforge.upsampling.ssdnet import SsdNet


def frame(height: int, width: int, factor: int) -> tuple[Map, Image]:
    sample = resize(as_rgbd(motorcycle()), height, width)
    assert sample.depth is not None
    return shrink(50 * sample.depth, factor), sample.left


def store(folder: Path, small: Map, rgb: Image, count: int) -> None:
    folder.mkdir()
    for index in range(count):
        PIL.Image.fromarray(small.round().astype(np.uint16)).save(folder / f"{index}_depth.png")
        PIL.Image.fromarray(rgb).save(folder / f"{index}_rgb.jpg")


def command(folder: Path) -> None:
    program = "from stereoforge.cli.main import main; main()"
    subprocess.run(
        [sys.executable, "-c", program, "upsample", folder, folder, "-o", folder / "out"],
        check=True,
        capture_output=True,
    )


with tempfile.TemporaryDirectory() as scratch:
    upsampler, root = stereoforge.Upsampler(), Path(scratch)
    for name, shape, count in [
        ("480×640", (480, 640, 8), 1),
        ("folder", (480, 640, 8), 20),
        ("12 MP", (3000, 4000, 8), 1),
    ]:
        store(root / name, *frame(*shape), count)
        call = partial(stereoforge.upsample, root / name, root / name, output=root / "out")
        compare(f"files, {name}", count, {"Python call": call, "command": partial(command, root / name)})
    print(f"the command's peak memory: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20:.2f} GiB")
    for factor in (2, 8, 16):
        methods: dict[str, Callable] = {"starter": upsampler, "guided filter": guided_filter}
        methods |= {"SSDNet at the paper's size": SsdNet(SsdNetModel(factor=8)).predict} if factor == 8 else {}
        small, rgb = frame(480, 640, factor)
        compare(f"arrays, 480×640 at ×{factor}", 1, {name: partial(each, small, rgb) for name, each in methods.items()})
