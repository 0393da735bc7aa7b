"""Finding one picture in two places by what it shows, though resized, recompressed, grey or otherwise exposed."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from stereoforge.sample import Sample

SIDE, KEPT = 64, 24  # of the thumbnail, and of its lowest frequencies
SAME = 0.9  # the correlation from which two pictures count as one
# Fine detail is faint in any picture. Weighted up, it outweighs the sky and road that all of a set's pictures share.
WEIGHTS = np.hypot(*np.mgrid[:KEPT, :KEPT]).astype(np.float32)


def fingerprints(sample: Sample) -> NDArray[np.float16]:
    """A unit vector for each of the left and right views; zero for a blank one."""
    rows = []
    for view in (sample.views[name] for name in ("left", "right") if name in sample.views):
        small = cv2.resize(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        detail = (cv2.dct(small.astype(np.float32))[:KEPT, :KEPT] * WEIGHTS).ravel()
        detail = np.sign(detail) * np.sqrt(np.abs(detail))  # or one strong edge, such as a bonnet's, would decide
        rows.append(detail / max(float(np.linalg.norm(detail)), KEPT))
    return np.array(rows, np.float16)


class Gallery:
    """Named samples, among which to look for another's pictures."""

    def __init__(self, prints: Iterable[tuple[str, NDArray]]) -> None:
        rows = [(name, row) for name, each in prints for row in each]
        self.names = [name for name, _ in rows]
        self.rows = np.array([row for _, row in rows], np.float32).reshape(-1, KEPT**2)

    def twin(self, prints: NDArray | None) -> str | None:
        if prints is None or not self.names:
            return None
        likeness = (self.rows @ prints.T.astype(np.float32)).max(1)
        return self.names[likeness.argmax()] if likeness.max() >= SAME else None
