"""What each command's users would otherwise do with OpenCV, on arrays and on a folder that `inputs.store` wrote."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks.speed.inputs import search
from stereoforge.generation.fillers import baseline_fillers, filled_views
from stereoforge.sample import Image, Map, Sample
from stereoforge.stereo.sgbm import sgbm
from stereoforge.upsampling.guided import guided_filter


def semi_global(left: Image, right: Image) -> Map:
    return sgbm(left, right, search(left.shape[:2]))


def inpainted(image: Image, disparity: Map) -> Image:
    return filled_views({"": baseline_fillers(None)["inpainting"]}, Sample("", {"left": image}, disparity), 0)[""]


def block_matched(image: Image, reference: Image) -> NDArray:
    reach = search(image.shape[:2])
    matcher = cv2.StereoBM.create(2 * reach, 15)
    matcher.setMinDisparity(-reach)
    padded = (np.pad(view, ((0, 0), (reach, reach))) for view in (image, reference))  # or it leaves those columns out
    return matcher.compute(*padded)[:, reach:-reach] / np.float32(16)


def on_files(work: Callable, first: Path, second: Path, output: Path) -> None:
    read = partial(cv2.imread, flags=cv2.IMREAD_UNCHANGED)
    output.mkdir(parents=True, exist_ok=True)
    for path in first.iterdir():
        result = work(read(path), read(second if second.is_file() else next(second.glob(f"{path.stem}.*"))))
        cv2.imwrite(output / f"{path.stem}.{'png' if result.ndim == 3 else 'pfm'}", result)


PEERS: dict[str, tuple[str, Callable]] = {
    "predict": ("OpenCV's SGBM", semi_global),
    "generate": ("a warp and OpenCV's inpainting", inpainted),
    "speckle": ("OpenCV's StereoBM", block_matched),
    "upsample": ("a guided filter in OpenCV", guided_filter),
}
