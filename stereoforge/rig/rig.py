"""A calibrated stereo camera, and the rectification of its raw images."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from stereoforge.errors import StereoforgeError
from stereoforge.geometry.calibration import Calibration
from stereoforge.sample import Image, Map, Mask

Size = tuple[int, int]  # width, height

# A file that states no image size still gives itself away: the principal point lies this near the middle.
OFF_CENTRE = 0.18


@dataclass(frozen=True)
class Lens:
    matrix: NDArray  # 3×3
    distortion: NDArray  # OpenCV's coefficients
    fisheye: bool = False
    rotation: NDArray = field(default_factory=lambda: np.eye(3))  # from the raw camera to the rectified one
    _rays: dict[Size, NDArray] = field(default_factory=dict, init=False, repr=False)

    @property
    def ideal(self) -> bool:
        return not (self.fisheye or self.distortion.any())

    def off_centre(self, size: Size) -> float:
        """How far the principal point lies from the middle of an image of this size, as a share of its side."""
        return float(np.abs(self.matrix[:2, 2] / size - 0.5).max())

    def fits(self, size: Size) -> bool:
        return self.off_centre(size) <= OFF_CENTRE

    def rays(self, size: Size) -> NDArray[np.float32]:
        """H×W×3: the point at depth 1 that each raw pixel sees."""
        if size not in self._rays:
            pixels = np.dstack(np.meshgrid(*(np.arange(extent, dtype=np.float32) for extent in size)))
            model = cv2.fisheye if self.fisheye else cv2
            flat = model.undistortPoints(pixels.reshape(-1, 1, 2), self.matrix, self.distortion).reshape(pixels.shape)
            self._rays[size] = np.dstack([flat, np.ones_like(flat[..., 0])])
        return self._rays[size]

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
        left = self.cameras(size)[0]
        doubled = 2 * left.matrix[:2, 2]
        return "" if left.fits(size) else "about {:.0f}×{:.0f}, going by its principal point".format(*doubled)

    def cameras(self, size: Size) -> tuple[Lens, Lens]:
        left = self.calibration(size)
        right = replace(left, cx=left.cx + left.doffs)
        return self.lenses or (Lens(left.matrix, np.zeros(4)), Lens(right.matrix, np.zeros(4)))

    def has_own_size(self, left: Size, right: Size) -> bool:
        """Whether the right camera was calibrated at a size of its own, and not on images enlarged to the left's."""
        if self.lenses is None or np.allclose(right, left, rtol=0.2):  # a small difference is more likely a crop
            return False
        return self.lenses[1].fits(right) and self.lenses[1].off_centre(right) < self.lenses[1].off_centre(left)

    def calibration(self, size: Size) -> Calibration:
        centred = replace(self.rectified, cx=(size[0] - 1) / 2, cy=(size[1] - 1) / 2)
        return centred if np.isnan(self.rectified.cx) else self.rectified

    def rectify(self, views: list[Image]) -> tuple[list[Image], Mask | None]:
        """The rectified views at the left one's size, and a mask that is True where the left camera saw the pixel."""
        if self.lenses is None:
            return views, None
        maps, seen = self._sources((views[0].shape[1], views[0].shape[0]))
        remapped = zip(views, maps, strict=False)
        return [cv2.remap(view, *xy, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE) for view, xy in remapped], seen

    def rectify_depth(self, depth: Map) -> Map:
        """Depth that lines up with the left image as it was taken, in the rectified left camera."""
        if self.lenses is None:
            return depth
        size, left = (depth.shape[1], depth.shape[0]), self.lenses[0]
        turned = depth * (left.rays(size) @ left.rotation[2].astype(np.float32))
        columns, rows = self._sources(size)[0][0]
        return cv2.remap(turned, columns, rows, cv2.INTER_NEAREST, borderValue=(np.inf,))

    def _sources(self, size: Size) -> tuple[list, Mask]:
        if size not in self._maps:
            maps = [lens.sources(self.rectified.matrix, size) for lens in self.cameras(size)]
            (columns, rows), (width, height) = maps[0], size
            self._maps[size] = maps, (columns > -1) & (columns < width) & (rows > -1) & (rows < height)
        return self._maps[size]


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
    same_rows = np.allclose(left.matrix[1], right.matrix[1]) and np.isclose(left.matrix[0, 0], right.matrix[0, 0])
    if left.ideal and right.ideal and same_rows and np.allclose(turns, np.eye(3), atol=1e-6):
        return Rig(pinhole(left.matrix, baseline, float(right.matrix[0, 2] - left.matrix[0, 2])), size)
    matrix, axis = left.matrix.copy(), turns[0][:, 2]
    matrix[:2, 2] -= matrix.diagonal()[:2] * axis[:2] / axis[2]
    return Rig(pinhole(matrix, baseline), size, (replace(left, rotation=turns[0]), replace(right, rotation=turns[1])))
