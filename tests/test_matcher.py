import numpy as np
import pytest
import torch
import torch.nn.functional as F

from stereoforge.datasets.middlebury import motorcycle
from stereoforge.evaluation.metrics import disparity_scores, regions
from stereoforge.evaluation.stereo import best_constant
from stereoforge.io.models import load_model
from stereoforge.settings.base import Training
from stereoforge.settings.matcher import MatcherShape
from stereoforge.settings.scenes import Scenes
from stereoforge.settings.stereo import STARTER_MATCHER
from stereoforge.stereo.hints import sample_hints
from stereoforge.stereo.matcher import Matcher
from stereoforge.stereo.sgbm import sgbm
from stereoforge.stereo.supervised import Supervised
from stereoforge.stereo.volume import correlate, fold, modulate, peak, read_around, unfold
from stereoforge.synthesis.renderer import RenderedScenes
from stereoforge.tensors import as_map, as_tensor
from stereoforge.training.loop import train

PAIR = motorcycle()


def scores(disparity, where=None):
    where = regions(PAIR)["noc"] if where is None else where
    return disparity_scores(disparity[where], PAIR.truth[where])


def test_correlation_compares_x_with_x_minus_d():
    left, right = torch.randn(2, 1, 8, 3, 10)
    volume = correlate(left, right, cells=12, groups=2)
    for d in range(10):
        torch.testing.assert_close(
            volume[:, 1, d, :, d:], F.cosine_similarity(left[:, 4:, :, d:], right[:, 4:, :, : 10 - d])
        )
        assert not volume[:, :, d, :, :d].any()


def test_folding_loses_nothing():
    volume = torch.randn(2, 4, 6, 8)
    assert torch.equal(unfold(fold(volume))[:, 0], volume)


def test_the_peak_never_lands_between_two_surfaces():
    probability = torch.tensor([0.3, 0, 0, 0, 0, 0.175, 0.525]).view(1, -1, 1, 1)
    assert peak(probability).item() == pytest.approx(5.75)
    assert read_around(probability, torch.full((1, 1, 1, 1), 0.5), 1).flatten().tolist() == pytest.approx(
        [0.15, 0.15, 0]
    )


def test_modulation_peaks_at_the_hint_and_spares_other_pixels():
    guided = modulate(torch.ones(1, 4, 1, 2), torch.tensor([[[[2, torch.inf]]]]))
    assert guided[0, :, 0, 0].tolist() == pytest.approx(10 * np.exp([-2, -0.5, 0, -0.5]))
    assert guided[0, :, 0, 1].tolist() == [1] * 4


def test_a_short_run_on_rendered_scenes_carries_over_to_a_real_pair(tmp_path):
    matcher = Matcher(MatcherShape(width=16, updates=1))
    before = scores(matcher.eval().predict(PAIR.left, PAIR.right, 96))["epe"]
    scenes = RenderedScenes(Scenes(size=(96, 192), max_disparity=64), 1200, occlusion=False)
    budget = Training(steps=300, batch=4, crop=(96, 192), learning_rate=3e-3)
    train(Supervised(matcher, 96), scenes, budget, seed=0, checkpoint=tmp_path / "checkpoint.pt")
    after = scores(matcher.predict(PAIR.left, PAIR.right, 96))["epe"]
    assert after < min(0.7 * before, scores(best_constant(PAIR.truth))["epe"] / 4)


def test_the_starter_beats_sgbm_and_gains_from_hints():
    starter = load_model(Matcher, STARTER_MATCHER)
    passive = starter.predict(PAIR.left, PAIR.right, 192)
    assert scores(passive)["epe"] < scores(sgbm(PAIR.left, PAIR.right, 192))["epe"]
    hints = as_map(sample_hints(as_tensor(PAIR.truth), 0.1))
    unhinted = np.isfinite(PAIR.truth) & ~np.isfinite(hints)
    guided = starter.predict(PAIR.left, PAIR.right, 192, hints)
    assert scores(guided, unhinted)["bad_2"] < 0.6 * scores(passive, unhinted)["bad_2"]
    no_hints = starter.predict(PAIR.left, PAIR.right, 192, np.full_like(hints, np.inf))
    assert np.mean(np.abs(no_hints - passive) > 0.5) < 0.005
