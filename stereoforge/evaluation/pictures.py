"""Pictures for reports."""

import cv2
import numpy as np

from stereoforge.geometry.resize import resize_image
from stereoforge.sample import Image, Map

PANEL_WIDTH, PANELS_PER_ROW = 400, 4


def colour_maps(maps: dict[str, Map], reference: Map) -> dict[str, Image]:
    """All on the colour scale of `reference`, from blue (low) to red (high); unknown pixels are black."""
    known = reference[np.isfinite(reference)]
    low, high = np.percentile(known, [0.5, 99.5]) if known.size else (0, 1)
    pictures = {}
    for label, values in maps.items():
        levels = np.interp(values, [low, high + 1e-6], [12, 243]).astype(np.uint8)
        pictures[label] = cv2.applyColorMap(levels, cv2.COLORMAP_TURBO)[..., ::-1] * np.isfinite(values)[..., None]
    return pictures


def contact_sheet(panels: dict[str, Image]) -> Image:
    """Equally sized pictures in a grid, each under its label."""
    tiles = []
    for label, panel in panels.items():
        small = resize_image(panel, round(panel.shape[0] * PANEL_WIDTH / panel.shape[1]), PANEL_WIDTH)
        tile = np.pad(small, ((24, 2), (2, 2), (0, 0)), constant_values=255)
        tiles.append(cv2.putText(tile, label, (4, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA))
    across = min(len(tiles), PANELS_PER_ROW)
    tiles += [np.full_like(tiles[0], 255)] * (-len(tiles) % across)
    return np.vstack([np.hstack(tiles[first : first + across]) for first in range(0, len(tiles), across)])
