"""Captures by cameras with a speckle projector. They have no truth."""

from functools import partial
from pathlib import Path

from stereoforge.datasets.layout import Loaders, complete, find
from stereoforge.geometry.calibration import Calibration
from stereoforge.io.images import read_image, read_map
from stereoforge.sample import Sample

D3ROMA = Calibration(fx=443.9146, fy=443.9146, cx=319.5, cy=179.5, baseline=0.05478)


def _read_realsense(name: str, left: Path, right: Path, depth: Path) -> Sample:
    views = {"left": read_image(left), "right": read_image(right)}
    return Sample(name, views, hints=D3ROMA.disparity(read_map(depth, 1000)), calibration=D3ROMA)


def d3roma(root: Path) -> Loaders:
    """`D3RoMa/NNNN_{ir_l,ir_r,depth}.png`: a RealSense infrared pair, with the sensor's own depth as hints."""
    for left in find(root, "D3RoMa/*_ir_l.png"):
        name = left.name.removesuffix("_ir_l.png")
        right, depth = left.with_name(f"{name}_ir_r.png"), left.with_name(f"{name}_depth.png")
        if complete(left, right, depth):
            yield partial(_read_realsense, name, left, right, depth)


def _read_kinect(capture: Path, pattern: Path) -> Sample:
    return Sample(capture.stem, {"left": read_image(capture), "reference": read_image(pattern)})


def kinect(root: Path) -> Loaders:
    """`Kinect/img.png` and the `kinect_pattern.png` that it is matched against, as the view `reference`."""
    for capture in find(root, "Kinect/img.png"):
        if complete(capture, pattern := capture.with_name("kinect_pattern.png")):
            yield partial(_read_kinect, capture, pattern)
