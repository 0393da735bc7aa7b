"""Pictures for previews and reports."""

import cv2
import numpy as np
import PIL.Image

from stereoforge.geometry.resize import resize_image
from stereoforge.sample import Image, Map

PANEL_WIDTH, PANELS_PER_ROW = 400, 4
TURBO = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_TURBO).reshape(256, 3)[:, ::-1]
PALETTE = TURBO * (np.arange(256)[:, None] > 0)


def colour_range(values: Map) -> tuple[float, float]:
    known = values[np.isfinite(values)]
    return tuple(np.percentile(known, [0.5, 99.5]).tolist()) if known.size else (0.0, 1.0)


def palette_picture(values: Map, low: float, high: float) -> PIL.Image.Image:
    """From blue (low) to red (high); unknown pixels are black."""
    levels = ((values - low) * (231 / (high - low + 1e-6)) + 12).clip(12, 243)
    picture = PIL.Image.fromarray(np.where(np.isfinite(values), levels, 0).astype(np.uint8))
    picture.putpalette(PALETTE.tobytes())
    return picture


def colour_maps(maps: dict[str, Map], reference: Map) -> dict[str, Image]:
    """All on the colour scale of `reference`."""
    low, high = colour_range(reference)
    return {label: np.asarray(palette_picture(values, low, high).convert("RGB")) for label, values in maps.items()}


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
