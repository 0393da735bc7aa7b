import numpy as np
import pytest
import torch
import torch.nn.functional as F

from stereoforge.backbones.backbone import Backbone
from stereoforge.settings.base import Training
from stereoforge.settings.dms import MultiViewLoss
from stereoforge.settings.matcher import BackboneShape, MatcherShape
from stereoforge.settings.sass import Degradation, Descriptor, DescriptorShape, RestorerShape, Variant
from stereoforge.stereo.matcher import Matcher
from stereoforge.synthesis.degrade import degrade, with_degraded_right
from stereoforge.tensors import best_device, collate, on_device
from stereoforge.training.loop import train
from stereoforge.unequal.descriptor import SelfSimilarity
from stereoforge.unequal.objectives import Daus, Degraded, Sass, contrast, feature_error
from stereoforge.unequal.restorer import Restoration, Restorer

NOISE, LOSS = Degradation(kind="noise", level=0.2), MultiViewLoss(ssim_window=3)
SASS = Variant(features="sass", feature_metric=3, contrastive=5)


@pytest.fixture
def batch(scenes):
    return {key: on_device(tensor, best_device()) for key, tensor in collate(scenes[:2]).items()}


def compact():
    return Matcher(MatcherShape(width=16, updates=1))


def sass(matcher):
    return Degraded(matcher, 32, NOISE, LOSS, Sass(matcher, SASS, Descriptor(), 32)).to(best_device()).train()


def fit(objective, scenes, folder, steps):
    training = Training(steps=steps, batch=2, crop=(64, 128), learning_rate=3e-3)
    return train(objective, scenes, training, seed=0, checkpoint=folder / "checkpoint.pt")


@pytest.mark.parametrize("build", [compact, lambda: Backbone(BackboneShape(name="psmnet_reduced"))])
def test_each_sass_term_reaches_one_side_only(batch, build):
    objective = sass(build())
    last = [each for name, each in objective.matcher.named_parameters() if name.endswith("weight")][-1]
    sides = [last, objective.addition.describe.generator[0][0].weight]
    for term, expected in (("feature_metric", [True, False]), ("contrastive", [False, True])):
        gradients = torch.autograd.grad(objective(batch)[term], sides, allow_unused=True)
        assert [gradient is not None and bool(gradient.any()) for gradient in gradients] == expected


def test_the_descriptor_does_not_collapse_in_training(scenes, batch, tmp_path):
    objective = sass(compact())

    def spread():
        return F.normalize(objective.addition.describe(objective.matcher.features(batch["left"]))).std((2, 3)).mean()

    before, history = spread(), fit(objective, scenes, tmp_path, 80)
    assert history[-1]["contrastive"] < history[0]["contrastive"]
    assert spread() > max(0.7 * before, 0.03)


def test_the_descriptor_compares_the_two_points_of_a_pair():
    describe = SelfSimilarity(DescriptorShape(patterns=1, channels=2, adaptive=False))
    describe.common.data = torch.tensor([-2.0, 0, 2, 0]).view(1, 4, 1, 1)  # two cells to either side
    features = 7 * F.one_hot((torch.arange(12) >= 6).long()).T.float().view(1, 2, 1, 12).expand(1, 2, 3, 12)
    across = np.exp(-(2**0.5) / 0.5)  # columns 4 to 7 straddle the step, and pooling takes 7 back
    assert describe(features)[0, 0, 1].tolist() == pytest.approx([1] * 4 + [across] * 3 + [1] * 5, abs=1e-3)


@pytest.mark.parametrize("adaptive", [True, False])
def test_only_sass_has_a_pattern_for_each_pixel(adaptive):
    offsets = SelfSimilarity(DescriptorShape(channels=8, adaptive=adaptive)).offsets(torch.randn(2, 8, 12, 16))
    assert offsets.shape == (2, 32, 12, 16, 2)
    assert bool(offsets.std((2, 3)).min() > 0.01) == adaptive


def test_the_feature_error_is_zero_at_the_true_disparity():
    own = torch.rand(1, 4, 8, 32)
    errors = [feature_error(torch.cat([own, own.roll(-3, -1)]), torch.full((1, 1, 32, 128), d), 0) for d in (12.0, 8.0)]
    assert errors[0] < 1e-6 < 0.2 < errors[1]


def test_contrast_pulls_true_matches_together_and_pushes_false_ones_apart():
    x, y = torch.eye(2).view(2, 1, 2, 1, 1).expand(2, 1, 2, 2, 4)
    same, differing, zero = torch.cat([x, x]), torch.cat([x, y]), torch.zeros(1, 1, 8, 16)
    assert contrast(differing, differing, zero, zero, Descriptor()) == pytest.approx(2**0.5 / 2)
    assert contrast(same, differing, zero, zero, Descriptor()) == pytest.approx(0, abs=1e-3)
    assert contrast(same, same, zero, zero + 9, Descriptor()) == pytest.approx(0.5, abs=1e-3)
    assert contrast(differing, same, zero, zero + 9, Descriptor()) == 0


def test_daus_freezes_the_encoder_afresh_for_each_round(batch):
    matcher = compact()
    daus = Daus(matcher, Variant(features="encoder", feature_metric=1, rounds=2), steps=4)
    objective, seen = Degraded(matcher, 32, NOISE, LOSS, daus).to(best_device()), []
    for step in range(4):
        matcher.sharpness.data.fill_(step)
        objective(batch)
        seen.append(daus.frozen.sharpness.item())
    assert seen == [0, 0, 2, 2]


def test_the_restorer_learns_to_remove_noise_at_any_size(scenes, tmp_path):
    restorer = Restorer(RestorerShape(widths=[32, 48]))
    fit(Restoration(restorer, NOISE), scenes[1:], tmp_path, 100)
    clean, noisy = (each.right[:51, :99] for each in (scenes[0], with_degraded_right(scenes[0], NOISE, 0)))
    assert np.abs(restorer.restore(noisy) - clean.astype(int)).mean() < 0.7 * np.abs(noisy - clean.astype(int)).mean()


@pytest.mark.parametrize(("kind", "level", "deviation"), [("noise", 0.1, 0.1), ("poisson", 0.03, (0.03 * 0.4) ** 0.5)])
def test_noise_has_the_stated_strength(kind, level, deviation):
    noisy = degrade(torch.full((1, 3, 200, 200), 0.4), Degradation(kind=kind, level=level))
    assert (noisy.mean().item(), noisy.std().item()) == pytest.approx((0.4, deviation), abs=0.002)


def test_blur_has_the_stated_width():
    point = torch.zeros(1, 1, 41, 41)
    point[..., 20, 20] = 1
    profile = degrade(point, Degradation(kind="blur", level=3)).sum(2).flatten()
    assert (profile * (torch.arange(41) - 20) ** 2).sum().sqrt() == pytest.approx(3, abs=0.03)


def test_lower_resolution_removes_fine_detail_and_shifts_nothing():
    ramp = torch.linspace(0.2, 0.8, 128).expand(1, 1, 32, 128)
    degraded = degrade(ramp + 0.2 * (-1) ** torch.arange(128), Degradation(kind="resolution", level=8))
    torch.testing.assert_close(degraded[..., 16:-16], ramp[..., 16:-16], atol=1e-4, rtol=0)
