"""Pictures for previews and reports."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from stereoforge.geometry.resize import resize_image
from stereoforge.sample import Image, Map

PANEL_WIDTH, PANELS_PER_ROW, BAR_MARGIN = 400, 4, 56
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


class Scaled(NamedTuple):
    """A map in colours, and the values at the ends of its colour bar."""

    image: Image
    low: float
    high: float


Panels: TypeAlias = Mapping[str, Image | Scaled]


def colour_maps(maps: Mapping[str, NDArray], reference: Map | tuple[float, float]) -> dict[str, Scaled]:
    """All on one colour scale: a range, or that of a map."""
    low, high = reference if isinstance(reference, tuple) else colour_range(reference)
    pictures = {label: palette_picture(values, low, high).convert("RGB") for label, values in maps.items()}
    return {label: Scaled(np.asarray(picture), low, high) for label, picture in pictures.items()}


def error_maps(estimates: Mapping[str, NDArray], truth: Map, worst: float) -> dict[str, Scaled]:
    known = np.isfinite(truth)
    errors = {
        f"error of {name}": np.where(known, np.abs(each - np.where(known, truth, 0)).clip(max=worst), np.inf)
        for name, each in estimates.items()
    }
    return colour_maps(errors, (0, worst))


def _write(tile: Image, text: str, left: int, baseline: int) -> None:
    cv2.putText(tile, text, (left, baseline), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA)


def _tile(label: str, panel: Image | Scaled) -> Image:
    image = panel.image if isinstance(panel, Scaled) else panel
    small = resize_image(image, max(round(image.shape[0] * PANEL_WIDTH / image.shape[1]), 1), PANEL_WIDTH)
    tile = np.pad(small, ((24, 22), (2, 2), (0, 0)), constant_values=255)
    _write(tile, label, 4, 17)
    if isinstance(panel, Scaled):
        ramp = np.linspace(0, 1, PANEL_WIDTH - 2 * BAR_MARGIN, dtype=np.float32)[None]
        tile[-17:-7, BAR_MARGIN : PANEL_WIDTH - BAR_MARGIN] = colour_maps({label: ramp}, (0, 1))[label].image
        for value, left in ((panel.low, 4), (panel.high, PANEL_WIDTH - BAR_MARGIN + 6)):
            _write(tile, f"{float(f'{value:.3g}'):g}", left, len(tile) - 7)
    return tile


def contact_sheet(panels: Panels) -> Image:
    """Equally sized pictures in a grid, each under its label, and a map over its colour bar."""
    tiles = [_tile(label, panel) for label, panel in panels.items()]
    across = min(len(tiles), PANELS_PER_ROW)
    tiles += [np.full_like(tiles[0], 255)] * (-len(tiles) % across)
    return np.vstack([np.hstack(tiles[first : first + across]) for first in range(0, len(tiles), across)])
