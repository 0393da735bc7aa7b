from itertools import product

import cv2
import numpy as np
import pytest
import torch
from transformers import Dinov2Config, Dinov2Model, ResNetConfig, ResNetModel

from stereoforge.mono.network import MonoDepth
from stereoforge.mono.objective import MonoObjective
from stereoforge.sample import POSITIONS
from stereoforge.settings.dms import Encoder, MonoLoss, MonoShape, MultiViewLoss, Sources
from stereoforge.settings.matcher import MatcherShape
from stereoforge.settings.sass import Degradation
from stereoforge.stereo.belief import candidate_errors
from stereoforge.stereo.matcher import Matcher
from stereoforge.stereo.multiview import MultiView
from stereoforge.stereo.sgm import UNSEEN, census, sgm
from stereoforge.tensors import best_device, collate, on_device
from stereoforge.training.losses import edge_aware_smoothness, masked_mean
from stereoforge.training.multiview import better_neighbours, least_error
from stereoforge.unequal.objectives import Degraded

ALL_VIEWS = Sources(data="", views=["ll", "rr", "centre"])


@pytest.fixture
def batch(scenes):
    return {key: on_device(tensor, best_device()) for key, tensor in collate(scenes).items()}


def small_matcher():
    return Matcher(MatcherShape(width=16, updates=1))


def test_extra_views_explain_the_pixels_that_the_right_view_hides(batch):
    views, hidden = {name: batch[name] for name in POSITIONS}, ~batch["visible"]
    pair = {name: views[name] for name in ("left", "right")}
    assert (
        least_error(views, batch["disparity"])[hidden].mean()
        < 0.4 * least_error(pair, batch["disparity"])[hidden].mean()
    )


def test_a_right_target_reads_each_source_at_its_own_offset():
    wall = torch.rand(1, 3, 8, 64)
    views = {name: wall.roll(-round(4 * position), -1) for name, position in POSITIONS.items()}
    for source in ("ll", "left", "centre", "rr"):
        error = least_error({"right": views["right"], source: views[source]}, torch.full((1, 1, 8, 64), 4.0), "right")
        assert error[..., 10:-10].max() < 1e-4


def test_the_true_candidate_leaves_the_least_error():
    wall = torch.rand(2, 3, 32, 128)
    for name in ("right", "ll", "rr", "centre"):
        errors = candidate_errors({"left": wall, name: wall.roll(-round(12 * POSITIONS[name]), -1)}, 8)
        assert (errors.argmin(1)[..., 8:-8] == 3).all()


def test_a_neighbours_disparity_thins_a_fat_foreground_only_where_a_view_shows_the_background():
    wall, fat = torch.rand(1, 3, 64, 128), torch.full((1, 1, 64, 128), 4.0)
    fat[..., 60:62] = 12
    views = {"left": wall, "right": torch.rand_like(wall)}
    assert (better_neighbours(views | {"ll": wall.roll(4, -1)}, fat)[..., 60:62] == 4).float().mean() > 0.5
    assert (better_neighbours(views, fat)[..., 60:62] == 4).float().mean() < 0.1


def test_sgm_finds_a_wall_and_extra_views_cut_its_error_where_the_right_one_is_blind(scenes):
    wall = np.random.default_rng(0).integers(0, 256, (24, 80, 3), np.uint8)
    assert np.abs(sgm({"left": wall, "right": np.roll(wall, -7, 1)}, 16)[:, 12:-4] - 7).max() < 0.5
    errors = [
        np.mean(
            [np.abs(sgm({k: each.views[k] for k in names}, 32) - each.truth)[~each.visible].mean() for each in scenes]
        )
        for names in (["left", "right"], POSITIONS)
    ]
    assert errors[1] < 0.8 * errors[0]


def test_sgm_equals_the_recursion_written_out():
    left, right = np.random.default_rng(0).integers(0, 256, (2, 9, 20, 3), np.uint8)
    own, other, (height, width, cells) = census(left), census(right), (9, 20, 8)
    costs, total = np.full((height, width, cells), UNSEEN), np.zeros((height, width, cells))
    for y, x, d in np.ndindex(costs.shape):
        if d <= x:
            costs[y, x, d] = int(own[y, x] ^ other[y, x - d]).bit_count()
    for down, across in set(product((-1, 0, 1), repeat=2)) - {(0, 0)}:
        path = costs.copy()
        for y, x in product(range(height)[:: down or 1], range(width)[:: across or 1]):
            if 0 <= y - down < height and 0 <= x - across < width:
                before = path[y - down, x - across]
                steps = np.abs(np.arange(cells)[:, None] - np.arange(cells))
                path[y, x] += (before + np.select([steps == 0, steps == 1], [0, 10], 120)).min(1) - before.min()
        total += path
    expected = cv2.medianBlur(total.argmin(2).astype(np.float32), 3)
    assert np.abs(sgm({"left": left, "right": right}, cells) - expected).max() <= 0.5


@pytest.mark.parametrize("kind", ["resnet", "dinov2"])
@pytest.mark.parametrize("frozen", [True, False])
def test_a_pretrained_encoder_keeps_its_weights_and_learns_unless_frozen(tmp_path, batch, kind, frozen):
    source = (
        ResNetModel(ResNetConfig(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4))
        if kind == "resnet"
        else Dinov2Model(Dinov2Config(hidden_size=16, num_hidden_layers=4, num_attention_heads=2))
    )
    source.save_pretrained(tmp_path)
    shape = MonoShape(widths=[8] * 5, size=(64, 128), encoder=Encoder(name=str(tmp_path), frozen=frozen))
    model = MonoDepth(shape).train()
    first = next(model.encoder.network.parameters())
    assert torch.equal(first, next(source.parameters()))
    sum(MonoObjective(model.to(best_device()), ALL_VIEWS, MonoLoss())(batch).values()).backward()
    assert (first.grad is None) == frozen == (not model.encoder.network.training)


def test_smoothness_forgives_steps_at_image_edges():
    step = torch.tensor([[0.0, 0, 1, 1]] * 2).view(1, 1, 2, 4)
    assert edge_aware_smoothness(step, torch.zeros_like(step)).sum() == 2
    assert edge_aware_smoothness(step, step).sum() == pytest.approx(2 / torch.e)


def test_an_empty_mask_gives_zero():
    assert masked_mean(torch.tensor([torch.inf]), torch.tensor([False])) == 0


@pytest.mark.parametrize(
    "build",
    [
        lambda: MultiView(small_matcher(), 32, ALL_VIEWS, MultiViewLoss(ssim_window=3)),
        lambda: MultiView(small_matcher(), 32, Sources(data="", masked=True), MultiViewLoss()),
        lambda: MonoObjective(
            MonoDepth(MonoShape(widths=[8] * 5, size=(64, 128), max_disparity=0.2)), ALL_VIEWS, MonoLoss()
        ),
        lambda: Degraded(small_matcher(), 32, Degradation(kind="blur", level=1), MultiViewLoss(ssim_window=3)),
    ],
    ids=["dms", "masked", "mono", "sass_baseline"],
)
def test_the_photometric_loss_falls_without_labels(build, batch):
    objective, views = build().to(best_device()), {name: batch[name][:4] for name in POSITIONS}
    optimiser, losses = torch.optim.Adam(objective.parameters(), 2e-3), []
    for _ in range(25):
        torch.manual_seed(0)
        terms = objective(views)
        optimiser.zero_grad()
        sum(terms.values()).backward()
        optimiser.step()
        losses.append(terms["photometric"].item())
    assert losses[-1] < 0.9 * losses[0]
