"""What was rewritten for speed must equal the usual way of writing it, in value and in gradient."""

from functools import partial

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from benchmarks.speed import plain
from benchmarks.speed.sampling import GUIDANCE, as_the_authors
from stereoforge import tensors
from stereoforge.backbones import psmnet, raft
from stereoforge.backbones.backbone import Backbone
from stereoforge.generation.genstereo import GenStereo
from stereoforge.generation.warping import warp_view
from stereoforge.geometry.warp import backward_warp
from stereoforge.layers import Conv3d, fold_norms
from stereoforge.parallel import in_threads
from stereoforge.settings.generation import GenStereoShape, Scratch
from stereoforge.settings.matcher import BACKBONES, BackboneShape, MatcherShape
from stereoforge.stereo.matcher import Matcher
from stereoforge.training.losses import photometric_error
from stereoforge.unequal.gaps import pair_distances, sampled_distances

sides = st.integers(2, 9)


def assert_alike(ours, usual, *inputs, tolerance=1e-4):
    inputs = [each.requires_grad_() for each in inputs]
    results = [function(*inputs) for function in (ours, usual)]
    weights = torch.randn(results[0].shape)
    found, expected = ((each, *torch.autograd.grad(each, inputs, weights)) for each in results)
    torch.testing.assert_close(found, expected, atol=tolerance, rtol=tolerance)


@given(sides, sides)
def test_the_photometric_error(height, width):
    assert_alike(photometric_error, plain.photometric_error, *torch.rand(2, 2, 3, height, width))


@given(sides, sides)
def test_the_warp(height, width):
    assert_alike(
        backward_warp, plain.backward_warp, torch.rand(2, 3, height, width), 4 * torch.rand(2, 1, height, width)
    )


@given(st.integers(1, 9), st.integers(1, 9), st.integers(1, 40))
def test_distances_between_points_in_and_out_of_frame(height, width, channels):
    points = 10 * torch.rand(2, 2, 30, 2) - 1
    features = torch.randn(2, channels, height, width)
    # Squared, because rounding decides the direction between two points that coincide.
    assert_alike(
        lambda *x: pair_distances(*x) ** 2, lambda *x: sampled_distances(*x) ** 2, features, points, tolerance=2e-3
    )


def test_points_that_are_not_finite_stay_in_bounds():
    features = torch.arange(12.0).view(1, 1, 3, 4)
    points = torch.tensor([[[[torch.nan, -torch.inf]], [[torch.inf, 1e30]]]])
    assert pair_distances(features, points).item() == 11


@given(sides, sides, st.integers(1, 12))
def test_psmnets_volume(height, width, cells):
    features = torch.randn(4, 3, height, width)
    assert_alike(
        lambda x: psmnet.concatenation_volume(x, cells), lambda x: plain.concatenation_volume(x, cells), features
    )


def test_psmnets_regression():
    assert_alike(psmnet.regress, plain.regress, torch.randn(2, 1, 6, 9, 21))


@given(st.tuples(*[st.integers(1, 9)] * 3), st.integers(1, 20), st.sampled_from([1, 3]), st.integers(1, 2))
def test_a_lone_volumes_convolution(size, channels, kernel, stride):
    layer, volume = Conv3d(channels, 5, kernel, stride, kernel // 2), torch.randn(1, channels, *size)
    usual = partial(nn.Conv3d.forward, layer)
    assert_alike(lambda x, *_: layer(x), lambda x, *_: usual(x), volume, *layer.parameters())
    with torch.no_grad():
        torch.testing.assert_close(layer(volume), usual(volume), atol=1e-4, rtol=1e-4)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="there is no quicker kernel")
@pytest.mark.parametrize("trains", [False, True])
def test_one_pair_in_float32_avoids_the_slow_kernel(trains):
    model, views = Matcher(MatcherShape(width=16, updates=1)), torch.rand(2, 1, 3, 64, 64)
    with torch.profiler.profile(acc_events=True) as profile, torch.set_grad_enabled(trains):
        belief = model(*views, 32).log_probability
        if trains:
            belief.sum().backward()
    kernels = " ".join(event.key for event in profile.key_averages())
    assert "mkldnn_convolution" in kernels
    assert "slow_conv3d" not in kernels


def test_rafts_lookup():
    disparity = 9 * torch.rand(2, 1, 3, 16)
    ours, usual = (
        lambda x, read=each: read(raft.correlation_pyramid(x), disparity) for each in (raft.look_up, plain.look_up)
    )
    assert_alike(ours, usual, torch.randn(2, 3, 16, 16))


@pytest.mark.parametrize("name", BACKBONES)
@torch.no_grad()
def test_folding_the_norms_changes_no_answer(name):
    model, views = Backbone(BackboneShape(name=name)), torch.rand(2, 2, 3, 64, 128)
    model(*views, 32)  # so that the statistics are not the trivial ones
    before = model.eval()(*views, 32).disparity
    assert not any(isinstance(each, nn.BatchNorm2d | nn.BatchNorm3d) for each in fold_norms(model).modules())
    torch.testing.assert_close(model(*views, 32).disparity, before, atol=1e-3, rtol=0)


def test_a_users_own_kind_of_convolution_is_not_folded():
    class Own(nn.Conv2d):
        pass

    assert isinstance(fold_norms(nn.Sequential(Own(1, 1, 1), nn.BatchNorm2d(1)).eval())[1], nn.BatchNorm2d)


def test_guided_sampling_equals_the_authors_procedure(monkeypatch, scenes):
    monkeypatch.setattr(tensors, "has_fast_bf16", lambda _: False)
    pipeline = GenStereo(GenStereoShape(scratch=Scratch(widths=[8, 16]), steps=3)).eval().pipeline
    for weights in (*pipeline.unet.parameters(), *pipeline.layers.embed.parameters()):
        nn.init.normal_(weights, std=0.2)
    view = warp_view(tensors.as_tensor(scenes[0].left), tensors.as_tensor(scenes[0].truth))
    guided, unguided = (pipeline.paint(view, torch.manual_seed(0), guidance=each) for each in (GUIDANCE, 1))
    expected = as_the_authors(pipeline, view, 3, torch.manual_seed(0))
    assert (guided - expected).abs().max() < 1e-5 < 1e-4 < (unguided - expected).abs().max()


def test_reading_ahead_takes_one_core_and_leaves_the_network_its_own(request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(2)
    readers = tensors.in_background(lambda _: torch.get_num_threads(), range(3))
    assert [(reader, torch.get_num_threads()) for reader in readers] == [(1, 2)] * 3
    assert list(in_threads(lambda _: torch.get_num_threads(), range(1))) == [2]
