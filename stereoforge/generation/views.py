"""The ll, rr and centre views of an unlabelled pair."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from stereoforge.generation.dms import PROMPTS, DmsPipeline
from stereoforge.generation.fillers import Filler
from stereoforge.generation.warping import merge_views, warp_view
from stereoforge.io.models import load_model
from stereoforge.sample import POSITIONS, Image, Map, Sample
from stereoforge.seeding import generator_for
from stereoforge.stereo.matcher import Matcher
from stereoforge.stereo.sgbm import sgbm
from stereoforge.tensors import as_image, as_tensor

SOURCES = {"ll": "left", "rr": "right", "centre": "left"}  # the nearest real view to each extra one

Predict: TypeAlias = Callable[[Image, Image, int], Map]


def load_predict(path: Path | None) -> Predict:
    """A matcher's `predict`, or without a model SGBM."""
    return load_model(Matcher, path).predict if path else sgbm


def _with_views(pair: Sample, views: dict[str, Image], disparity: Map | None = None) -> Sample:
    """The real pair with `views` beside it, and none of its labels."""
    return Sample(pair.name, {"left": pair.left, "right": pair.right} | views, disparity, calibration=pair.calibration)


def prompted_views(pipeline: DmsPipeline, pair: Sample, seed: int, sources: dict[str, str] = SOURCES) -> Sample:
    """As the DMS paper makes them."""
    views = {}
    for view, source in sources.items():
        offset, noise = POSITIONS[view] - POSITIONS[source], generator_for(seed, pair.name, view)
        image = as_tensor(pair.views[source])
        made = pipeline(image, PROMPTS[offset > 0], zoom=1 / abs(offset), generator=noise, output_type="pt")
        views[view] = as_image(made.images)
    return _with_views(pair, views)


def matched_views(
    fill: Filler, predict: Predict, pair: Sample, seed: int, max_disparity: int, sources: dict[str, str] = SOURCES
) -> Sample:
    """Our variation: both real views move by a matcher's disparity, and only what neither shows is invented.

    The sample's disparity is that matcher's.
    """
    disparities = {
        "left": predict(pair.left, pair.right, max_disparity),
        "right": predict(pair.right[:, ::-1], pair.left[:, ::-1], max_disparity)[:, ::-1],
    }
    views = {}
    for view, nearest in sources.items():
        warps = {
            name: warp_view(as_tensor(pair.views[name]), as_tensor(disparity), POSITIONS[view] - POSITIONS[name])
            for name, disparity in disparities.items()
        }
        merged = merge_views(warps.pop(nearest), *warps.values())
        views[view] = as_image(fill(merged, generator_for(seed, pair.name, view)))
    return _with_views(pair, views, disparities["left"])
