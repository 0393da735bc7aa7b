"""A test pair as the structured-light paper's rig would record it."""

from dataclasses import replace

import numpy as np

from stereoforge.geometry.calibration import Calibration
from stereoforge.rig.rig import Rig
from stereoforge.sample import Sample
from stereoforge.seeding import seed_for
from stereoforge.settings.structured_light import BlockMatching, Projector
from stereoforge.structured_light.matching import match_speckle
from stereoforge.structured_light.sensor import Sensor
from stereoforge.synthesis.speckle import capture, dot_pattern, projector_offset


def with_projector(
    sample: Sample, projector: Projector, matching: BlockMatching, max_disparity: int, seed: int
) -> Sample:
    """With a speckled infrared right view, and the hints that its dots give in the left view."""
    rng, offset = np.random.default_rng(seed_for(seed, sample.name)), projector_offset(projector)
    (height, width), reach = sample.left.shape[:2], int(np.ceil(-offset * max_disparity))
    pattern = dot_pattern(height, width + reach, projector.dot_density, rng)
    right = capture(sample, pattern, projector, rng)
    shift = match_speckle(right[..., 0], pattern, range(-reach, 2), matching)
    camera = Calibration(fx=width, fy=width, cx=width / 2, cy=height / 2, baseline=1)  # any gives the same hints
    sensor = Sensor(Rig(camera), offset)
    hints = camera.disparity(sensor.in_colour_camera(sensor.depth(shift)))
    return replace(sample, views={"left": sample.left, "right": right}, hints=hints)
