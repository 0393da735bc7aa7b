"""A calibrated stereo camera, and the rectification of its raw images."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from stereoforge.errors import StereoforgeError
from stereoforge.geometry.calibration import Calibration
from stereoforge.sample import Image, Mask

Size = tuple[int, int]  # width, height

# A file that states no image size still gives itself away: the principal point lies this near the middle.
OFF_CENTRE = 0.18


@dataclass(frozen=True)
class Lens:
    matrix: NDArray  # 3×3
    distortion: NDArray  # OpenCV's coefficients
    fisheye: bool = False
    rotation: NDArray = field(default_factory=lambda: np.eye(3))  # from the raw camera to the rectified one

    def sources(self, rectified: NDArray, size: Size) -> tuple[NDArray, NDArray]:
        """The raw column and row of each pixel of a rectified camera with the matrix `rectified`."""
        model = cv2.fisheye if self.fisheye else cv2
        return model.initUndistortRectifyMap(self.matrix, self.distortion, self.rotation, rectified, size, cv2.CV_32FC1)


@dataclass(frozen=True)
class Rig:
    """One reading of a calibration: for raw images if it has `lenses`, and else for rectified ones."""

    rectified: Calibration  # its principal point is NaN if the file leaves that to the image's middle
    size: Size | None = None
    lenses: tuple[Lens, Lens] | None = None
    _maps: dict[Size, tuple[list, Mask]] = field(default_factory=dict, init=False, repr=False)

    def misfit(self, size: Size) -> str:
        """What size of image the rig is for, if that is not `size`."""
        if self.size:
            return "" if self.size == size else "{}×{}".format(*self.size)
        centre = self.lenses[0].matrix[:2, 2] if self.lenses else np.array([self.rectified.cx, self.rectified.cy])
        off_centre = (np.abs(centre / size - 0.5) > OFF_CENTRE).any()
        return "about {:.0f}×{:.0f}, going by its principal point".format(*2 * centre) if off_centre else ""

    def calibration(self, size: Size) -> Calibration:
        centred = replace(self.rectified, cx=(size[0] - 1) / 2, cy=(size[1] - 1) / 2)
        return centred if np.isnan(self.rectified.cx) else self.rectified

    def rectify(self, views: list[Image]) -> tuple[list[Image], Mask | None]:
        """The rectified views at the same size, and a mask that is True where the left camera saw the pixel."""
        if self.lenses is None:
            return views, None
        size = width, height = views[0].shape[1], views[0].shape[0]
        if size not in self._maps:
            maps = [lens.sources(self.rectified.matrix, size) for lens in self.lenses]
            columns, rows = maps[0]
            self._maps[size] = maps, (columns > -1) & (columns < width) & (rows > -1) & (rows < height)
        maps, seen = self._maps[size]
        remapped = zip(views, maps, strict=False)
        return [cv2.remap(view, *xy, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE) for view, xy in remapped], seen


def pinhole(matrix: NDArray, baseline: float, doffs: float = 0.0) -> Calibration:
    (fx, _, cx), (_, fy, cy) = matrix[:2, :3].tolist()
    return Calibration(fx=fx, fy=fy, cx=cx, cy=cy, baseline=baseline, doffs=doffs)


def check_side_by_side(translation: NDArray, source: str) -> None:
    """`translation` takes points from the first camera's frame to the second's, so a usual rig has a negative x."""
    if abs(translation[0]) <= np.abs(translation[1:]).max():
        raise StereoforgeError(
            f"In {source} the cameras are not side by side: their translation is {translation.round(4).tolist()}. "
            "For a vertical rig, turn the images by 90° and calibrate again."
        )
    if translation[0] > 0:
        raise StereoforgeError(
            f"The cameras in {source} are swapped: its second camera stands to the left of its first. "
            "Calibrate with the left camera first."
        )


def from_projections(projections: list[NDArray], source: str) -> Calibration:
    """From the two rectified 3×4 projections; the baseline is in their own unit."""
    left, right = projections
    check_side_by_side((right[:, 3] - left[:, 3]) * [1, 1, 0], source)
    return pinhole(left, float((left[0, 3] - right[0, 3]) / left[0, 0]), float(right[0, 2] - left[0, 2]))


def from_extrinsics(
    left: Lens, right: Lens, rotation: NDArray, translation: NDArray, size: Size | None, source: str
) -> Rig:
    """The rig whose rectified left camera keeps the raw one's focal length and the middle of its view."""
    check_side_by_side(translation, source)
    baseline = float(np.linalg.norm(translation))
    still = np.eye(3), np.zeros(5)  # the rotations depend on the extrinsics alone
    turns = cv2.stereoRectify(*still, *still, (2, 2), rotation, translation.reshape(3, 1))[:2]
    undistorted = not any(lens.fisheye or lens.distortion.any() for lens in (left, right))
    same_rows = np.allclose(left.matrix[1], right.matrix[1]) and np.isclose(left.matrix[0, 0], right.matrix[0, 0])
    if undistorted and same_rows and np.allclose(turns, np.eye(3), atol=1e-6):
        return Rig(pinhole(left.matrix, baseline, float(right.matrix[0, 2] - left.matrix[0, 2])), size)
    matrix, axis = left.matrix.copy(), turns[0][:, 2]
    matrix[:2, 2] -= matrix.diagonal()[:2] * axis[:2] / axis[2]
    return Rig(pinhole(matrix, baseline), size, (replace(left, rotation=turns[0]), replace(right, rotation=turns[1])))
