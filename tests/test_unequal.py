from dataclasses import replace

import cv2
import numpy as np
import pytest
import rigs
from rigs import rendered

from stereoforge import Predictor, StereoforgeError, read_rigs
from stereoforge.datasets.middlebury import motorcycle
from stereoforge.rig.imbalance import shortfalls
from stereoforge.settings.sass import Degradation
from stereoforge.settings.structured_light import BlockMatching, Projector
from stereoforge.structured_light.simulated import with_projector
from stereoforge.synthesis.degrade import with_degraded_right

REAL = motorcycle()


def degraded(kind, level):
    return with_degraded_right(REAL, Degradation(kind=kind, level=level), 0).right


RIGHTS = {
    "noise": lambda: degraded("noise", 0.15),
    "softness": lambda: cv2.resize(REAL.right, None, fx=1 / 6, fy=1 / 6, interpolation=cv2.INTER_AREA),
    "grey": lambda: REAL.right[..., 0],
    "dots": lambda: with_projector(REAL, Projector(), BlockMatching(), 64, 0).right,
}


@pytest.fixture(scope="module")
def predictor():
    return Predictor()


@pytest.mark.parametrize("name", RIGHTS)
def test_a_poorer_right_view_is_recognised_and_matched(predictor, name):
    found = predictor(REAL.left, RIGHTS[name]())
    assert found.facts["right_shortfalls"] == [name] * (name != "grey")
    assert np.mean(np.abs(found.disparity - REAL.truth)[np.isfinite(REAL.truth)] > 3) < 0.2


@pytest.mark.parametrize(("kind", "level", "soft"), [("blur", 2, 0), ("blur", 4, 1), ("resolution", 8, 1)])
def test_softness_is_seen_at_full_size_too(kind, level, soft):
    assert shortfalls(REAL.left, degraded(kind, level)) == ["softness"] * soft


@pytest.mark.parametrize("factor", [2, 3, 4])
def test_a_small_views_crisp_detail_is_not_noise(factor):
    assert not shortfalls(
        REAL.left, cv2.resize(REAL.right, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    )


@pytest.mark.parametrize("gamma", [1.6, 2.2])
def test_a_darker_right_view_is_not_taken_for_dots(gamma):
    assert "dots" not in shortfalls(REAL.left, (255 * (REAL.right / 255) ** gamma).astype(np.uint8))


@pytest.mark.parametrize("name", ["noise", "dots"])
def test_what_both_cameras_share_is_no_shortfall(name):
    view = RIGHTS[name]()
    assert not shortfalls(view, np.roll(view, -20, 1))
    assert not shortfalls(REAL.left, REAL.right)


def test_a_small_right_camera_may_be_calibrated_at_its_own_size_or_the_left_ones(tmp_path, predictor):
    scene, (left, right) = rendered(), rigs.cameras()
    small = cv2.resize(right.photograph(scene.right), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    halved = replace(right, K=np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]]) @ right.K)
    enlarged, own = (
        predictor(left.photograph(scene.left), small, rigs=read_rigs(rigs.opencv(tmp_path, (left, each)))).disparity
        for each in (right, halved)
    )
    assert np.median(np.abs(own - enlarged)[np.isfinite(own)]) < 0.2


def test_a_cropped_raw_view_is_not_taken_for_a_smaller_camera(tmp_path, predictor):
    scene, (left, right) = rendered(), rigs.cameras()
    cropped = right.photograph(scene.right)[6:, :]
    with pytest.raises(StereoforgeError, match="differ in size"):
        predictor(left.photograph(scene.left), cropped, rigs=read_rigs(rigs.opencv(tmp_path, (left, right))))
