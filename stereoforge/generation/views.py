"""Whole samples with generated views."""

from stereoforge.generation.dms import TO_LEFT, TO_RIGHT, DirectionPrompted
from stereoforge.generation.genstereo import GenStereo
from stereoforge.generation.warping import warp_view
from stereoforge.sample import POSITIONS, Image, Sample
from stereoforge.seeding import generator_for
from stereoforge.stereo.sgbm import sgbm
from stereoforge.tensors import as_image, as_tensor

SOURCES = {"ll": "left", "rr": "right", "centre": "left"}  # the real view that each extra one is made from


def right_views(model: GenStereo, sample: Sample, seed: int) -> dict[str, Image]:
    """The right view from the left one and its disparity, by each way of filling the holes."""
    left, disparity = as_tensor(sample.left), as_tensor(sample.truth)
    warped = warp_view(left, disparity)
    generated = model.generate(left, disparity, POSITIONS["right"], generator_for(seed, sample.name))
    return {"blank": as_image(warped.blank), "background": as_image(warped.filled), "genstereo": as_image(generated)}


def _with_views(sample: Sample, views: dict[str, Image]) -> Sample:
    """The real pair with `views` beside it, and no labels."""
    return Sample(sample.name, {"left": sample.left, "right": sample.right} | views, calibration=sample.calibration)


def prompted_view(model: DirectionPrompted, sample: Sample, view: str, seed: int) -> Image:
    """One extra view, as the DMS paper makes it."""
    source = SOURCES[view]
    offset, noise = POSITIONS[view] - POSITIONS[source], generator_for(seed, sample.name, view)
    direction = TO_RIGHT if offset > 0 else TO_LEFT
    return as_image(model.generate(as_tensor(sample.views[source]), direction, noise, zoom=1 / abs(offset)))


def prompted_views(model: DirectionPrompted, sample: Sample, seed: int) -> Sample:
    return _with_views(sample, {view: prompted_view(model, sample, view, seed) for view in SOURCES})


def matched_views(model: GenStereo, sample: Sample, seed: int, max_disparity: int) -> Sample:
    """The extra views by GenStereo, from SGBM's disparities. This is our variation; it too needs no labels."""
    disparities = {
        "left": sgbm(sample.left, sample.right, max_disparity),
        "right": sgbm(sample.right[:, ::-1], sample.left[:, ::-1], max_disparity)[:, ::-1],
    }
    views = {}
    for view, source in SOURCES.items():
        image, disparity = as_tensor(sample.views[source]), as_tensor(disparities[source])
        offset = POSITIONS[view] - POSITIONS[source]
        views[view] = as_image(model.generate(image, disparity, offset, generator_for(seed, sample.name, view)))
    return _with_views(sample, views)
