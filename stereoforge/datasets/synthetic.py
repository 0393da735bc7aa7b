"""Public rendered sets: SceneFlow and TartanAir V2."""

from functools import partial
from pathlib import Path

import numpy as np
import PIL.Image

from stereoforge.datasets.layout import Loaders, complete, find
from stereoforge.geometry.calibration import Calibration
from stereoforge.io.images import read_image, read_map, reading
from stereoforge.sample import Sample

TARTANAIR = Calibration(fx=320, fy=320, cx=319.5, cy=319.5, baseline=0.25)


def _read_sceneflow(name: str, left: Path, right: Path, truth: Path) -> Sample:
    return Sample(name, {"left": read_image(left), "right": read_image(right)}, read_map(truth))


def sceneflow(root: Path) -> Loaders:
    """The clean pass: the sample pack's `RGB_cleanpass/`, or the full sets' `frames_cleanpass/` without TEST."""
    for frames in find(root, "RGB_cleanpass") + find(root, "frames_cleanpass"):
        for left in sorted(frames.glob("**/left/[!.]*.png")):
            sequence = left.parents[1].relative_to(frames)
            folder = sequence / "left" if frames.name == "frames_cleanpass" else sequence
            right = frames / sequence / "right" / left.name
            truth = frames.with_name("disparity") / folder / f"{left.stem}.pfm"
            if "TEST" not in sequence.parts and complete(left, right, truth):
                yield partial(
                    _read_sceneflow, "_".join((frames.parent.name, *sequence.parts, left.stem)), left, right, truth
                )


def _read_tartanair(name: str, left: Path, right: Path, truth: Path) -> Sample:
    # A pixel's blue, green, red and alpha bytes are one little-endian float.
    with reading(truth), PIL.Image.open(truth) as file:
        depth = np.ascontiguousarray(np.asarray(file.convert("RGBA"))[..., [2, 1, 0, 3]]).view("<f4")[..., 0]
    views = {"left": read_image(left), "right": read_image(right)}
    return Sample(name, views, TARTANAIR.disparity(depth), calibration=TARTANAIR)


def tartanair(root: Path) -> Loaders:
    """`PNNN/{image_lcam_front,image_rcam_front,depth_lcam_front}/NNNNNN_*.png`."""
    for left in find(root, "P*/image_lcam_front/*_lcam_front.png"):
        trajectory, frame = left.parents[1], left.name.split("_")[0]
        right = trajectory / "image_rcam_front" / f"{frame}_rcam_front.png"
        truth = trajectory / "depth_lcam_front" / f"{frame}_lcam_front_depth.png"
        if complete(left, right, truth):
            yield partial(_read_tartanair, "_".join((*trajectory.relative_to(root).parts, frame)), left, right, truth)
