"""From shifts to metric depth, and from the infrared camera to the colour one."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from stereoforge.errors import StereoforgeError
from stereoforge.geometry.points import nearest_per_pixel
from stereoforge.rig.fields import Fields
from stereoforge.rig.lengths import metres
from stereoforge.rig.reading import FOCAL, read_files, read_rigs
from stereoforge.rig.rig import Rig
from stereoforge.sample import Map

SIDES = {"left": -1, "right": 1}


@dataclass(frozen=True)
class Sensor:
    """A projector, the infrared camera that reads it, and a colour camera. Lengths are in metres."""

    rig: Rig
    projector: float  # its x in the infrared camera's frame, so negative on the left
    reference: float = np.inf  # the distance of the wall that the reference shows
    infrared: int = 1  # which of the rig's cameras it is

    def depth(self, shift: Map) -> Map:
        """In the infrared camera: 1/Z = 1/Z_ref + shift / (f·b)."""
        focal = float(self.rig.cameras(shift.shape[::-1])[self.infrared].matrix[0, 0])
        inverse = 1 / self.reference + shift / (focal * self.projector)
        return np.divide(1, inverse, out=np.full_like(shift, np.inf), where=np.isfinite(shift) & (inverse > 0))

    def in_colour_camera(self, depth: Map) -> Map:
        """The same surfaces, lined up with the colour camera's pictures as it takes them."""
        own = depth.shape[1], depth.shape[0]
        cameras, size = self.rig.cameras(own), (self.infrared and self.rig.size) or own
        source, target, known = cameras[self.infrared], cameras[1 - self.infrared], np.isfinite(depth)
        one_size = not (self.infrared and self.rig.lenses)
        if not (source.fits(own) and target.fits(size)) or (one_size and self.rig.misfit(own)):
            raise StereoforgeError(
                f"The calibration is for another image size than {own[0]}×{own[1]}. Calibrate at this size. If the "
                "colour camera is the left one and has a size of its own, state that as width and height."
            )
        along = self.rig.rectified.baseline * (1 if self.infrared else -1)
        turn, step = target.rotation.T @ source.rotation, along * target.rotation[0]
        rays, distances = cv2.split(cv2.transform(source.rays(own), target.matrix @ turn)), depth[known]
        u, v, z = (ray[known] * distances + by for ray, by in zip(rays, (target.matrix @ step).tolist(), strict=True))
        undistorted = nearest_per_pixel(u / z, v / z, z, size[1], size[0])
        if target.ideal:
            return undistorted
        places = cv2.transform(target.rays(size), target.matrix[:2])
        return cv2.remap(undistorted, places, None, cv2.INTER_NEAREST, borderValue=(np.inf,))


def _field(files: list[Fields], name: str, example: str) -> str:
    if not (text := next(filter(None, (each.text(name.replace("_", "")) for each in files)), "")):
        raise StereoforgeError(f"Depth from speckle needs a line such as '{name}: {example}' in {files[0].source}.")
    return text.lower()


def _rig(paths: list[Path], files: list[Fields]) -> Rig:
    """A focal length with no baseline is an infrared camera alone, which then stands in for the colour one."""
    names = {name for each in files for name in each.values}
    if names.isdisjoint(FOCAL) or any(name.startswith("baseline") for name in names):
        return read_rigs(paths)[0]
    rig = read_rigs(paths, baseline="1m")[0]
    return replace(rig, rectified=replace(rig.rectified, baseline=0.0))


def read_sensor(paths: list[Path]) -> Sensor:
    """Any stereo calibration, with `projector`, `reference_distance` and, if it is the left camera, `infrared`."""
    files = read_files(paths)
    projector = _field(files, "projector", "63mm left")
    if not (placed := re.fullmatch(r"(.+?),?\s*(?:to the |on the )?(left|right)", projector)):
        raise StereoforgeError(
            f"'projector' is '{projector}'. Give its distance from the infrared camera and its side as that camera "
            "looks, such as '63mm left'."
        )
    wall = _field(files, "reference_distance", "800mm")
    side = next(filter(None, (each.text("infrared").lower() for each in files)), "right")
    if side not in SIDES:
        raise StereoforgeError(f"'infrared' is '{side}', but it must name one of the two cameras: left or right.")
    return Sensor(
        _rig(paths, files),
        SIDES[placed[2]] * metres(placed[1], "'projector'", "projector:"),
        np.inf if wall.lstrip(".") in ("inf", "infinity") else metres(wall, "The distance", "reference_distance:"),
        list(SIDES).index(side),
    )
