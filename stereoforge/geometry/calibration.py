"""A rectified stereo rig, and how disparity and depth follow from each other."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """The left camera's intrinsics in pixels, and the baseline in metres."""

    fx: float
    fy: float
    cx: float
    cy: float
    baseline: float
    doffs: float = 0.0  # the right camera's cx minus the left camera's

    @property
    def matrix(self) -> NDArray[np.float64]:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    def depth(self, disparity: NDArray) -> NDArray[np.float32]:
        """Z = fx·baseline / (d + doffs) in metres; inf where d is unknown or at or beyond infinity."""
        return self._reciprocal(disparity + self.doffs)

    def disparity(self, depth: NDArray) -> NDArray[np.float32]:
        """The inverse of `depth`; inf where the depth is unknown or not positive."""
        return self._reciprocal(depth) - np.float32(self.doffs)

    def resized(self, scale_x: float, scale_y: float) -> "Calibration":
        # Scaling is about the frame's corner, half a pixel from the first pixel's centre.
        return replace(
            self,
            fx=self.fx * scale_x,
            fy=self.fy * scale_y,
            cx=(self.cx + 0.5) * scale_x - 0.5,
            cy=(self.cy + 0.5) * scale_y - 0.5,
            doffs=self.doffs * scale_x,
        )

    def cropped(self, top: int, left: int) -> "Calibration":
        return replace(self, cx=self.cx - left, cy=self.cy - top)

    def _reciprocal(self, values: NDArray) -> NDArray[np.float32]:
        result = np.full(values.shape, np.inf, np.float32)
        return np.divide(self.fx * self.baseline, values, out=result, where=np.isfinite(values) & (values > 0))
