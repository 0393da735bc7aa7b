"""The results folder: DIR/<kind>/<frame's name>.<ext>."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import PIL.Image

from stereoforge.evaluation.pictures import colour_range, palette_picture
from stereoforge.io.atomic import replacing
from stereoforge.io.images import read_map
from stereoforge.io.writers import MapFormat, write_map, write_picture, write_points
from stereoforge.parallel import in_threads
from stereoforge.prediction.predictor import Prediction

KINDS = ("disparity", "depth", "confidence", "preview", "points", "rectified", "info")
INFO_VERSION = 1
PNG_SCALES = {"disparity": 256, "depth": 256, "confidence": 65535}  # KITTI's encodings
PNG_FARTHEST = 65535 / PNG_SCALES["depth"]


class Results:
    def __init__(self, folder: Path, map_format: MapFormat, points: bool) -> None:
        self.folder, self.format, self.points = folder, map_format, points

    def path(self, kind: str, name: str, suffix: str = "") -> Path:
        return self.folder / kind / f"{name}.{suffix or self.format}"

    def write(self, name: str, prediction: Prediction) -> tuple[float, float]:
        """Everything but the preview, for which it returns the colour range that this frame needs."""
        maps, calibration, info = {"disparity": prediction.disparity}, prediction.calibration, dict(prediction.facts)
        if prediction.confidence is not None:
            maps["confidence"] = prediction.confidence
        if calibration:
            maps["depth"] = depth = prediction.depth
            if self.format == MapFormat.PNG:  # nearly every outdoor frame has some sky
                maps["depth"] = np.where(depth > PNG_FARTHEST, np.float32(np.inf), depth)
                info["too_far_for_png"] = int((np.isfinite(depth) & (depth > PNG_FARTHEST)).sum())
        for kind, values in maps.items():
            write_map(self.path(kind, name), values, PNG_SCALES[kind])
        if calibration and self.points:
            write_points(self.path("points", name, "ply"), depth, prediction.left, calibration)
        if prediction.rectified:
            write_picture(self.path("rectified", name, "png"), PIL.Image.fromarray(prediction.left))
        info |= {"rectified": prediction.rectified, "calibration": calibration and asdict(calibration)}
        with replacing(self.path("info", name, "json")) as partial:
            partial.write_text(json.dumps({"version": INFO_VERSION} | info, indent=1), "utf-8")
        return colour_range(prediction.disparity[::4, ::4])

    def write_previews(self, ranges: dict[str, tuple[float, float]]) -> None:
        """On one colour range. It is known only at the end, so the disparities are read back."""
        low, high = min(each[0] for each in ranges.values()), max(each[1] for each in ranges.values())
        divisor = PNG_SCALES["disparity"] if self.format == MapFormat.PNG else 1

        def write(name: str) -> None:
            picture = palette_picture(read_map(self.path("disparity", name), divisor), low, high)
            write_picture(self.path("preview", name, "png"), picture)

        for _ in in_threads(write, ranges):
            pass
