"""From points in space to a map."""

import numpy as np
from numpy.typing import NDArray

from stereoforge.sample import Map


def nearest_per_pixel(columns: NDArray, rows: NDArray, depths: NDArray, height: int, width: int) -> Map:
    """Each point goes to its nearest pixel. On a collision the least depth stays, and a pixel with no point is inf."""
    columns, rows = columns.round(), rows.round()
    inside = (depths > 0) & (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    nearest = np.full(height * width, np.inf, np.float32)
    places = rows[inside].astype(int) * width + columns[inside].astype(int)
    np.minimum.at(nearest, places, depths[inside].astype(np.float32))
    return nearest.reshape(height, width)
