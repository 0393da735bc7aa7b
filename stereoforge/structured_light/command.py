"""Depth from one infrared camera and a dot projector."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from stereoforge.errors import StereoforgeError
from stereoforge.evaluation.pictures import colour_range, palette_picture
from stereoforge.footage.frames import Frame, open_footage
from stereoforge.footage.processing import process_frames, raise_for
from stereoforge.geometry.resize import resize_image, resize_nearest
from stereoforge.io.guard import protect_inputs
from stereoforge.io.images import as_rgb, read_image
from stereoforge.io.writers import write_map, write_picture
from stereoforge.paths import Paths, as_paths
from stereoforge.progress import log
from stereoforge.rig.alignment import SMALLEST
from stereoforge.sample import Image, Map
from stereoforge.settings.structured_light import BlockMatching
from stereoforge.structured_light.detection import DOTTED, dot_width, dottiness
from stereoforge.structured_light.matching import match_speckle
from stereoforge.structured_light.sensor import read_sensor

KINDS = ("shift", "depth", "preview")
REACH = 0.2  # of the width, either way
MOST_SHIFT = 2000
DOT_WIDTH = 2.3  # pixels; pictures with wider dots are shrunk to suit the matcher
NOTHING = 0.02  # a share of matched pixels that chance can give
BEYOND_CHANCE = 1000  # pixels in one region


def _grey(image: Image) -> NDArray:
    return cv2.cvtColor(as_rgb(image), cv2.COLOR_RGB2GRAY)


class SpeckleMatcher:
    """A loaded reference: `shift = SpeckleMatcher(reference, calib)(image)`, and then `depth(shift)`."""

    def __init__(self, reference: Image, calib: Paths = (), max_shift: int | None = None) -> None:
        self.reference = _grey(reference)
        self.sensor = read_sensor(paths) if (paths := as_paths(calib)) else None
        if max_shift is not None and not 1 <= max_shift <= MOST_SHIFT:
            raise StereoforgeError(f"--max-shift is {max_shift}, but it must be from 1 to {MOST_SHIFT}.")
        self.reach = max_shift or min(round(REACH * self.reference.shape[1]), MOST_SHIFT)
        if min(self.reference.shape) < SMALLEST or not np.ptp(self.reference):
            raise StereoforgeError(
                f"The reference is blank, or under {SMALLEST} pixels a side. Give a picture of the dots on a flat wall."
            )
        zoom = DOT_WIDTH / max(dot_width(self.reference), DOT_WIDTH)
        self.size = [round(zoom * extent) for extent in self.reference.shape]
        self.shrunk = resize_image(self.reference, *self.size)

    def __call__(self, image: Image) -> Map:
        """x_image − x_reference in pixels; inf where the dots do not show or do not clearly match."""
        if (live := _grey(image)).shape != self.reference.shape:
            sizes = ("{1}×{0}".format(*each.shape) for each in (live, self.reference))
            raise StereoforgeError("The image is {} and the reference {}. Take both at one size.".format(*sizes))
        shift = self._match(live := resize_image(live, *self.size), BlockMatching())
        if np.isfinite(shift).mean() > NOTHING:
            return shift
        if dottiness(live) > DOTTED:
            raise StereoforgeError(
                "The reference pattern matches nothing, although the image shows dots. Check that it is this "
                f"projector's, not flipped, and on the same rows as the image; shifts beyond {self.reach} px need "
                "--max-shift."
            )
        log.warning("The reference matches next to nothing. No dots show, so the projector is off or outshone.")
        return self._match(live, BlockMatching(least_region=BEYOND_CHANCE))  # or all its hints would be wrong

    def _match(self, live: NDArray, settings: BlockMatching) -> Map:
        ratio = self.reference.shape[1] / self.size[1]
        reach = round(self.reach / ratio) + 1
        shift = match_speckle(live, self.shrunk, range(-reach, reach + 1), settings)
        return shift if ratio == 1 else resize_nearest(shift * np.float32(ratio), *self.reference.shape)

    def depth(self, shift: Map) -> Map:
        """In metres along the colour camera's axis, lined up with its pictures; inf where unknown."""
        if self.sensor is None:
            raise StereoforgeError("Metric depth needs a calibration. Give --calib.")
        depth, matched = self.sensor.depth(shift), np.isfinite(shift).mean()
        if matched > NOTHING and np.isfinite(depth).mean() < matched / 2:
            raise StereoforgeError(
                "By the calibration, most of the dots lie beyond infinity. Check the projector's side and the "
                "reference's distance, and that the image is given before the reference."
            )
        return self.sensor.in_colour_camera(depth)


def speckle(
    image: Path | str, reference: Path | str, *, output: Path | str, calib: Paths = (), max_shift: int | None = None
) -> list[str]:
    """`stereoforge speckle`. Returns the frames' names; if any frame is bad, raises once the good ones are written."""
    output, footage = Path(output), open_footage(Path(image), None, monocular=True)
    matcher = SpeckleMatcher(read_image(Path(reference)), calib, max_shift)
    protect_inputs([*footage.files, Path(reference), *as_paths(calib)], [output / kind for kind in KINDS])
    colours: list[tuple[float, float]] = []

    def process(frame: Frame, pictures: list[Image]) -> None:
        shift = matcher(pictures[0])
        for kind, values in ({"shift": shift} | ({"depth": matcher.depth(shift)} if matcher.sensor else {})).items():
            write_map(output / kind / f"{frame.name}.pfm", values)
        if not colours and np.isfinite(shift).mean() > NOTHING:
            colours.append(colour_range(shift[::4, ::4]))
        preview = palette_picture(shift, *colours[0] if colours else (-matcher.reach, matcher.reach))
        write_picture(output / "preview" / f"{frame.name}.png", preview)

    done, problems = process_frames(footage, process, "matching", together=False)
    raise_for(problems, len(done), output)
    return list(done)
