import numpy as np
import pytest

from stereoforge.geometry.warp import backward_warp
from stereoforge.sample import Sample
from stereoforge.settings.scenes import Scenes
from stereoforge.settings.structured_light import Projector
from stereoforge.stereo.structured_light import match_speckle, with_projector
from stereoforge.synthesis.renderer import RenderedScenes
from stereoforge.synthesis.speckle import capture, dot_pattern
from stereoforge.tensors import as_map, as_tensor

SCENES = RenderedScenes(Scenes(size=(192, 384), max_disparity=64), 6, stream="validation")


@pytest.mark.parametrize("shift", [-7.25, 0, 4.5])
def test_a_shift_of_either_sign_is_found_to_a_fraction_of_a_pixel(shift):
    pattern = dot_pattern(64, 128, 0.1, np.random.default_rng(0))
    live = as_map(backward_warp(as_tensor(pattern), as_tensor(np.full_like(pattern, shift))))
    found = match_speckle(0.3 * live + np.linspace(0, 1, 128), pattern, range(-16, 17), 15)[:, 20:-20]
    assert np.abs(found - shift).mean() < 0.15


def test_hints_from_the_dots_land_on_the_left_views_truth():
    errors = np.stack([np.abs(with_projector(each, Projector(), 64, 0).hints - each.truth) for each in SCENES])
    assert np.isfinite(errors).mean() > 0.5
    assert np.mean(errors[np.isfinite(errors)] < 1) > 0.85


def test_with_the_projector_off_nearly_all_is_rejected():
    assert np.mean([np.isfinite(with_projector(each, Projector(power=0), 64, 0).hints) for each in SCENES]) < 0.01


def test_a_near_post_throws_a_shadow_to_its_right():
    truth = np.full((8, 128), 8, np.float32)
    truth[:, 60:80] = 28  # at columns 32 to 51 of the right view, where the left view sees no further than 71
    white = np.full((8, 128, 3), 255, np.uint8)
    projector, floodlight = Projector(position=0.5, ambient=0.1, noise=0), np.ones((8, 160), np.float32)
    image = capture(
        Sample("post", {"left": white, "right": white}, truth), floodlight, projector, np.random.default_rng(0)
    )
    assert np.flatnonzero(image[4, :, 0] < 50).tolist() == list(range(52, 62))
