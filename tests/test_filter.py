from dataclasses import replace

import numpy as np
import pytest

from stereoforge.datasets.filtering import planted_faults, repeats, verdict
from stereoforge.settings.data import Filter
from stereoforge.settings.scenes import Scenes
from stereoforge.synthesis.renderer import RenderedScenes


@pytest.mark.parametrize(("layout", "max_disparity"), [("varied", 80), ("street", 32)])
def test_planted_faults_are_caught_and_good_samples_kept(layout, max_disparity):
    scenes = Scenes(size=(128, 256), max_disparity=max_disparity, layout=layout)
    trials = planted_faults(list(RenderedScenes(scenes, 50, seed=7, stream="test")), Filter())
    good = trials["fault"] == "none"
    assert trials[good]["dropped"].mean() <= 0.02
    assert trials[~good]["dropped"].mean() >= 0.95


def test_each_reason(scenes):
    sample = scenes[0]

    def reason(disparity):
        return verdict(replace(sample, disparity=disparity), Filter())[0]

    assert reason(sample.truth) == "ok"
    assert reason(None) == "unlabelled"
    assert reason(np.full_like(sample.truth, np.inf)) == "no_known_pixel"
    assert reason(sample.truth + 9) in ("truth_has_offset", "truth_has_wrong_scale")  # alike in a shallow scene
    assert reason(np.random.default_rng(0).uniform(0, 40, sample.truth.shape).astype(np.float32)) == "failed_warp_check"
    assert reason(sample.truth[::-1]) == "truth_is_flipped"
    rows = np.arange(64)[:, None]
    assert reason(np.where(rows < 17, np.float32(301), sample.truth)) == "disparity_too_large"
    assert reason(np.where(rows < 16, np.float32(301), sample.truth)) == "ok"


def test_small_datasets_are_repeated_to_a_tenth_of_the_largest():
    assert repeats({"a": 306_000, "b": 21_260, "c": 1_000}, 0.1) == {"a": 1, "b": 2, "c": 31}
